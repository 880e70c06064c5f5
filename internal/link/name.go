package link

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"vulnfeed/internal/vuln"
)

// Name is a product as somebody spelled it.
type Name struct {
	Key
	VendorName, ProductName string // empty when only the slugs are known
}

var (
	trademarks  = regexp.MustCompile(`(?i)[®™©]|\((?:r|tm)\)`)
	parentheses = regexp.MustCompile(`\s*\([^()]*\)`)
	// slogan starts what follows a name in a plugin directory: "Foo – The Best Forms".
	slogan = regexp.MustCompile(`\s(?:[–—|]|&#821[12];)\s`)
	// versionTail is a version with dots, or words about versions, and all after it.
	versionTail  = regexp.MustCompile(`(?i)[\s,]+(?:\(?(?:versions?|v|ver\.?|release)?\s?\d+\.[\dx*]|(?:before|prior to|through|up to|earlier than|all versions)\b|[<>]).*`)
	platformTail = regexp.MustCompile(`(?i)\s+(?:for\s+)?\(?(?:x64|x86|x86_64|arm64|amd64|itanium|32-bit|64-bit)(?:-based)?(?:\s+(?:systems?|editions?))?\)?`)
)

func tidy(s string) string {
	s = vuln.Clip(s, 4000)
	if strings.ContainsAny(s, "®™©(") {
		s = trademarks.ReplaceAllString(s, " ")
	}
	return strings.Join(strings.Fields(strings.ReplaceAll(s, "&amp;", "&")), " ")
}

// tidyVendor drops a vendor's legal form, and is empty for a placeholder.
func tidyVendor(vendor string) string {
	vendor = tidy(vendor)
	if short := parentheses.ReplaceAllString(vendor, ""); short != "" {
		vendor = short
	}
	for {
		cut := strings.LastIndexAny(strings.TrimRight(vendor, " ,.&"), " ,")
		if cut <= 0 || !legalForms[Squash(vendor[cut:])] {
			break
		}
		vendor = strings.TrimRight(vendor[:cut], " ,&")
	}
	if placeholder(vendor) {
		return ""
	}
	return vendor
}

func before(s string, pattern *regexp.Regexp) string {
	if at := pattern.FindStringIndex(s); at != nil && at[0] > 0 {
		return s[:at[0]]
	}
	return s
}

// NewName reads a vendor and a product as a person or a CNA writes them. It
// reports false if the product is a placeholder. A product with no vendor is its own.
func NewName(vendor, product string) (Name, bool) {
	vendor, product = tidyVendor(vendor), before(tidy(product), slogan)
	if hasDigit(product) {
		product = platformTail.ReplaceAllString(before(product, versionTail), "")
	}
	if owner, rest, found := strings.Cut(product, "/"); found && vendor != "" && Squash(owner) == Squash(vendor) && Squash(rest) != "" {
		product = strings.TrimSpace(rest)
	}
	if len(product) > len(vendor)+1 && strings.EqualFold(product[:len(vendor)+1], vendor+" ") {
		if rest := product[len(vendor)+1:]; standsAlone(rest) {
			product = rest
		}
	}
	if placeholder(product) {
		return Name{}, false
	}
	vendor = cmp.Or(vendor, product)
	return Name{Key{slugify(vendor), slugify(product)}, spelled(vendor), spelled(product)}, true
}

// standsAlone reports whether what follows a vendor's name is a name without it.
func standsAlone(rest string) bool {
	words := Words(rest)
	telling := func(w string) bool { return !noise[w] && !editions[w] && !isVersion.MatchString(w) }
	return slices.ContainsFunc(words, telling) && inWord(rune(rest[0])) && !fillers[words[0]] && !common[join(words)] && !placeholder(rest)
}

// spelled is empty for a name that was given as a slug.
func spelled(name string) string {
	if name == strings.ToLower(name) && !strings.ContainsAny(name, "-./") {
		return ""
	}
	return vuln.Clip(name, maxSlug)
}

// mostNames bounds the products that are read from one field.
const mostNames = 300

// claimNames reads the products that a claim names: one, or each of a list.
func claimNames(c vuln.Claim) []Name {
	vendor, product := c.Vendor, c.Product
	if placeholder(product) {
		owner, name := packageName(c)
		if product = name; tidyVendor(vendor) == "" {
			vendor = owner
		}
	}
	var names []Name
	items := []string{tidy(product)}
	if !slogan.MatchString(items[0]) {
		items = listItems(items[0])
	}
	for _, item := range items {
		if name, ok := NewName(vendor, item); ok && len(names) < mostNames && !slices.ContainsFunc(names, func(n Name) bool { return n.Key == name.Key }) {
			names = append(names, name)
		}
	}
	return names
}

// listItems splits a field at commas and semicolons outside brackets. An item
// that only qualifies the one before it, such as "23H2 Edition", stays with that.
func listItems(field string) []string {
	var items []string
	depth, start := 0, 0
	for i, r := range field + "," {
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			depth = max(0, depth-1)
		case ',', ';':
			if depth > 0 && i < len(field) {
				continue
			}
			item := strings.TrimPrefix(strings.TrimSpace(field[start:i]), "and ")
			if start = i + 1; len(items) > 0 && qualifier.MatchString(item) {
				items[len(items)-1] += ", " + item
			} else {
				items = append(items, item)
			}
		}
	}
	return items
}

var qualifier = regexp.MustCompile(`(?i)^(?:(?:version|versions|v|inc|ltd|llc)\b|v?\d+(?:\.|$| and )|\S+ edition\b)`)

// FromTitle finds a product's own name in the title of a dictionary entry, which also has its vendor and a version.
func FromTitle(key Key, title, version string) Name {
	words, name := strings.Fields(tidy(title)), Name{Key: key}
	set := func(from, to int) Name {
		name.VendorName, name.ProductName = tidyVendor(strings.Join(words[:from], " ")), vuln.Clip(strings.Join(words[from:to], " "), maxSlug)
		return name
	}
	want, end := Squash(key.Product), len(words)
	for from, word := range slices.Backward(words) {
		spelled := ""
		for to := from; to < len(words) && strings.HasPrefix(want, spelled); to++ {
			if spelled += Squash(words[to]); spelled == want {
				return set(from, to+1)
			}
		}
		if from > 0 && strings.EqualFold(word, version) {
			end = from
		}
	}
	from := 0
	for i := 1; i < end; i++ {
		if vendorKey(strings.Join(words[:i], " ")) == key.Family() {
			from = i
		}
	}
	return set(from, end)
}
