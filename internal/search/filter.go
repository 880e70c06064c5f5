// Package search answers questions about the catalogue, for a caller.
package search

import (
	"strings"
	"time"

	"vulnfeed/internal/cveql"
	"vulnfeed/internal/fault"
	"vulnfeed/internal/index"
	"vulnfeed/internal/vuln"
)

// Filter is a search by form fields. Its zero value finds every CVE, newest first.
type Filter struct {
	// Text holds words, and phrases in double quotes. Each must be in the id, the title, the description or a product's name.
	Text                            string
	Severities                      []vuln.Severity
	MinScore, MaxScore              *float64
	PublishedAfter, PublishedBefore time.Time
	// Vendor and Product are slugs, which one product must have both of.
	Vendor, Product string
	OrderBy         string
	// First is the id of a CVE to put first, if it is found.
	First string
}

const mostTerms = 20

func terms(text string) (all []string) {
	for i, piece := range strings.Split(text, `"`) {
		if i%2 == 0 {
			all = append(all, strings.Fields(piece)...)
		} else if piece != "" {
			all = append(all, piece)
		}
	}
	if text = strings.TrimSpace(text); len(all) == 0 && text != "" {
		return []string{text} // nothing but quotes
	}
	return all
}

// query builds the tree that CVEQL would.
func (f Filter) query() (cveql.And, error) {
	q := cveql.And{}
	for _, term := range terms(f.Text) {
		q = append(q, cveql.Or{
			cveql.Has("description", term), cveql.Has("title", term), cveql.Has("id", term), cveql.Has("product", term), cveql.Has("vendor", term),
		})
	}
	if len(q) > mostTerms {
		return nil, fault.Field("q", "has more than %d words", mostTerms)
	}
	if len(f.Severities) > 0 {
		names := make([]string, len(f.Severities))
		for i, s := range f.Severities {
			names[i] = s.String()
		}
		q = append(q, cveql.OneOf("severity", names...))
	}
	if f.MinScore != nil {
		q = append(q, cveql.Within("cvss_score", cveql.From(*f.MinScore)))
	}
	if f.MaxScore != nil {
		q = append(q, cveql.Within("cvss_score", cveql.UpTo(*f.MaxScore)))
	}
	if !f.PublishedAfter.IsZero() {
		q = append(q, cveql.Within("published", cveql.From(cveql.Instant(f.PublishedAfter))))
	}
	if !f.PublishedBefore.IsZero() {
		q = append(q, cveql.Within("published", cveql.Below(cveql.Instant(f.PublishedBefore))))
	}
	return q, nil
}

// ParseOrder reads an order such as "-published": id, severity or a number or date field of CVEQL, with "-" to reverse it.
func ParseOrder(text string) (index.Order, error) {
	if text == "" {
		return index.Newest, nil
	}
	name, descending := strings.CutPrefix(text, "-")
	field := cveql.Lookup(name)
	switch {
	case field == cveql.Lookup("id"):
		return index.Order{Descending: descending}, nil
	case field == cveql.Lookup("severity"):
		return index.Order{Field: cveql.SeverityRank, Descending: descending}, nil
	case field == nil || field.Number == nil:
		return index.Order{}, fault.Field("order_by", "%.40q is not an order: use published, last_modified, cvss_score, severity, epss or id, with - to reverse it", text)
	}
	return index.Order{Field: field, Descending: descending}, nil
}
