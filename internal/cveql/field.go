// Package cveql is the query language of the catalogue: its fields, its parser and its one evaluator.
package cveql

import (
	"math"
	"slices"
	"strings"
	"time"

	"vulnfeed/internal/vuln"
)

// Doc is a CVE as a query sees it.
type Doc struct {
	*vuln.Record
	Products []Product
	EPSS     *EPSS
	CWENames map[string]string
}

// Product is a product that a CVE shows, with its names in lower case.
type Product struct{ Slug, Name, VendorSlug, VendorName string }

// EPSS is a CVE's current score.
type EPSS struct{ Score, Percentile float64 }

// Type decides a field's operators and how its values are written.
type Type string

// The types.
const (
	Text    Type = "text"
	Enum    Type = "enum"
	Number  Type = "number"
	Date    Type = "date"
	Boolean Type = "boolean"
)

// Field is something that a query can test. It has one of the four ways to get its values.
type Field struct {
	Name        string
	Aliases     []string
	Type        Type
	Description string
	// Choices holds the values of an Enum, and Ranked is set if they are in order from the least.
	Choices []string
	Ranked  bool

	// Words gives any number of short values, which many CVEs share.
	Words func(d *Doc, add func(string))
	// Prose gives one value that is a CVE's own.
	Prose func(d *Doc) string
	// OfProduct gives two spellings for each product.
	OfProduct func(p *Product) (string, string)
	// Number gives a number, a date in microseconds, or 1 and 0 for true and false. NaN is no value.
	Number func(d *Doc) float64
	// FromEPSS is set if Number reads nothing but Doc.EPSS.
	FromEPSS bool
}

// Operators lists the operators that the field takes.
func (f *Field) Operators() []Operator {
	equality, order := []Operator{Equal, NotEqual, In, NotIn}, []Operator{Greater, AtLeast, Less, AtMost}
	switch {
	case f.Type == Text:
		return append(equality, Contains, NotContains)
	case f.Type == Date:
		return slices.Concat(equality, order, []Operator{After, Before})
	case f.Type == Number || f.Ranked:
		return append(equality, order...)
	}
	return equality
}

// Lookup finds a field by its name or an alias, in any letter case.
func Lookup(name string) *Field {
	name = strings.ToLower(name)
	if i := slices.IndexFunc(Fields, func(f *Field) bool { return f.Name == name || slices.Contains(f.Aliases, name) }); i >= 0 {
		return Fields[i]
	}
	return nil
}

// Instant is a time as a Number.
func Instant(t time.Time) float64 {
	if t.IsZero() {
		return math.NaN()
	}
	return float64(t.UnixMicro())
}

func truth(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

// ifSet reads a number from a part of a CVE that may be missing.
func ifSet[T any](part func(*Doc) *T, read func(*T) float64) func(*Doc) float64 {
	return func(d *Doc) float64 {
		if p := part(d); p != nil {
			return read(p)
		}
		return math.NaN()
	}
}

// wordOf reads a word from a part of a CVE that may be missing.
func wordOf[T any](part func(*Doc) *T, read func(*T) string) func(*Doc, func(string)) {
	return func(d *Doc, add func(string)) {
		if p := part(d); p != nil && read(p) != "" {
			add(read(p))
		}
	}
}
