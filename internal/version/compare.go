package version

import (
	"cmp"
	"strings"
)

// Order is the result of a comparison.
type Order int

// The orders. Unknown means that the two versions cannot be ordered.
const (
	Less Order = iota - 1
	Equal
	Greater
	Unknown
)

func (o Order) String() string { return [...]string{"<", "=", ">", "?"}[o+1] }

// final holds the words that only mark a finished build.
var final = map[string]bool{"final": true, "release": true, "ga": true, "stable": true, "lts": true, "esr": true}

// stages ranks the words of pre-releases.
var stages = map[string]int{
	"dev": 1, "snapshot": 1, "nightly": 1, "canary": 1, "alpha": 2, "beta": 3, "milestone": 4, "pre": 5, "preview": 5, "rc": 6, "cr": 6,
}

// shortStages are pre-releases only before a number: 3.12.0a1, but not OpenSSL's 1.0.1a.
var shortStages = map[string]int{"a": 2, "b": 3, "m": 4}

// patches gives one spelling to each word for something that follows a release.
var patches = map[string]string{
	"p": "p", "patch": "p", "pl": "p", "h": "h", "hf": "h", "hotfix": "h", "u": "u", "update": "u",
	"sp": "sp", "r": "r", "rev": "r", "s": "s", "sr": "sr", "su": "su", "cu": "cu", "fp": "fp", "mr": "mr",
	"v": "v", "build": "build", "post": "post",
}

// Compare orders two versions given as text.
func Compare(a, b string) Order { return Parse(a).Compare(Parse(b)) }

// Compare orders v against w.
func (v Version) Compare(w Version) Order {
	if !v.Valid() || !w.Valid() || !sameScheme(v, w) {
		return Unknown
	}
	for i := range max(len(v.parts), len(w.parts)) {
		a, b := v.part(i), w.part(i)
		if o := compareWords(a, b); o != Equal {
			return o
		}
		if o := compareNumbers(a.numbers, b.numbers); o != Equal {
			return o
		}
	}
	return Order(cmp.Compare(v.nudge, w.nudge))
}

func (v Version) part(i int) part {
	if i < len(v.parts) {
		return v.parts[i]
	}
	return part{}
}

func sameScheme(v, w Version) bool {
	if v.train != "" && w.train != "" && v.train != w.train {
		return false
	}
	return v.scheme == w.scheme || v.scheme == schemeDate && w.startsWithYear() || w.scheme == schemeDate && v.startsWithYear()
}

func (v Version) startsWithYear() bool {
	n := v.parts[0].numbers[0]
	return v.scheme == "" && len(n) == 4 && (strings.HasPrefix(n, "19") || strings.HasPrefix(n, "20"))
}

// stage is the rank of a pre-release word, or 0 for any other.
func (p part) stage() int {
	if len(p.numbers) > 0 && shortStages[p.word] > 0 {
		return shortStages[p.word]
	}
	return stages[p.word]
}

// letter reports whether p is a patch letter: a to z, then za, zb and on.
func (p part) letter() bool {
	return len(p.numbers) == 0 && (len(p.word) == 1 || len(p.word) == 2 && p.word[0] == 'z')
}

func compareWords(a, b part) Order {
	sa, sb := a.stage(), b.stage()
	switch {
	case sa > 0 && sb > 0:
		return Order(cmp.Compare(sa, sb))
	case a.word == b.word && sa == sb:
		return Equal
	case sa > 0 && b.released():
		return Less
	case sb > 0 && a.released():
		return Greater
	case !a.released() || !b.released():
		return Unknown
	case a.word == "" || b.word == "" || a.letter() && b.letter():
		return Order(strings.Compare(a.word, b.word))
	case !a.letter() && !b.letter() && patches[a.word] == patches[b.word]:
		return Equal
	}
	return Unknown
}

// released reports whether p is known to stand for a release or something after it.
func (p part) released() bool {
	return p.stage() == 0 && (p.word == "" || p.letter() || patches[p.word] != "")
}

func compareNumbers(a, b []string) Order {
	at := func(numbers []string, i int) string {
		if i < len(numbers) {
			return numbers[i]
		}
		return ""
	}
	for i := range max(len(a), len(b)) {
		switch x, y := at(a, i), at(b, i); {
		case x == y:
		case x == infinity:
			return Greater
		case y == infinity:
			return Less
		default:
			return Order(cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y)))
		}
	}
	return Equal
}
