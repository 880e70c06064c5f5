package vuln

import "slices"

// Status is what a claim says of a version.
type Status string

// The statuses, as CVE 5 spells them.
const (
	Affected   Status = "affected"
	Unaffected Status = "unaffected"
	Unknown    Status = "unknown"
)

// Claim says which versions of one product are affected. The product is either
// a CPE product, or named in the author's own words.
type Claim struct {
	By Role `cbor:"1,keyasint,omitempty"`
	// IsCPE is set when Vendor and Product are the names in a CPE configuration.
	IsCPE      bool     `cbor:"2,keyasint,omitempty"`
	Vendor     string   `cbor:"3,keyasint,omitempty"`
	Product    string   `cbor:"4,keyasint,omitempty"`
	Package    string   `cbor:"5,keyasint,omitempty"`
	PURL       string   `cbor:"6,keyasint,omitempty"`
	Repo       string   `cbor:"7,keyasint,omitempty"`
	Collection string   `cbor:"8,keyasint,omitempty"`
	CPEs       []string `cbor:"9,keyasint,omitempty"`
	Platforms  []string `cbor:"10,keyasint,omitempty"`
	Default    Status   `cbor:"11,keyasint,omitempty"`
	Ranges     []Range  `cbor:"12,keyasint,omitempty"`
}

// Range is one version, or with an upper bound all those from Version up to it.
type Range struct {
	Version         string `cbor:"1,keyasint,omitempty"`
	LessThan        string `cbor:"2,keyasint,omitempty"`
	LessThanOrEqual string `cbor:"3,keyasint,omitempty"`
	// StartExcluded is set when Version itself lies outside the range.
	StartExcluded bool `cbor:"4,keyasint,omitempty"`
	// Not is the status when it is not Affected, which most ranges are.
	Not     Status `cbor:"5,keyasint,omitempty"`
	Type    string `cbor:"6,keyasint,omitempty"`
	Changes []Step `cbor:"7,keyasint,omitempty"`
	// Update is the CPE attribute that refines a single version: the p1 of 9.3p1.
	Update string `cbor:"8,keyasint,omitempty"`
	// Edition holds a CPE's remaining attributes that have a value, such as "enterprise wordpress".
	Edition string `cbor:"9,keyasint,omitempty"`
}

// Step is a change of status inside a range.
type Step struct {
	At     string `cbor:"1,keyasint"`
	Status Status `cbor:"2,keyasint"`
}

// Status is the status of the range's versions, before its Changes.
func (r Range) Status() Status {
	if r.Not == "" {
		return Affected
	}
	return r.Not
}

// Affects reports whether the claim leaves any version open to the CVE.
// CNAs also list the products that they checked and found safe.
func (c Claim) Affects() bool {
	if c.Default == Affected || len(c.Ranges) == 0 && c.Default != Unaffected {
		return true
	}
	for _, r := range c.Ranges {
		if r.Status() != Unaffected || slices.ContainsFunc(r.Changes, func(s Step) bool { return s.Status == Affected }) {
			return true
		}
	}
	// Only fixed versions are listed, which implies that earlier ones were not.
	return c.Default != Unaffected
}

// Label is the product as the claim's author wrote it.
func (c Claim) Label() string {
	product := c.Product
	if product == "" {
		product = c.Package
	}
	if product == "" {
		product = c.PURL
	}
	if c.IsCPE {
		return c.Vendor + ":" + product
	}
	if c.Vendor == "" {
		return product
	}
	return c.Vendor + " / " + product
}
