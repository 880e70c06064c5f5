package link

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// Tally is something that is said of a product, which Knowledge counts.
type Tally struct {
	Subject string
	// Product is the zero Key in the tally of all records that have the subject.
	Product Key
}

// The subjects of tallies, or their prefixes. They are stored. Those that start with "!" do not come from Lessons.
const (
	inNVD        = ""      // NVD gives the product's CPE
	inOtherCPE   = "cpe"   // a CNA or an ADP does
	inNames      = "name"  // a CNA names the product in its own words
	inDictionary = "!dict" // the count is that of its entries
	inUserList   = "!user"

	aliasByNVD     = "n:" // a CNA's name, in records to which NVD gave the product
	aliasByOther   = "a:" // the same, where a CNA or an ADP gave it
	aliasOfVendor  = "v:" // a CNA's name for a vendor, and the CPE vendor
	aliasOfCNA     = "s:" // a CNA, and the CPE vendor
	aliasOfPlace   = "p:" // a package or a repository
	namesOfProduct = "b:" // a product, and the names that records tie to it
	replacedBy     = "!replaced:"
)

// Ruling is an operator's word on an alias.
type Ruling string

// The rulings.
const (
	Added     Ruling = "added"
	Forbidden Ruling = "forbidden"
)

// Ruled is the tally that is 1 while a ruling on a name and a product stands.
func Ruled(name, product Key, r Ruling) Tally { return Tally{rulingSubject(name, r), product} }

func rulingSubject(name Key, r Ruling) string { return "!" + string(r) + ":" + name.Likeness() }

// InDictionary is the tally of a product's entries in the CPE dictionary.
func InDictionary(product Key) Tally { return Tally{inDictionary, product} }

// Replaced is the tally that is 1 while the dictionary deprecates a product in favour of another.
func Replaced(old, by Key) Tally { return Tally{replacedBy + old.String(), by} }

// Listed is the tally that is 1 for a product that a user named before any record did.
func Listed(product Key) Tally { return Tally{inUserList, product} }

var productSubjects = []string{inNVD, inDictionary, inOtherCPE, inNames, inUserList}

// IsProduct reports whether the tally says that a product exists.
func (t Tally) IsProduct() bool { return slices.Contains(productSubjects, t.Subject) }

// standing says how well established a product is.
type standing int

const (
	unheardOf  standing = iota
	named               // known only in somebody's own words
	unofficial          // has a CPE from a CNA or an ADP
	official            // has a CPE from NVD
)

type product struct {
	Key
	family string
	core   []string
	counts [5]int // by productSubjects
}

func (p *product) standing() standing {
	switch {
	case p == nil:
	case p.counts[0] > 0 || p.counts[1] > 0:
		return official
	case p.counts[2] > 0:
		return unofficial
	case p.counts[3] > 0 || p.counts[4] > 0:
		return named
	}
	return unheardOf
}

// compare puts first the product that a name more likely means.
func (p *product) compare(other *product) int {
	return cmp.Or(cmp.Compare(other.standing(), p.standing()), cmp.Compare(other.counts[0], p.counts[0]),
		cmp.Compare(other.counts[2], p.counts[2]), cmp.Compare(len(p.Product), len(other.Product)), p.Compare(other.Key))
}

type vote struct {
	product Key
	count   int
}

// Knowledge is what the catalogue's records teach about products. It is not safe for concurrent use.
type Knowledge struct {
	products map[Key]*product
	byCore   map[string][]*product
	byFamily map[string][]*product
	votes    map[string][]vote
	// resolved remembers answers until something is learned.
	resolved map[Key]resolution
}

// NewKnowledge knows nothing.
func NewKnowledge() *Knowledge {
	return &Knowledge{map[Key]*product{}, map[string][]*product{}, map[string][]*product{}, map[string][]vote{}, map[Key]resolution{}}
}

// Count is the number of records that say t.
func (k *Knowledge) Count(t Tally) int {
	if p := k.products[t.Product]; p != nil && t.IsProduct() {
		return p.counts[slices.Index(productSubjects, t.Subject)]
	}
	for _, v := range k.votes[t.Subject] {
		if v.product == t.Product {
			return v.count
		}
	}
	return 0
}

// Set changes the number of records that say t.
func (k *Knowledge) Set(t Tally, count int) {
	if len(k.resolved) > 0 {
		k.resolved = map[Key]resolution{}
	}
	if t.IsProduct() {
		k.product(t.Product).counts[slices.Index(productSubjects, t.Subject)] = count
		return
	}
	votes := k.votes[t.Subject]
	if i := slices.IndexFunc(votes, func(v vote) bool { return v.product == t.Product }); i >= 0 {
		votes[i].count = count
	} else {
		k.votes[t.Subject] = append(votes, vote{t.Product, count})
	}
}

func (k *Knowledge) product(key Key) *product {
	p := k.products[key]
	if p == nil {
		p = &product{Key: key, family: key.Family()}
		p.core = core(p.family, Words(key.Product))
		k.products[key] = p
		k.byCore[join(p.core)] = append(k.byCore[join(p.core)], p)
		k.byFamily[p.family] = append(k.byFamily[p.family], p)
	}
	return p
}

// Knows reports whether anybody has named the product.
func (k *Knowledge) Knows(product Key) bool { return k.products[product].standing() > unheardOf }

// Official reports whether NVD has given the product a CPE.
func (k *Knowledge) Official(product Key) bool { return k.products[product].standing() == official }

// Replacement returns the product that the dictionary deprecates another in favour of.
func (k *Knowledge) Replacement(product Key) (Key, bool) {
	if votes, _ := k.tally(replacedBy + product.String()); len(votes) > 0 {
		return votes[0].product, true
	}
	return Key{}, false
}

// tally returns the votes for a subject, the most first, and the number of records that have it.
func (k *Knowledge) tally(subject string) (votes []vote, total int) {
	for _, v := range k.votes[subject] {
		if v.product == (Key{}) {
			total = v.count
		} else if v.count > 0 {
			votes = append(votes, v)
		}
	}
	slices.SortFunc(votes, func(a, b vote) int { return cmp.Or(cmp.Compare(b.count, a.count), a.product.Compare(b.product)) })
	return votes, total
}

// Learned yields the tallies that came from Lessons.
func (k *Knowledge) Learned() iter.Seq[Tally] {
	var tallies []Tally
	for key := range k.products {
		tallies = append(tallies, Tally{inNVD, key}, Tally{inOtherCPE, key}, Tally{inNames, key})
	}
	for subject, votes := range k.votes {
		for _, v := range votes {
			if !strings.HasPrefix(subject, "!") {
				tallies = append(tallies, Tally{subject, v.product})
			}
		}
	}
	return slices.Values(tallies)
}
