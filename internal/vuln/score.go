package vuln

import (
	"cmp"
	"fmt"
	"strings"

	cvss20 "github.com/pandatix/go-cvss/20"
	cvss30 "github.com/pandatix/go-cvss/30"
	cvss31 "github.com/pandatix/go-cvss/31"
	cvss40 "github.com/pandatix/go-cvss/40"
)

// Score is one author's CVSS assessment.
type Score struct {
	By      Role    `cbor:"1,keyasint,omitempty"`
	Author  string  `cbor:"2,keyasint,omitempty"`
	Version string  `cbor:"3,keyasint"`
	Vector  string  `cbor:"4,keyasint,omitempty"`
	Base    float64 `cbor:"5,keyasint"`
}

// Severity is a band of CVSS scores. Severities are ordered, and stored by number.
type Severity int

// The severities. SeverityUnknown means that nobody has scored the CVE yet.
const (
	SeverityUnknown Severity = iota
	SeverityNone
	SeverityLow
	SeverityMedium
	SeverityHigh
	SeverityCritical
)

var severityNames = [...]string{"unknown", "none", "low", "medium", "high", "critical"}

func (s Severity) String() string { return severityNames[s] }

// ParseSeverity reads a severity's name in any letter case.
func ParseSeverity(name string) (Severity, error) {
	for s, known := range severityNames {
		if strings.EqualFold(name, known) {
			return Severity(s), nil
		}
	}
	return 0, fmt.Errorf("%.40q is not a severity: use critical, high, medium, low, none or unknown", name)
}

// Severity is the score's band. CVSS 2.0 has only low, medium and high.
func (s Score) Severity() Severity {
	v2 := s.Version == "2.0"
	switch {
	case s.Base >= 9 && !v2:
		return SeverityCritical
	case s.Base >= 7:
		return SeverityHigh
	case s.Base >= 4:
		return SeverityMedium
	case s.Base > 0 || v2:
		return SeverityLow
	}
	return SeverityNone
}

// Metric returns the value of one metric of the vector, such as "N" for "AV".
func (s Score) Metric(name string) string {
	for metric := range strings.SplitSeq(s.Vector, "/") {
		if key, value, _ := strings.Cut(metric, ":"); key == name {
			return value
		}
	}
	return ""
}

// BaseScore computes the score of a vector, for a source that gave none.
func BaseScore(version, vector string) (float64, error) {
	switch version {
	case "2.0":
		return score(vector, cvss20.ParseVector, (*cvss20.CVSS20).BaseScore)
	case "3.0":
		return score(vector, cvss30.ParseVector, (*cvss30.CVSS30).BaseScore)
	case "3.1":
		return score(vector, cvss31.ParseVector, (*cvss31.CVSS31).BaseScore)
	case "4.0":
		return score(vector, cvss40.ParseVector, (*cvss40.CVSS40).Score)
	}
	return 0, fmt.Errorf("unknown CVSS version %q", version)
}

func score[T any](vector string, parse func(string) (T, error), base func(T) float64) (float64, error) {
	v, err := parse(vector)
	if err != nil {
		return 0, fmt.Errorf("read CVSS vector %q: %w", vector, err)
	}
	return base(v), nil
}

// compareScores puts the headline score first: the newest CVSS version, then NVD, the CNA, an ADP.
func compareScores(a, b Score) int {
	return cmp.Or(cmp.Compare(b.Version, a.Version), cmp.Compare(a.By, b.By), cmp.Compare(b.Base, a.Base))
}
