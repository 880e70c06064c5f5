package vuln

import (
	"cmp"
	"slices"
	"strings"

	"vulnfeed/internal/version"
)

// Verdict says whether a version is affected.
type Verdict string

// The verdicts.
const (
	IsAffected    Verdict = "affected"
	IsNotAffected Verdict = "not_affected"
	IsUnknown     Verdict = "unknown"
)

// Scale numbers the versions that claims mention, so that one in use is compared
// with each just once, however many CVEs repeat it. The zero value is ready for use.
type Scale struct {
	versions []version.Version
	texts    []string
	numbers  map[string]int32
}

// mark is a bound on a Scale. at is -1 where there is none.
type mark struct {
	at       int32
	excluded bool
}

type markedStep struct {
	at     int32
	status Status
}

// markedSpan is a span on a Scale. It is small, as a product can have a million.
type markedSpan struct {
	low, high mark
	source    int32 // the index of its range in the claim
	// anyUpdate is set for a CPE that names no update, and so covers those of its last version too.
	anyUpdate bool
	// unusual is nil for a span that is affected throughout.
	unusual *unusual
}

type unusual struct {
	status Status
	steps  []markedStep
}

// ruling is a claim with its ranges on a Scale.
type ruling struct {
	spans []markedSpan
	// rest is the status of versions outside the spans.
	rest  Status
	claim int
	by    Role
	isCPE bool
}

// Rulings is what the claims about one product come to.
type Rulings []ruling

// Size is the number of ranges, as a measure of memory.
func (rs Rulings) Size() (n int) {
	for _, r := range rs {
		n += 2 + len(r.spans)
	}
	return n
}

func (s *Scale) mark(b bound) mark {
	if b.text == "" {
		return mark{at: -1}
	}
	at, known := s.numbers[b.text]
	if !known {
		if s.numbers == nil {
			s.numbers = map[string]int32{}
		}
		at = int32(len(s.versions))
		s.numbers[b.text], s.versions, s.texts = at, append(s.versions, b.at), append(s.texts, b.text)
	}
	return mark{at, b.excluded}
}

// Compile parses claims. It leaves out those that abstain, because none of their versions can be ordered.
func (s *Scale) Compile(claims []Claim) (rulings Rulings) {
	for i, c := range claims {
		r := s.compile(c)
		if r.claim = i; c.Affects() && (len(r.spans) > 0 || len(c.Ranges) == 0 && r.rest == Affected) {
			rulings = append(rulings, r)
		}
	}
	return rulings
}

var undecided = &unusual{status: Unknown}

func (s *Scale) compile(c Claim) ruling {
	r := ruling{rest: cmp.Or(c.Default, Unknown), by: c.By, isCPE: c.IsCPE, spans: make([]markedSpan, 0, len(c.Ranges))}
	if c.IsCPE || c.Default == "" && slices.ContainsFunc(c.Ranges, Range.exhaustive) {
		r.rest = Unaffected
	}
	var doubts []markedSpan
	for i, rng := range c.Ranges {
		source, anyUpdate := int32(i), c.IsCPE && rng.Update == "" && rng.LessThan == ""
		if at, known := s.numbers[rng.Version]; known && anyUpdate && rng.single() && plain(rng.Version) && s.versions[at].Valid() {
			r.spans = append(r.spans, markedSpan{mark{at: at}, mark{at: at}, source, true, nil}) // the common case, already parsed
			continue
		}
		spans := rng.spans()
		if len(spans) == 0 && rng.Status() == Affected && (!c.IsCPE || !rng.single()) && r.rest == Unaffected {
			r.rest = Unknown // the range that cannot be read may cover anything
		}
		for _, span := range spans {
			r.spans = append(r.spans, markedSpan{s.mark(span.low), s.mark(span.high), source, anyUpdate, s.unusual(span)})
			// Where "9.1 r10" is affected, a bare "9.1" may mean that too.
			if rng.Update != "" && rng.single() && version.Parse(rng.Version).Compare(span.low.at) == version.Less {
				bare := s.mark(newBound(rng.Version, false))
				doubts = append(doubts, markedSpan{bare, bare, source, false, undecided})
			}
		}
	}
	r.spans = append(r.spans, doubts...)
	return r
}

func plain(text string) bool { return strings.Trim(text, "0123456789.") == "" }

func (s *Scale) unusual(sp span) *unusual {
	if sp.status == Affected && len(sp.steps) == 0 {
		return nil
	}
	u := &unusual{status: sp.status}
	for _, step := range sp.steps {
		if step.text != "" {
			u.steps = append(u.steps, markedStep{s.mark(step.bound).at, step.status})
		}
	}
	return u
}

// Probe is a version in use, held against a Scale. The scale must not grow while it is used.
type Probe struct {
	scale   *Scale
	version version.Version
	orders  []int8 // for each version of the scale: 0 until it is compared, then 2 + its version.Order
	base    *Probe // the version without its update, if it has one
}

// Probe reads a version in use.
func (s *Scale) Probe(text string) *Probe {
	if isWildcard(text) {
		text = "" // a whole line has no one verdict
	}
	p := s.probe(version.Parse(text))
	if base, ok := p.version.WithoutUpdate(); ok {
		p.base = s.probe(base)
	}
	return p
}

func (s *Scale) probe(v version.Version) *Probe {
	return &Probe{scale: s, version: v, orders: make([]int8, len(s.versions))}
}

func (p *Probe) order(at int32) version.Order {
	if p.orders[at] == 0 {
		p.orders[at] = 2 + int8(p.version.Compare(p.scale.versions[at]))
	}
	return version.Order(p.orders[at] - 2)
}

// side reports whether the version lies on the wrong side of a bound, and whether that is known.
func (p *Probe) side(m mark, wrong version.Order) (outside, decided bool) {
	if m.at < 0 {
		return false, true
	}
	order := p.order(m.at)
	return order == wrong || order == version.Equal && m.excluded, order != version.Unknown
}

func (p *Probe) covers(s *markedSpan) (inside, decided bool) {
	if s.anyUpdate && p.base != nil && s.high.at >= 0 && p.base.order(s.high.at) == version.Equal {
		return true, true
	}
	below, lowKnown := p.side(s.low, version.Less)
	above, highKnown := p.side(s.high, version.Greater)
	if below || above {
		return false, true
	}
	return lowKnown && highKnown, lowKnown && highKnown
}

// status is that of the first span that covers the version, which is returned too, or else that of the rest.
func (p *Probe) status(r *ruling) (Status, *markedSpan) {
	rest := r.rest
	for i := range r.spans {
		s := &r.spans[i]
		inside, decided := p.covers(s)
		switch {
		case inside && s.unusual == nil:
			return Affected, s
		case inside:
			return p.stepped(s.unusual), s
		case !decided && (s.unusual == nil && rest != Affected || s.unusual != nil && s.unusual.status != rest):
			rest = Unknown
		}
	}
	return rest, nil
}

func (p *Probe) stepped(u *unusual) Status {
	status := u.status
	for _, step := range u.steps {
		if order := p.order(step.at); order == version.Unknown {
			return Unknown
		} else if order != version.Less {
			status = step.status
		}
	}
	return status
}

// Judge gives the verdict. A claim that cannot decide abstains, and where two that decide disagree, affected wins.
func (p *Probe) Judge(rulings Rulings) Verdict {
	verdict, doubt := IsUnknown, false
	for i := range rulings {
		switch status, _ := p.status(&rulings[i]); status {
		case Affected:
			return IsAffected
		case Unaffected:
			verdict = IsNotAffected
		case Unknown:
			// The CPEs of one product are one list, split by platform: one part cannot answer for another.
			doubt = doubt || rulings[i].isCPE
		}
	}
	if doubt {
		return IsUnknown
	}
	return verdict
}
