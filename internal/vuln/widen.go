package vuln

import (
	"reflect"
	"slices"

	"vulnfeed/internal/version"
)

// ruling is a claim with its ranges parsed.
type ruling struct {
	spans []span
	// rest is the status of versions outside the spans.
	rest Status
}

// rule parses a claim. It reports false for one that abstains, because it has
// ranges and none of them can be ordered.
func rule(c Claim) (ruling, bool) {
	r := ruling{rest: c.Default}
	if c.IsCPE {
		r.rest = Unaffected
	}
	for _, rng := range c.Ranges {
		spans := rng.spans()
		if len(spans) == 0 && rng.Status() == Affected && !c.IsCPE {
			r.rest = Unknown
		}
		r.spans = append(r.spans, spans...)
	}
	if r.rest == "" {
		r.rest = Unknown
	}
	return r, len(r.spans) > 0 || len(c.Ranges) == 0 && r.rest != Unknown
}

// statusAt is the status of v: that of the first span that covers it.
func (r ruling) statusAt(v version.Version) Status {
	rest := r.rest
	for _, s := range r.spans {
		inside, decided := s.covers(v)
		if inside {
			return s.statusAt(v)
		}
		if !decided && s.status != rest {
			rest = Unknown
		}
	}
	return rest
}

// Widened reports whether the claims about one product now cover a version
// that they did not cover before. Each author is compared with their own
// earlier word: a first list of versions is no widening.
func Widened(before, after []Claim) bool {
	if reflect.DeepEqual(before, after) {
		return false
	}
	all := rulings(before, func(Claim) bool { return true })
	for _, by := range []Role{ByNVD, ByCNA, ByADP} {
		written := func(c Claim) bool { return c.By == by }
		was, is := rulings(before, written), rulings(after, written)
		if len(was) == 0 {
			continue
		}
		for _, v := range probes(was, is) {
			if affected(is, v) && !affected(all, v) {
				return true
			}
		}
	}
	return false
}

func rulings(claims []Claim, keep func(Claim) bool) []ruling {
	var out []ruling
	for _, c := range claims {
		if !keep(c) {
			continue
		}
		if r, ok := rule(c); ok {
			out = append(out, r)
		}
	}
	return out
}

func affected(rulings []ruling, v version.Version) bool {
	return slices.ContainsFunc(rulings, func(r ruling) bool { return r.statusAt(v) == Affected })
}

// probes returns the versions at and beside every bound: a status can change nowhere else.
func probes(sets ...[]ruling) []version.Version {
	var versions []version.Version
	seen := map[string]bool{"": true}
	add := func(b bound) {
		if !seen[b.text] && b.at.Valid() {
			seen[b.text] = true
			around := b.at.Around()
			versions = append(versions, around[:]...)
		}
	}
	for _, r := range slices.Concat(sets...) {
		for _, s := range r.spans {
			add(s.low)
			add(s.high)
			for _, c := range s.steps {
				add(c.bound)
			}
		}
	}
	return versions
}
