package index

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"vulnfeed/internal/cveql"
	"vulnfeed/internal/store"
)

// Order is an order of CVEs. It is total: ties go by id, and CVEs without a value come last.
type Order struct {
	// Field has a Number, or is nil for the id alone.
	Field      *cveql.Field
	Descending bool
	// First is the id of a CVE that comes before all others.
	First string
}

// Newest is the default order.
var Newest = Order{Field: cveql.Lookup("published"), Descending: true}

// Selection says which CVEs a search is for, and in which order.
type Selection struct {
	Query cveql.Query
	// Linked holds lists of groups of products. A CVE must be linked to one of each list.
	Linked [][]int64
	Order  Order
}

func (t *table) selected(ctx context.Context, sel Selection) *bitset.BitSet {
	candidates := t.live
	for _, groups := range sel.Linked {
		candidates = t.linkedTo(groups).Intersection(candidates)
	}
	return cveql.Eval(sel.Query, run{t, ctx}, candidates)
}

// Search returns the ids of a page of the selected CVEs, and their number.
func (x *Index) Search(ctx context.Context, sel Selection, page store.Page) (ids []string, count int, err error) {
	err = x.read(ctx, func(t *table) { ids, count = t.page(t.selected(ctx, sel), sel.Order, page) })
	return ids, count, cmp.Or(err, ctx.Err())
}

// Tally is a CVE with a number.
type Tally struct {
	ID    string
	Count int
}

// Tallies returns all the selected CVEs, each with its value of a field that counts something.
func (x *Index) Tallies(ctx context.Context, sel Selection, field *cveql.Field) (tallies []Tally, err error) {
	err = x.read(ctx, func(t *table) {
		for _, s := range t.first(t.selected(ctx, sel), sel.Order, t.size) {
			tallies = append(tallies, Tally{t.id(s), int(t.numbers[field][s])})
		}
	})
	return tallies, cmp.Or(err, ctx.Err())
}

func (t *table) page(set *bitset.BitSet, order Order, page store.Page) (ids []string, count int) {
	if count = int(set.Count()); page.Offset() >= count {
		return nil, count
	}
	for _, s := range store.Cut(t.first(set, order, page.Offset()+page.Size), page) {
		ids = append(ids, t.id(s))
	}
	return ids, count
}

// compareIDs puts CVE-2024-9999 before CVE-2024-10000.
func compareIDs(a, b string) int {
	const throughYear = len("cve-2024")
	return cmp.Or(strings.Compare(a[:throughYear], b[:throughYear]), cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// first returns the first n of a set, without sorting the rest.
func (t *table) first(set *bitset.BitSet, order Order, n int) []slot {
	type ranked struct {
		key float64 // the least comes first
		s   slot
	}
	ids, column, sign := t.prose[idField], t.numbers[order.Field], map[bool]int{false: 1, true: -1}[order.Descending]
	compare := func(a, b ranked) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return sign * compareIDs(ids[a.s], ids[b.s])
	}
	pinned, hasPinned := t.slots[strings.ToLower(order.First)]
	best := make([]ranked, 0, min(2*n+64, int(set.Count())))
	full, words := false, set.Words()
	for i := range words {
		if order.Descending { // slots are roughly in order of age, so the best come early
			i = len(words) - 1 - i
		}
		for rest := words[i]; rest != 0; rest &= rest - 1 {
			r := ranked{s: slot(64*i + bits.TrailingZeros64(rest))}
			if column != nil {
				if r.key = float64(sign) * column[r.s]; math.IsNaN(r.key) {
					r.key = math.Inf(1)
				}
			}
			if hasPinned && r.s == pinned {
				r.key = math.Inf(-1)
			}
			if full && (r.key > best[n-1].key || compare(r, best[n-1]) > 0) {
				continue
			}
			if best = append(best, r); len(best) >= 2*n+64 {
				slices.SortFunc(best, compare)
				best, full = best[:n], true
			}
		}
	}
	slices.SortFunc(best, compare)
	slots := make([]slot, min(n, len(best)))
	for i := range slots {
		slots[i] = best[i].s
	}
	return slots
}
