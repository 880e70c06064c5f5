package index

import (
	"math"
	"slices"
	"strings"

	"vulnfeed/internal/link"
)

// spelling is a vendor's or a product's name, ready to be compared.
type spelling struct {
	slug     string
	words    []string // of the slug, then any others of the name
	own      int      // how many of the words are the slug's
	squashed string
}

func spell(slug, name string) spelling {
	s := spelling{slug: slug, words: link.Words(slug)}
	s.own, s.squashed = len(s.words), strings.Join(s.words, "")
	for _, word := range link.Words(name) {
		if !slices.Contains(s.words, word) {
			s.words = append(s.words, word)
		}
	}
	return s
}

// query is what a person typed.
type query struct {
	raw, squashed string
	words         []string
	typos         bool
}

func newQuery(text string, typos bool) query {
	words := link.Words(text)
	return query{strings.ToLower(strings.TrimSpace(text)), strings.Join(words, ""), words, typos}
}

// fame lets a product that many CVEs name beat an obscure one that fits a little better.
func fame(links int) float64 { return 0.9 * math.Log2(1+float64(links)) }

// fit says how well a product matches. It is 0 unless every word typed is found.
func (q query) fit(p *product) float64 {
	if len(q.words) == 0 {
		if q.raw == "" || strings.Contains(p.Slug, q.raw) {
			return 1
		}
		return 0
	}
	rest, afterVendor := strings.CutPrefix(q.squashed, p.vendor.squashed)
	if afterVendor && rest == p.name.squashed {
		if q.raw == p.Vendor.Slug+"/"+p.Slug || q.raw == p.Vendor.Slug+":"+p.Slug {
			return 50
		}
		return 20 // the best fit of words, which a far better known product can still pass: "linux kernel" is not linux/kernel
	}
	var sum, inName, inVendor float64
	for _, word := range q.words {
		name, vendor := q.match(word, &p.name), q.match(word, &p.vendor)
		if name == 0 && vendor == 0 {
			return 0
		}
		sum += max(name, 0.9*vendor)
		inName, inVendor = inName+name, max(inVendor, vendor)
	}
	// How well the words match, how much of the name they cover, and whether the vendor is meant too.
	fit := 10*sum/float64(len(q.words)) + 3*min(1, inName/float64(max(1, p.name.own))) + 1.5*inVendor
	if q.squashed == p.name.squashed {
		fit += 2
	}
	return fit
}

// match says how well a typed word is found in a spelling, from 0 to 1.
func (q query) match(typed string, s *spelling) (best float64) {
	if typed == s.squashed {
		return 1
	}
	for _, word := range s.words {
		switch {
		case word == typed:
			return 1
		case strings.HasPrefix(word, typed):
			best = max(best, 0.65+0.3*float64(len(typed))/float64(len(word)))
		case q.typos && (oneTypoApart(typed, word) || len(typed) >= 6 && len(word) > len(typed) && oneTypoApart(typed, word[:len(typed)])):
			best = max(best, 0.7)
		}
	}
	if best == 0 && len(typed) >= 3 && strings.Contains(s.squashed, typed) {
		return 0.55
	}
	if best == 0 && q.typos && oneTypoApart(typed, s.squashed) {
		return 0.7
	}
	return best
}

// oneTypoApart reports whether one letter added, dropped, changed or swapped turns a into b.
func oneTypoApart(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	if len(b) < 4 || len(a)-len(b) > 1 {
		return false
	}
	i := 0
	for i < len(b) && a[i] == b[i] {
		i++
	}
	if len(a) > len(b) {
		return a[i+1:] == b[i:]
	}
	return i == len(a) || a[i+1:] == b[i+1:] || i+1 < len(a) && a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
}
