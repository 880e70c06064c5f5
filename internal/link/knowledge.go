package link

import (
	"iter"
	"slices"

	"vulnfeed/internal/vuln"
)

// Tally is something that records say, which Knowledge counts.
type Tally struct {
	Subject string
	Product Key
}

// Knowledge is what the catalogue's records teach about products. It is not safe for concurrent use.
type Knowledge struct {
	products map[Key]int
	alike    map[string][]Key
}

// NewKnowledge knows nothing.
func NewKnowledge() *Knowledge { return &Knowledge{products: map[Key]int{}, alike: map[string][]Key{}} }

// Count is the number of records that say t.
func (k *Knowledge) Count(t Tally) int { return k.products[t.Product] }

// Set changes the number of records that say t.
func (k *Knowledge) Set(t Tally, count int) {
	if _, seen := k.products[t.Product]; !seen {
		k.alike[t.Product.Likeness()] = append(k.alike[t.Product.Likeness()], t.Product)
	}
	k.products[t.Product] = count
}

// HasCPE reports whether a record gives the product as a CPE.
func (k *Knowledge) HasCPE(product Key) bool { return k.products[product] > 0 }

// Lessons lists what a record teaches, each tally once.
func Lessons(r *vuln.Record) []Tally {
	if r == nil || r.Rejected() {
		return nil
	}
	var tallies []Tally
	for key := range cpeLinks(r) {
		tallies = append(tallies, Tally{Product: key})
	}
	return tallies
}

// Same returns the CPE product that another product has turned out to be.
func (k *Knowledge) Same(product Key) (Key, bool) {
	if k.HasCPE(product) {
		return product, true
	}
	keys := slices.DeleteFunc(slices.Clone(k.alike[product.Likeness()]), func(key Key) bool { return !k.HasCPE(key) })
	if len(keys) == 0 {
		return Key{}, false
	}
	return slices.MinFunc(keys, Key.Compare), true
}

// Inferred reports whether the record's links depend on Knowledge.
func Inferred(r *vuln.Record) bool {
	return !r.Rejected() && slices.ContainsFunc(r.Claims, func(c vuln.Claim) bool { return !c.IsCPE })
}

func cpeLinks(r *vuln.Record) linkSet {
	links := linkSet{}
	for _, c := range r.Claims {
		if c.IsCPE {
			links.add(Link{Name: Name{Key: cpeKey(c.Vendor, c.Product)}, By: ByCPE, Evidence: Evidence{Rule: RuleConfiguration, Author: c.By.String()}})
		} else if c.Affects() {
			for _, key := range listedCPEs(c) {
				links.add(Link{Name: Name{Key: key}, By: ByCPE, Evidence: Evidence{Rule: RuleListedCPE, Author: c.By.String(), Found: []string{label(c)}}})
			}
		}
	}
	return links
}

// Links lists the products that a record affects, in the order of their keys.
func (k *Knowledge) Links(r *vuln.Record) []Link {
	if r.Rejected() {
		return nil
	}
	links := cpeLinks(r)
	for _, c := range r.Claims {
		name, ok := NewName(c.Vendor, c.Product)
		if c.IsCPE || !ok || !c.Affects() {
			continue
		}
		own := Link{Name: name, By: ByName, Evidence: Evidence{Rule: RuleNewName, Author: c.By.String(), Found: []string{label(c)}}}
		own.Evidence.ShownAs = listedCPEs(c)
		if same, ok := k.Same(name.Key); ok && len(own.Evidence.ShownAs) == 0 {
			links.add(Link{Name: Name{Key: same}, By: ByName, Evidence: Evidence{Rule: RuleSameName, Author: c.By.String(), Found: []string{label(c)}}})
			own.Evidence.ShownAs = []Key{same}
		}
		own.Hidden = len(own.Evidence.ShownAs) > 0
		links.add(own)
	}
	return links.sorted()
}

// Learned yields the tallies that came from Lessons.
func (k *Knowledge) Learned() iter.Seq[Tally] {
	return func(yield func(Tally) bool) {
		for key := range k.products {
			if !yield(Tally{Product: key}) {
				return
			}
		}
	}
}
