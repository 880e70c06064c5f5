package vuln

import "vulnfeed/internal/version"

// Finding is a verdict with its reasons.
type Finding struct {
	Verdict Verdict
	// Version is the one in use that decided it.
	Version string
	// FixedIn is the first later version that is not affected, if the claims name one.
	FixedIn string
	Grounds []Ground
}

// Ground is what one claim says of the version.
type Ground struct {
	Claim  Claim
	Status Status
	// Ranges holds the range that covers the version, or else the first few that do not.
	Ranges []Range
}

// Judge gives the worst verdict of the claims about a product on the versions in use. With none it is unknown.
func Judge(claims []Claim, versions ...string) Finding {
	var scale Scale
	rulings := scale.Compile(claims)
	worst, rank := Finding{Verdict: IsUnknown}, map[Verdict]int{IsNotAffected: 1, IsUnknown: 2, IsAffected: 3}
	var decisive *Probe
	for _, text := range versions {
		p := scale.Probe(text)
		if verdict := p.Judge(rulings); decisive == nil || rank[verdict] > rank[worst.Verdict] {
			decisive, worst = p, Finding{Verdict: verdict, Version: text}
		}
	}
	if decisive == nil {
		return worst
	}
	for i := range rulings {
		claim := claims[rulings[i].claim]
		status, span := decisive.status(&rulings[i])
		ground := Ground{claim, status, claim.Ranges[:min(len(claim.Ranges), 10)]}
		if span != nil {
			ground.Ranges = claim.Ranges[span.source : span.source+1]
		}
		worst.Grounds = append(worst.Grounds, ground)
	}
	if worst.Verdict == IsAffected {
		worst.FixedIn = decisive.firstFixed(rulings)
	}
	return worst
}

// firstFixed looks among the versions at which something ends or turns safe.
func (p *Probe) firstFixed(rulings Rulings) string {
	s, best := p.scale, int32(-1)
	consider := func(at int32) {
		if at >= 0 && p.order(at) == version.Less && !isWildcard(s.texts[at]) &&
			(best < 0 || s.versions[at].Compare(s.versions[best]) == version.Less) && s.probe(s.versions[at]).Judge(rulings) != IsAffected {
			best = at
		}
	}
	for _, r := range rulings {
		for _, span := range r.spans {
			if span.high.excluded && (span.unusual == nil || span.unusual.status == Affected) {
				consider(span.high.at)
			}
			if span.unusual == nil {
				continue
			}
			if span.unusual.status == Unaffected {
				consider(span.low.at)
			}
			for _, step := range span.unusual.steps {
				if step.status == Unaffected {
					consider(step.at)
				}
			}
		}
	}
	if best < 0 {
		return ""
	}
	return s.texts[best]
}
