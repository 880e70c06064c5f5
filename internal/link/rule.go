package link

import "strings"

// Rule names the reasoning behind a link. The names are stored, and shown by the API.
type Rule string

// The rules.
const (
	RuleConfiguration Rule = "cpe_configuration"
	RuleListedCPE     Rule = "listed_cpe"
	RuleNewName       Rule = "new_name"
	RuleSameName      Rule = "same_name"
	RuleVariant       Rule = "name_variant"
	RulePart          Rule = "name_part"
	RulePackage       Rule = "package"
	RuleLearned       Rule = "learned_alias"
	RuleVendorAlias   Rule = "vendor_alias"
	RuleAdded         Rule = "added_alias"
	RuleMention       Rule = "mention"
	RuleRepository    Rule = "repository"
)

var rules = map[Rule]struct {
	by   Method
	text string
}{
	RuleConfiguration: {ByCPE, "WHO lists this product's CPE as vulnerable."},
	RuleListedCPE:     {ByCPE, "WHO gives this product's CPE for WHAT."},
	RuleNewName:       {ByName, "WHO names WHAT."},
	RuleSameName:      {ByName, "WHO names WHAT, which is this product's name."},
	RuleVariant:       {ByName, "WHO names WHAT, which is this product with a version, an edition or a platform, or in a list."},
	RulePart:          {ByName, "WHO names WHAT, which is this product's name with a brand or a component, or without one."},
	RulePackage:       {ByAlias, "WHO names WHAT, with this product's package or repository."},
	RuleLearned:       {ByAlias, "WHO names WHAT, which other records tie to this product."},
	RuleVendorAlias:   {ByAlias, "WHO names WHAT, and other records tie that vendor to this product's."},
	RuleAdded:         {ByAlias, "WHO names WHAT, which an administrator has tied to this product."},
	RuleMention:       {ByText, "The record names no product, and its text says WHAT."},
	RuleRepository:    {ByText, "The record names no product, and refers to this product's repository, WHAT."},
}

var authorNames = map[string]string{"nvd": "NVD", "cna": "The CNA", "adp": "An ADP", "kev": "CISA's KEV list"}

// Sentence says the evidence in words.
func (e Evidence) Sentence() string {
	what := "it"
	if len(e.Found) > 0 {
		what = "“" + e.Found[0] + "”"
	}
	return strings.NewReplacer("WHO", authorNames[e.Author], "WHAT", what).Replace(rules[e.Rule].text)
}
