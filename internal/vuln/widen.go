package vuln

import (
	"reflect"
	"slices"
)

// Widened reports whether the claims about one product now cover a version
// that they did not cover before. Each author is compared with their own
// earlier word: a first list of versions is no widening.
func Widened(before, after []Claim) bool {
	if reflect.DeepEqual(before, after) {
		return false
	}
	var scale Scale
	all := scale.Compile(before)
	var now Rulings
	for _, r := range scale.Compile(after) {
		if slices.ContainsFunc(all, func(old ruling) bool { return old.by == r.by }) {
			now = append(now, r)
		}
	}
	// A status can change only at or beside a bound.
	for _, bound := range scale.versions {
		for _, v := range bound.Around() {
			if p := scale.probe(v); p.Judge(now) == IsAffected && p.Judge(all) != IsAffected {
				return true
			}
		}
	}
	return false
}
