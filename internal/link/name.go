package link

import (
	"regexp"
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
)

func tidy(s string) string {
	return strings.Join(strings.Fields(trademarks.ReplaceAllString(vuln.Clip(s, 2000), " ")), " ")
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

// NewName reads a vendor and a product as a person or a CNA writes them. It
// reports false if the product is a placeholder. A product with no vendor is its own.
func NewName(vendor, product string) (Name, bool) {
	vendor, product = tidyVendor(vendor), tidy(product)
	if placeholder(product) {
		return Name{}, false
	}
	if vendor == "" {
		vendor = product
	}
	key := Key{slugify(vendor), slugify(product)}
	return Name{key, vuln.Clip(vendor, maxSlug), vuln.Clip(product, maxSlug)}, true
}
