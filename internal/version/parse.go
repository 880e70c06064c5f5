// Package version orders the version numbers of real products, and says so when two have no order.
package version

import (
	"regexp"
	"strings"
)

// Version is a parsed version. The zero value has no order with any other.
type Version struct {
	// scheme sets apart versions that measure different things: a date, a
	// Windows release name, or a prefix such as the "r" of "R7.0".
	scheme string
	// train is the line of a Cisco IOS release: the E of 15.2(7)E8.
	train string
	// parts alternate a word and the numbers after it. The first has no word.
	parts []part
	nudge int
}

type part struct {
	word    string
	numbers []string // without leading zeros; infinity stands for "*"
}

const (
	infinity      = "*"
	schemeDate    = "<date>"
	schemeRelease = "<release>"
	maxLength     = 100
)

var (
	commitHash  = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
	preRelease  = regexp.MustCompile(`^\d+[ab]\d{1,2}$`)
	date        = regexp.MustCompile(`^((?:19|20)\d\d)(?:-(\d\d)-(\d\d)|(0\d|1[0-2])([0-3]\d))($|\D.*)`)
	releaseName = regexp.MustCompile(`^\d\dh[12]$`)
	javaUpdate  = regexp.MustCompile(`^([5-8])u(\d+)$`)
	tagPrefix   = regexp.MustCompile(`^(?:version|release|ver|v)[ ._-]*(\d)`)
	ciscoTrain  = regexp.MustCompile(`^(\d+\.\d+\(\d+[a-z]?\))([a-z]+)(.*)`)
	wellFormed  = regexp.MustCompile(`^[a-z0-9.*()_+~: -]+$`)
)

// Parse reads a version. It returns the zero Version for a commit hash, a placeholder or prose.
func Parse(s string) Version {
	s = strings.ToLower(strings.TrimSpace(s))
	if len(s) > maxLength {
		return Version{}
	}
	var v Version
	if !dotted(s) {
		if !wellFormed.MatchString(s) || isCommit(s) {
			return Version{}
		}
		s = tagPrefix.ReplaceAllString(s, "$1")
		s = javaUpdate.ReplaceAllString(s, "1.$1.0.$2")
		if date.MatchString(s) {
			s, v.scheme = date.ReplaceAllString(s, "$1.$2$4.$3$5$6"), schemeDate
		} else if releaseName.MatchString(s) {
			v.scheme = schemeRelease
		} else if m := ciscoTrain.FindStringSubmatch(s); m != nil {
			s, v.train = m[1]+"p"+m[3], m[2]
		}
	}
	v.parts = split(s)
	if len(v.parts) > 1 && len(v.parts[0].numbers) == 0 {
		v.scheme, v.parts = v.parts[1].word, v.parts[1:]
		v.parts[0].word = ""
	}
	if len(v.parts[0].numbers) == 0 || prose[v.scheme] {
		return Version{}
	}
	for _, p := range v.parts {
		if prose[p.word] {
			return Version{}
		}
	}
	return v
}

// prose holds words that make a string a sentence about versions.
var prose = map[string]bool{
	"and": true, "or": true, "to": true, "through": true, "thru": true, "before": true, "prior": true, "earlier": true,
	"below": true, "after": true, "later": true, "since": true, "from": true, "all": true, "up": true, "until": true,
	"older": true, "versions": true, "x": true,
}

// dotted reports whether s is of the common form 1.2.3, which needs no pattern.
func dotted(s string) bool {
	return strings.Contains(s, ".") && strings.Trim(s, "0123456789.") == ""
}

func isCommit(s string) bool {
	if !commitHash.MatchString(s) || preRelease.MatchString(s) {
		return false
	}
	return len(s) >= 40 || strings.ContainsAny(s[:len(s)-1], "abcdef")
}

func split(s string) []part {
	parts := []part{{}}
	for s != "" {
		last := &parts[len(parts)-1]
		n := 1
		switch c := s[0]; {
		case isDigit(c):
			n = span(s, isDigit)
			last.numbers = append(last.numbers, strings.TrimLeft(s[:n], "0"))
		case isLetter(c):
			n = span(s, isLetter)
			if word := s[:n]; !final[word] {
				parts = append(parts, part{word: word})
			}
		case c == '*':
			last.numbers = append(last.numbers, infinity)
		}
		s = s[n:]
	}
	return parts
}

func span(s string, is func(byte) bool) int {
	n := 0
	for n < len(s) && is(s[n]) {
		n++
	}
	return n
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' }

// Valid reports whether v can be ordered at all.
func (v Version) Valid() bool { return v.parts != nil }

// Around returns the points just below v, at v and just above v.
func (v Version) Around() [3]Version {
	below, above := v, v
	below.nudge, above.nudge = -1, 1
	return [3]Version{below, v, above}
}

// WithoutUpdate drops a numbered update or pre-release: 9.3p1 becomes 9.3. It reports false if v has none.
func (v Version) WithoutUpdate() (Version, bool) {
	if len(v.parts) < 2 || len(v.parts[1].numbers) == 0 || v.train != "" {
		return v, false
	}
	v.parts = v.parts[:1]
	return v, true
}
