package link

import (
	"fmt"
	"strings"
)

// Rule names the reasoning behind a link. The names are stored, and shown by the API.
type Rule string

// The rules.
const (
	RuleConfiguration Rule = "cpe_configuration"
	RuleListedCPE     Rule = "listed_cpe"
	RuleSameName      Rule = "same_name"
	RuleNewName       Rule = "new_name"
)

var ruleTexts = map[Rule]string{
	RuleConfiguration: "%s lists this product's CPE as vulnerable.",
	RuleListedCPE:     "%s gives this product's CPE for %s.",
	RuleSameName:      "%s names %s, which is this product's name.",
	RuleNewName:       "%s names %s.",
}

var authorNames = map[string]string{"nvd": "NVD", "cna": "The CNA", "adp": "An ADP", "kev": "CISA's KEV list"}

// Sentence says the evidence in words.
func (e Evidence) Sentence() string {
	text := ruleTexts[e.Rule]
	if strings.Count(text, "%s") < 2 || len(e.Found) == 0 {
		return fmt.Sprintf(ruleTexts[RuleConfiguration], authorNames[e.Author])
	}
	return fmt.Sprintf(text, authorNames[e.Author], "“"+e.Found[0]+"”")
}
