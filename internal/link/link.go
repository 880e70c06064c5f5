// Package link decides which products a CVE affects, and says why. It does no
// I/O: links are a function of a record and of Knowledge, and Knowledge is a
// sum of the Lessons of all records, so neither depends on the order of arrival.
package link

import (
	"cmp"
	"slices"

	"vulnfeed/internal/cpe"
	"vulnfeed/internal/vuln"
)

// Version is raised when Lessons or Links change, so that stored catalogues are linked again.
const Version = 2

// Key identifies a product by its vendor's slug and its own.
type Key struct {
	Vendor  string `json:"vendor"`
	Product string `json:"product"`
}

func (k Key) String() string { return k.Vendor + "/" + k.Product }

// Compare orders keys by vendor, then product.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Vendor, other.Vendor), cmp.Compare(k.Product, other.Product))
}

// Method is how a link was made.
type Method string

// The methods, from the surest down.
const (
	ByCPE   Method = "cpe"
	ByName  Method = "name"
	ByAlias Method = "alias"
	ByText  Method = "text"
)

var methods = []Method{ByCPE, ByName, ByAlias, ByText}

// Link ties a CVE to a product.
type Link struct {
	// Name holds the product, and its spelling for one that is new.
	Name Name
	By   Method
	// Hidden is set on a link to the author's own name for a product that
	// another link shows. It serves those who subscribed under that name.
	Hidden   bool
	Evidence Evidence
}

// Evidence is why a link was made. It is stored as JSON.
type Evidence struct {
	Rule Rule `json:"rule"`
	// Author is the role that named the product: nvd, cna, adp or kev.
	Author string `json:"author"`
	// Found holds the words that the rule read: labels of claims, or a piece of text.
	Found []string `json:"found,omitempty"`
	// ShownAs holds, for a link to an author's own name, the products that the name stands for.
	ShownAs []Key `json:"shown_as,omitempty"`
}

// Covers reports whether a claim is about the linked product.
func (l Link) Covers(c vuln.Claim) bool {
	if c.IsCPE {
		return CPEKey(c.Vendor, c.Product) == l.Name.Key
	}
	return len(l.Evidence.Found) > 0 && slices.Contains(l.Evidence.Found, label(c))
}

// Claims returns the record's claims about the linked product.
func (l Link) Claims(r *vuln.Record) (claims []vuln.Claim) {
	for _, c := range r.Claims {
		if l.Covers(c) {
			claims = append(claims, c)
		}
	}
	return claims
}

func label(c vuln.Claim) string { return vuln.Clip(c.Label(), 300) }

// CPEKey is the key of the product with these CPE names.
func CPEKey(vendor, product string) Key { return Key{cleanSlug(vendor), cleanSlug(product)} }

// listedCPEs returns the products of the CPE names that a claim lists beside its own words.
func listedCPEs(c vuln.Claim) []Key {
	var keys []Key
	for _, s := range c.CPEs {
		if n, err := cpe.Parse(s); err == nil && !placeholder(n.Product) && !placeholder(n.Vendor) {
			if key := CPEKey(n.Vendor, n.Product); !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// linkSet keeps the best link to each product.
type linkSet map[Key]*Link

func (s linkSet) add(l Link) {
	have := s[l.Name.Key]
	if have == nil {
		s[l.Name.Key] = &l
		return
	}
	found, shownAs := have.Evidence.Found, have.Evidence.ShownAs
	for _, f := range l.Evidence.Found {
		if !slices.Contains(found, f) {
			found = append(slices.Clip(found), f)
		}
	}
	for _, key := range l.Evidence.ShownAs {
		if !slices.Contains(shownAs, key) {
			shownAs = append(slices.Clip(shownAs), key)
		}
	}
	if have.Hidden && !l.Hidden || have.Hidden == l.Hidden && slices.Index(methods, l.By) < slices.Index(methods, have.By) {
		*have = l
	}
	have.Evidence.Found, have.Evidence.ShownAs = found, nil
	if have.Hidden || have.Evidence.Rule == RuleNewName {
		have.Evidence.ShownAs = shownAs
	}
}

func (s linkSet) sorted() []Link {
	links := make([]Link, 0, len(s))
	for _, l := range s {
		links = append(links, *l)
	}
	slices.SortFunc(links, func(a, b Link) int { return a.Name.Compare(b.Name.Key) })
	return links
}
