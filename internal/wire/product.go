package wire

import (
	"cmp"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/link"
	"vulnfeed/internal/vuln"
)

// Vendor makes products.
type Vendor struct {
	ID   int64  `json:"id"`
	Name string `json:"name" example:"Apache"`
	Slug string `json:"slug" example:"apache"`
}

// Product is something that can be subscribed to.
type Product struct {
	ID     int64  `json:"id"`
	Name   string `json:"name" example:"Tomcat"`
	Slug   string `json:"slug" example:"tomcat"`
	Vendor Vendor `json:"vendor"`
}

// NewVendor shows a vendor.
func NewVendor(v catalog.Vendor) Vendor { return Vendor{v.ID, v.Name, v.Slug} }

// NewProduct shows a product.
func NewProduct(p catalog.Product) Product { return Product{p.ID, p.Name, p.Slug, NewVendor(p.Vendor)} }

// AffectedProduct is a product that a CVE is linked to.
type AffectedProduct struct {
	Product
	LinkedBy link.Method `json:"linked_by" enum:"cpe,name,alias,text"`
	Evidence Evidence    `json:"evidence,omitzero" doc:"Left out of lists."`
	Versions []Version   `json:"versions,omitzero" doc:"Left out of lists."`
}

// Evidence is why a CVE is linked to a product.
type Evidence struct {
	LinkedBy link.Method `json:"linked_by" enum:"cpe,name,alias,text"`
	Rule     link.Rule   `json:"rule" example:"cpe_configuration"`
	Author   string      `json:"author" enum:"nvd,cna,adp,kev"`
	Found    []string    `json:"found,omitempty" doc:"The author's words that the rule read."`
	Message  string      `json:"message"`
}

func newEvidence(by link.Method, e link.Evidence) Evidence {
	return Evidence{by, e.Rule, e.Author, e.Found, e.Sentence()}
}

// Version is one version or a range of them, in the terms of CVE 5.
type Version struct {
	Version         string       `json:"version" doc:"One version, or the start of a range. 0 is no lower bound, and * is any version."`
	VersionType     string       `json:"version_type" doc:"As the CNA gives it, or cpe."`
	Status          vuln.Status  `json:"status" enum:"affected,unaffected,unknown"`
	LessThan        string       `json:"less_than,omitempty"`
	LessThanOrEqual string       `json:"less_than_or_equal,omitempty"`
	StartExcluded   bool         `json:"start_excluded,omitempty"`
	Changes         []StatusStep `json:"changes,omitempty"`
	Update          string       `json:"update,omitempty"`
	Edition         string       `json:"edition,omitempty"`
	Platforms       []string     `json:"platforms,omitempty"`
	DefaultStatus   vuln.Status  `json:"default_status,omitempty" doc:"The status of the versions that this author does not list."`
	Source          string       `json:"source" enum:"nvd,cna,adp,kev"`
	Text            string       `json:"text" example:">= 2.0, < 2.15.0"`
}

// StatusStep is a change of status inside a range.
type StatusStep struct {
	At     string      `json:"at"`
	Status vuln.Status `json:"status"`
}

func affectedProduct(r *vuln.Record, l catalog.Link, detail Detail) AffectedProduct {
	p := AffectedProduct{Product: NewProduct(l.Product), LinkedBy: l.By}
	if detail == Brief {
		return p
	}
	p.Evidence, p.Versions = newEvidence(l.By, l.Evidence), []Version{}
	for _, c := range l.Claims(r) {
		ranges := c.Ranges
		if len(ranges) == 0 && c.Default == vuln.Affected {
			ranges = []vuln.Range{{Version: "*"}}
		}
		for _, r := range ranges {
			p.Versions = append(p.Versions, NewVersion(c, r))
		}
	}
	return p
}

// NewVersion shows a range of a claim.
func NewVersion(c vuln.Claim, r vuln.Range) Version {
	kind := cmp.Or(r.Type, "custom")
	if c.IsCPE {
		kind = "cpe"
	}
	return Version{
		r.Version, kind, r.Status(), r.LessThan, r.LessThanOrEqual, r.StartExcluded,
		Map(r.Changes, func(s vuln.Step) StatusStep { return StatusStep{s.At, s.Status} }),
		r.Update, r.Edition, c.Platforms, c.Default, c.By.String(), r.String(),
	}
}
