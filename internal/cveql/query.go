package cveql

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"
)

// Query is a tree of And, Or, Not and *Test.
type Query interface {
	// cost ranks queries, so that the cheap ones narrow the field for the dear ones.
	cost() int
}

type (
	// And holds if all its parts do. With none, it holds for every CVE.
	And []Query
	// Or holds if any of its parts does.
	Or []Query
	// Not holds if its query does not.
	Not struct{ Query }
)

// Test holds if any value of its field passes. The negative operators are a Not of a Test.
type Test struct {
	Field *Field
	// Needle is what a text value must contain, if Equals is nil. Both are in lower case.
	Needle string
	Equals map[string]bool
	// Spans holds the ranges, in order and apart, that a number may lie in.
	Spans []Span
}

// Span is a range of numbers, with both its ends.
type Span struct{ From, To float64 }

// Has returns the test that a text field contains a text.
func Has(field, needle string) *Test {
	return &Test{Field: Lookup(field), Needle: strings.ToLower(needle)}
}

// OneOf returns the test that a text or enum field has one of the values.
func OneOf(field string, values ...string) *Test {
	t := &Test{Field: Lookup(field), Equals: map[string]bool{}}
	for _, v := range values {
		t.Equals[strings.ToLower(v)] = true
	}
	return t
}

// Within returns the test that a number, date or boolean field lies in one of the spans.
func Within(field string, spans ...Span) *Test {
	t := &Test{Field: Lookup(field)}
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b Span) int { return cmp.Compare(a.From, b.From) }) {
		if last := len(t.Spans) - 1; last >= 0 && s.From <= t.Spans[last].To {
			t.Spans[last].To = max(t.Spans[last].To, s.To)
		} else {
			t.Spans = append(t.Spans, s)
		}
	}
	return t
}

// From is the span of a number and all above it.
func From(n float64) Span { return Span{n, math.Inf(1)} }

// UpTo is the span of a number and all below it.
func UpTo(n float64) Span { return Span{math.Inf(-1), n} }

// Below is the span of all below a number.
func Below(n float64) Span { return UpTo(math.Nextafter(n, math.Inf(-1))) }

// PassesText reports whether a value in lower case passes.
func (t *Test) PassesText(value string) bool {
	if t.Equals != nil {
		return t.Equals[value]
	}
	return strings.Contains(value, t.Needle)
}

// PassesNumber reports whether a value passes. NaN never does.
func (t *Test) PassesNumber(value float64) bool {
	spans := t.Spans
	for len(spans) > 1 {
		if half := len(spans) / 2; value >= spans[half].From {
			spans = spans[half:]
		} else {
			spans = spans[:half]
		}
	}
	return len(spans) == 1 && value >= spans[0].From && value <= spans[0].To
}

func (t *Test) cost() int {
	if t.Field.Prose != nil {
		return 10
	}
	return 1
}

func totalCost(queries []Query) (sum int) {
	for _, q := range queries {
		sum += q.cost()
	}
	return sum
}

func (q And) cost() int { return totalCost(q) }
func (q Or) cost() int  { return totalCost(q) }

// Table is a set of numbered CVEs that can be tested.
type Table interface {
	// Filter returns those of the candidates that pass. It leaves candidates as it is.
	Filter(t *Test, candidates *bitset.BitSet) *bitset.BitSet
}

// Eval returns those of the candidates for which the query holds. The result may be candidates itself.
func Eval(q Query, table Table, candidates *bitset.BitSet) *bitset.BitSet {
	if candidates.None() {
		return candidates
	}
	cheapFirst := func(parts []Query) []Query {
		return slices.SortedStableFunc(slices.Values(parts), func(a, b Query) int { return a.cost() - b.cost() })
	}
	switch q := q.(type) {
	case And:
		for _, part := range cheapFirst(q) {
			candidates = Eval(part, table, candidates)
		}
		return candidates
	case Or:
		rest := candidates
		for _, part := range cheapFirst(q) {
			rest = rest.Difference(Eval(part, table, rest))
		}
		return candidates.Difference(rest)
	case Not:
		return candidates.Difference(Eval(q.Query, table, candidates))
	default:
		return table.Filter(q.(*Test), candidates)
	}
}

// Holds reports whether the query holds for one CVE, with no index.
func Holds(q Query, d *Doc) bool { return Eval(q, d, bitset.New(1).Set(0)).Any() }

// Filter makes a Doc a Table of one.
func (d *Doc) Filter(t *Test, candidates *bitset.BitSet) *bitset.BitSet {
	passes := false
	switch f := t.Field; {
	case f.Number != nil:
		passes = t.PassesNumber(f.Number(d))
	case f.Prose != nil:
		passes = t.PassesText(strings.ToLower(f.Prose(d)))
	case f.OfProduct != nil:
		passes = slices.ContainsFunc(d.Products, func(p Product) bool {
			slug, name := f.OfProduct(&p)
			return t.PassesText(slug) || t.PassesText(name)
		})
	default:
		f.Words(d, func(word string) { passes = passes || t.PassesText(strings.ToLower(word)) })
	}
	if passes {
		return candidates
	}
	return bitset.New(1)
}
