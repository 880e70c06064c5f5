package vuln

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"vulnfeed/internal/cpe"
	"vulnfeed/internal/version"
)

// String writes the range for a person: "9.3 p1", ">= 2.0, < 2.15.0", "< 5.10 (unaffected)".
func (r Range) String() string {
	var parts []string
	if r.single() {
		parts = append(parts, strings.TrimSpace(r.Version+" "+r.Update))
	} else if !r.openBelow() {
		parts = append(parts, map[bool]string{true: "> ", false: ">= "}[r.StartExcluded]+r.Version)
	}
	if r.LessThan != "" && r.LessThan != cpe.Any {
		parts = append(parts, "< "+r.LessThan)
	} else if r.LessThanOrEqual != "" && r.LessThanOrEqual != cpe.Any {
		parts = append(parts, "<= "+r.LessThanOrEqual)
	}
	text := strings.Join(parts, ", ")
	if text == "" || text == cpe.Any {
		text = "all versions"
	}
	if r.Not != "" {
		text += " (" + string(r.Not) + ")"
	}
	return text
}

func (r Range) single() bool { return r.LessThan == "" && r.LessThanOrEqual == "" }

// exhaustive reports whether the range is in one of the two forms whose authors
// mean it as the whole truth, and give no default: GitHub's "< 1.4.7", and Chrome's.
func (r Range) exhaustive() bool {
	return r.Not == "" && (r.single() && strings.Contains(r.Version, "<") || r.LessThan != "" && r.Version == r.LessThan)
}

// openBelow reports whether a bounded range has no lower bound. Besides "0",
// CNAs write a placeholder, and Chrome repeats the upper bound.
func (r Range) openBelow() bool {
	return r.Version == "0" || r.Version == r.LessThan || !strings.ContainsAny(r.Version, "0123456789")
}

// span is a Range with its versions parsed.
type span struct {
	low, high bound
	status    Status
	steps     []step
}

type bound struct {
	at       version.Version
	text     string // empty when there is no bound
	excluded bool
}

type step struct {
	bound
	status Status
}

func newBound(text string, excluded bool) bound {
	if text == cpe.Any {
		return bound{}
	}
	if prefix, ok := strings.CutSuffix(strings.ToLower(text), ".x"); ok {
		return bound{version.Parse(prefix + ".*"), text, excluded}
	}
	return bound{version.Parse(text), text, excluded}
}

// spans parses a range. The result is empty when its versions cannot be ordered.
func (r Range) spans() []span {
	if strings.EqualFold(r.Type, "git") {
		return nil
	}
	var spans []span
	if r.single() {
		spans = readSpans(strings.TrimSpace(r.Version + " " + r.Update))
	} else {
		s := span{high: newBound(cmp.Or(r.LessThan, r.LessThanOrEqual), r.LessThan != "")}
		if !r.openBelow() {
			s.low = lowBound(r.Version, r.StartExcluded)
		}
		spans = []span{s}
	}
	for i := range spans {
		s := &spans[i]
		if s.low.text != "" && !s.low.at.Valid() || s.high.text != "" && !s.high.at.Valid() || s.empty() {
			return nil
		}
		s.status = r.Status()
		for _, c := range r.Changes {
			s.steps = append(s.steps, step{newBound(c.At, false), c.Status})
		}
		slices.SortStableFunc(s.steps, func(a, b step) int { return int(a.at.Compare(b.at)) % int(version.Unknown) })
	}
	return spans
}

// empty reports whether the span ends before it starts, which is its author's mistake.
func (s span) empty() bool {
	order := s.low.at.Compare(s.high.at)
	return order == version.Greater || order == version.Equal && (s.low.excluded || s.high.excluded)
}

// lowBound reads "7.x" and "7.*" as the start of that line.
func lowBound(text string, excluded bool) bound {
	for _, wildcard := range []string{".*", ".x", ".X"} {
		text = strings.TrimSuffix(text, wildcard)
	}
	return newBound(text, excluded)
}

// The ways in which CNAs write a range into the version field. X stands for a version.
var (
	textAll     = textPattern(`(?:\*|all|all versions?|any)`)
	textBelow   = textPattern(`(?:all )?(?:versions? )?(?:<|before|prior to|earlier than|below|less than|older than) ?(?:version )?X`)
	textUpTo    = textPattern(`(?:all )?(?:versions? )?(?:<=|≤|up to(?: and including)?|through) ?(?:version )?X|X (?:and|or) (?:earlier|prior|below|before|older|lower)(?: versions?)?`)
	textFrom    = textPattern(`(>=?) ?X`)
	textBetween = textPattern(`(?:(>=?) ?|from )?X,? ?(<=?|before |prior to |through |to |- ) ?X`)
	textExact   = textPattern(`(?:==? ?)?(.+)`)
)

func textPattern(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:` + strings.ReplaceAll(pattern, "X", `([a-z]*[0-9][^\s,<>=]*)`) + `)$`)
}

// readSpans reads a version field that has no bound beside it: one version, a
// range in words or signs, or a list of those.
func readSpans(text string) []span {
	if s, ok := readSpan(text); ok {
		return []span{s}
	}
	var spans []span
	for item := range strings.SplitSeq(strings.ReplaceAll(text, " and ", ","), ",") {
		s, ok := readSpan(strings.TrimSpace(item))
		if !ok {
			return nil
		}
		spans = append(spans, s)
	}
	return spans
}

// hyphenated is "4.0.0-4.4.2" or "4.0-4.4", and not the build number of "13.1-49.15".
var hyphenated = regexp.MustCompile(`^(v?(\d+)((?:\.\d+)+))-(v?(\d+)((?:\.\d+)+))$`)

func readSpan(text string) (span, bool) {
	if strings.Contains(text, "-") {
		if m := hyphenated.FindStringSubmatch(text); m != nil && (m[2] == m[5] || strings.Count(m[3], ".") > 1 && strings.Count(m[6], ".") > 1) {
			if s := (span{low: newBound(m[1], false), high: newBound(m[4], false)}); !s.empty() {
				return s, true
			}
		}
	}
	if !strings.ContainsAny(text, " <>=≤") && !textAll.MatchString(text) {
		s := span{low: lowBound(text, false), high: newBound(text, false)}
		return s, s.low.at.Valid()
	}
	if textAll.MatchString(text) {
		return span{}, true
	}
	if m := textBelow.FindStringSubmatch(text); m != nil {
		return span{high: newBound(m[1], true)}, true
	}
	if m := textUpTo.FindStringSubmatch(text); m != nil {
		return span{high: newBound(m[1]+m[2], false)}, true
	}
	if m := textFrom.FindStringSubmatch(text); m != nil {
		return span{low: lowBound(m[2], m[1] == ">")}, true
	}
	if m := textBetween.FindStringSubmatch(text); m != nil {
		excluded := slices.Contains([]string{"<", "before ", "prior to "}, strings.ToLower(m[3]))
		return span{low: lowBound(m[2], m[1] == ">"), high: newBound(m[4], excluded)}, true
	}
	m := textExact.FindStringSubmatch(text)
	if m == nil {
		return span{}, false
	}
	exact := newBound(m[1], false)
	return span{low: exact, high: exact}, exact.at.Valid()
}

// isWildcard reports whether a version stands for a whole line, as 7.x and 7.* do.
func isWildcard(text string) bool {
	return strings.HasSuffix(text, "*") || strings.HasSuffix(text, ".x") || strings.HasSuffix(text, ".X")
}
