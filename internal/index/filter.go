package index

import (
	"context"
	"maps"
	"math/bits"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/bits-and-blooms/bitset"

	"vulnfeed/internal/cveql"
)

// run is the table during one search. It finds nothing once the search has ended.
type run struct {
	*table
	ctx context.Context
}

// Filter makes the table a cveql.Table.
func (t run) Filter(test *cveql.Test, candidates *bitset.BitSet) *bitset.BitSet {
	switch f := test.Field; {
	case t.ctx.Err() != nil:
		return bitset.New(0)
	case f.Number != nil:
		return filterNumbers(test, t.numbers[f], candidates)
	case f.Prose != nil:
		return t.filterProse(test, candidates)
	case f.OfProduct != nil:
		return t.filterProducts(test).within(candidates)
	default:
		found := t.newSet()
		for word, slots := range t.words[f] {
			if test.PassesText(word) {
				found.add(*slots)
			}
		}
		return found.within(candidates)
	}
}

func (t *table) filterProducts(test *cveql.Test) slotSet {
	found, passes := t.newSet(), textTest(test)
	for i := range t.products {
		p := &t.products[i]
		if len(p.shown) == 0 || p.ID == 0 {
			continue
		}
		if slug, name := test.Field.OfProduct(&p.folded); passes(slug) || name != slug && passes(name) {
			found.add(p.shown)
		}
	}
	return found
}

// textTest is test.PassesText, made quick for many calls.
func textTest(test *cveql.Test) func(string) bool {
	if test.Equals == nil {
		return containing(test.Needle)
	}
	if values := slices.Collect(maps.Keys(test.Equals)); len(values) <= 8 {
		return func(text string) bool { return slices.Contains(values, text) }
	}
	return test.PassesText
}

func (t *table) filterProse(test *cveql.Test, candidates *bitset.BitSet) *bitset.BitSet {
	if test.Field == idField && test.Equals != nil {
		found := t.newSet()
		for id := range test.Equals {
			if s, known := t.slots[id]; known {
				found.add([]slot{s})
			}
		}
		return found.within(candidates)
	}
	column, rest := t.prose[test.Field], candidates.Clone()
	if test.Field == titleField || test.Field == descriptionField {
		t.sieve.narrow(rest.Words(), test.Needle)
	} else if test.Field == idField && strings.Trim(test.Needle, "cve-0123456789") != "" {
		return bitset.New(0)
	}
	passes := textTest(test)
	// Reading text is the slow part of a search, so the cores share it.
	words := rest.Words()
	var cores sync.WaitGroup
	for from, share := 0, 1+len(words)/runtime.GOMAXPROCS(0); from < len(words); from += share {
		cores.Go(func() {
			keepIn(words[from:min(from+share, len(words))], func(s int) bool { return passes(column[64*from+s]) })
		})
	}
	cores.Wait()
	return rest
}

// byFrequency lists the bytes of English prose, the most common first.
const byFrequency = " etaoirnslcudmphvfg.wyb,-0x12k"

// containing is strings.Contains for one needle. It looks for the needle's rarest byte, and not for its first, which is several times faster on prose.
func containing(needle string) func(text string) bool {
	if needle == "" {
		return func(string) bool { return true }
	}
	rarity := func(i int) uint { return uint(strings.IndexByte(byFrequency, needle[i])) } // -1 becomes the greatest
	anchor := 0
	for i := range len(needle) {
		if rarity(i) > rarity(anchor) {
			anchor = i
		}
	}
	return func(text string) bool {
		for len(text) >= len(needle) {
			at := strings.IndexByte(text[anchor:], needle[anchor])
			if at < 0 {
				break
			}
			if strings.HasPrefix(text[at:], needle) {
				return true
			}
			text = text[at+1:]
		}
		return false
	}
}

func filterNumbers(test *cveql.Test, column []float64, candidates *bitset.BitSet) *bitset.BitSet {
	found := candidates.Clone()
	if len(test.Spans) != 1 {
		return keep(found, func(s int) bool { return test.PassesNumber(column[s]) })
	}
	// One span is the usual case, and worth a loop with no calls and no branches.
	from, to, words := test.Spans[0].From, test.Spans[0].To, found.Words()
	for i, word := range words {
		if word == 0 {
			continue
		}
		var passing uint64
		for bit, value := range column[64*i : min(64*i+64, len(column))] {
			passing |= (oneIf(value >= from) & oneIf(value <= to)) << (bit & 63)
		}
		words[i] = word & passing
	}
	return found
}

func oneIf(is bool) uint64 {
	if is {
		return 1
	}
	return 0
}

// keep clears the slots of a set that do not pass.
func keep(set *bitset.BitSet, passes func(s int) bool) *bitset.BitSet {
	keepIn(set.Words(), passes)
	return set
}

func keepIn(words []uint64, passes func(s int) bool) {
	for i, word := range words {
		for rest := word; rest != 0; rest &= rest - 1 {
			if bit := bits.TrailingZeros64(rest); !passes(64*i + bit) {
				word &^= 1 << bit
			}
		}
		words[i] = word
	}
}

// slotSet is the words of a set that is being filled.
type slotSet []uint64

func (t *table) newSet() slotSet { return make(slotSet, (t.size+63)/64) }

func (set slotSet) add(slots []slot) {
	for _, s := range slots {
		set[s/64] |= 1 << (s % 64)
	}
}

func (set slotSet) within(candidates *bitset.BitSet) *bitset.BitSet {
	found := bitset.From(set)
	found.InPlaceIntersection(candidates)
	return found
}
