package cveql

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// test checks values against their field, and returns the test that they make with the operator, or with its positive.
func (p *parser) test(f *Field, op Operator, values []token) (*Test, error) {
	if op == Contains || op == NotContains {
		return Has(f.Name, values[0].text), nil
	}
	var words []string
	var spans []Span
	for _, v := range values {
		switch f.Type {
		case Text:
			words = append(words, v.text)
		case Enum:
			i := slices.Index(f.Choices, strings.ToLower(v.text))
			if i < 0 {
				return nil, p.failAt(v.offset, "%s is not a value of `%s`: use one of %s", v, f.Name, list(f.Choices))
			}
			words = append(words, choices(f, op, i)...)
		default:
			exact, err := p.number(f, v)
			if err != nil {
				return nil, err
			}
			spans = append(spans, compared(op, exact))
		}
	}
	if f.Number != nil {
		return Within(f.Name, spans...), nil
	}
	return OneOf(f.Name, words...), nil
}

// choices lists the values of an enum that stand in a relation to its ith.
func choices(f *Field, op Operator, i int) (words []string) {
	span := compared(op, Span{float64(i), float64(i)})
	for j, choice := range f.Choices {
		if span.From <= float64(j) && float64(j) <= span.To && (i == j || choice != unscored && f.Choices[i] != unscored) {
			words = append(words, choice)
		}
	}
	return words
}

// compared is the span of what stands in a relation to a value. A day equals
// all its hours, and is its first moment for the other operators.
func compared(op Operator, value Span) Span {
	switch op {
	case Greater, After:
		return From(math.Nextafter(value.From, math.Inf(1)))
	case AtLeast:
		return From(value.From)
	case Less, Before:
		return Below(value.From)
	case AtMost:
		return UpTo(value.From)
	default:
		return value
	}
}

func (p *parser) number(f *Field, v token) (Span, error) {
	switch f.Type {
	case Boolean:
		if text := strings.ToLower(v.text); text == "true" || text == "false" {
			return Span{truth(text == "true"), truth(text == "true")}, nil
		}
		return Span{}, p.failAt(v.offset, "%s is not a value of `%s`: use true or false", v, f.Name)
	case Date:
		t, wholeDay, ok := ParseTime(v.text, p.now)
		if !ok {
			return Span{}, p.failAt(v.offset, "%s is not a date: write \"2026-01-31\", \"2026-01-31T12:00:00Z\" or -7d", v)
		}
		span := Span{float64(t.UnixMicro()), float64(t.UnixMicro())}
		if wholeDay {
			span.To = float64(t.AddDate(0, 0, 1).UnixMicro() - 1)
		}
		return span, nil
	default:
		n, err := strconv.ParseFloat(v.text, 64)
		if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			return Span{}, p.failAt(v.offset, "%s is not a number: `%s` takes one such as 7.5", v, f.Name)
		}
		return Span{n, n}, nil
	}
}

var relative = regexp.MustCompile(`^([-+]\d{1,5})([hdwy])$`)

// ParseTime reads an ISO date or time, in UTC if it names no zone, or hours, days, weeks or years from now, such as -7d.
func ParseTime(text string, now time.Time) (t time.Time, wholeDay, ok bool) {
	if m := relative.FindStringSubmatch(strings.ToLower(text)); m != nil {
		n, _ := strconv.Atoi(m[1]) // the pattern has checked it
		if m[2] == "h" {
			return now.Add(time.Duration(n) * time.Hour), false, true
		}
		return now.UTC().AddDate(map[string]int{"y": n}[m[2]], 0, map[string]int{"d": n, "w": 7 * n}[m[2]]), false, true
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime} {
		if t, err := time.Parse(layout, strings.ToUpper(text)); err == nil {
			return t.UTC(), layout == time.DateOnly, true
		}
	}
	return now, false, strings.EqualFold(text, "now")
}
