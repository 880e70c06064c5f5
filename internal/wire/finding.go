package wire

import "vulnfeed/internal/vuln"

// Finding says why a version got its verdict.
type Finding struct {
	Version string   `json:"version" doc:"The version in use that decided."`
	FixedIn string   `json:"fixed_in,omitempty" doc:"The first later version that is not affected, if the record names one."`
	Grounds []Ground `json:"grounds" doc:"What each author says. Those whose versions cannot be ordered are left out."`
}

// Ground is what one author says of a version.
type Ground struct {
	Source string      `json:"source" enum:"nvd,cna,adp,kev"`
	Status vuln.Status `json:"status" enum:"affected,unaffected,unknown"`
	Ranges []Version   `json:"ranges" doc:"The range that covers the version, or else the first ten that do not."`
}

// NewFinding shows a finding. It is nil if no version was judged.
func NewFinding(f vuln.Finding) *Finding {
	if f.Version == "" {
		return nil
	}
	return &Finding{f.Version, f.FixedIn, Map(f.Grounds, func(g vuln.Ground) Ground {
		return Ground{g.Claim.By.String(), g.Status, Map(g.Ranges, func(r vuln.Range) Version { return NewVersion(g.Claim, r) })}
	})}
}
