package cvejson

import (
	"cmp"
	"slices"
	"strings"

	"vulnfeed/internal/cpe"
	"vulnfeed/internal/vuln"
)

// Affected is a product in a CNA's or an ADP's own words.
type Affected struct {
	Vendor        string   `json:"vendor"`
	Product       string   `json:"product"`
	PackageName   string   `json:"packageName"`
	PackageURL    string   `json:"packageURL"`
	Repo          string   `json:"repo"`
	CollectionURL string   `json:"collectionURL"`
	CPEs          []string `json:"cpes"`
	Platforms     []string `json:"platforms"`
	DefaultStatus string   `json:"defaultStatus"`
	Versions      []struct {
		Version         string `json:"version"`
		Status          string `json:"status"`
		VersionType     string `json:"versionType"`
		LessThan        string `json:"lessThan"`
		LessThanOrEqual string `json:"lessThanOrEqual"`
		Changes         []struct {
			At     string `json:"at"`
			Status string `json:"status"`
		} `json:"changes"`
	} `json:"versions"`
}

func status(s string, absent vuln.Status) vuln.Status {
	switch known := vuln.Status(strings.ToLower(s)); known {
	case vuln.Affected, vuln.Unaffected, vuln.Unknown:
		return known
	}
	return absent
}

// AddAffected adds a claim to s for each product.
func AddAffected(s *vuln.Statement, by vuln.Role, products []Affected) {
	trim := strings.TrimSpace
	for _, a := range products {
		c := vuln.Claim{
			By: by, Vendor: trim(a.Vendor), Product: trim(a.Product), Package: trim(a.PackageName), PURL: a.PackageURL,
			Repo: a.Repo, Collection: a.CollectionURL, CPEs: a.CPEs, Platforms: a.Platforms, Default: status(a.DefaultStatus, ""),
		}
		for _, v := range a.Versions {
			r := vuln.Range{Version: trim(v.Version), LessThan: trim(v.LessThan), LessThanOrEqual: trim(v.LessThanOrEqual), Type: v.VersionType}
			if s := status(v.Status, vuln.Affected); s != vuln.Affected {
				r.Not = s
			}
			for _, change := range v.Changes {
				r.Changes = append(r.Changes, vuln.Step{At: trim(change.At), Status: status(change.Status, vuln.Unknown)})
			}
			c.Ranges = append(c.Ranges, r)
		}
		s.Claims = append(s.Claims, c)
	}
}

// Configuration is a CPE applicability statement.
type Configuration struct {
	Operator string `json:"operator"`
	Negate   bool   `json:"negate"`
	Nodes    []struct {
		Operator string     `json:"operator"`
		Negate   bool       `json:"negate"`
		Matches  []cpeMatch `json:"cpeMatch"`
	} `json:"nodes"`
}

type cpeMatch struct {
	Vulnerable     bool   `json:"vulnerable"`
	Criteria       string `json:"criteria"`
	StartIncluding string `json:"versionStartIncluding"`
	StartExcluding string `json:"versionStartExcluding"`
	EndIncluding   string `json:"versionEndIncluding"`
	EndExcluding   string `json:"versionEndExcluding"`
}

// AddConfigurations adds a claim to s for each vulnerable product and its
// platforms. A CPE name that cannot be read is left out.
func AddConfigurations(s *vuln.Statement, by vuln.Role, configurations []Configuration) {
	type key struct{ vendor, product, platforms string }
	at := map[key]int{}
	for _, configuration := range configurations {
		platforms := configuration.platforms()
		joined := strings.Join(platforms, " ")
		for _, node := range configuration.Nodes {
			for _, match := range node.Matches {
				if !match.Vulnerable || node.Negate != configuration.Negate {
					continue
				}
				name, err := cpe.Parse(match.Criteria)
				if err != nil {
					continue
				}
				k := key{name.Vendor, name.Product, joined}
				if _, seen := at[k]; !seen {
					at[k] = len(s.Claims)
					s.Claims = append(s.Claims, vuln.Claim{By: by, IsCPE: true, Vendor: name.Vendor, Product: name.Product, Platforms: platforms})
				}
				s.Claims[at[k]].Ranges = append(s.Claims[at[k]].Ranges, match.versions(name))
			}
		}
	}
}

// platforms names what a vulnerable product must run on or with.
func (c Configuration) platforms() []string {
	const most = 20
	var names []string
	for _, node := range c.Nodes {
		if node.Negate || !strings.EqualFold(c.Operator, "AND") && !strings.EqualFold(node.Operator, "AND") {
			continue
		}
		for _, match := range node.Matches {
			if match.Vulnerable {
				continue
			}
			name, err := cpe.Parse(match.Criteria)
			if platform := name.Vendor + ":" + name.Product; err == nil && !slices.Contains(names, platform) {
				if len(names) == most {
					return append(names, "and others")
				}
				names = append(names, platform)
			}
		}
	}
	return names
}

func (m cpeMatch) versions(name cpe.Name) vuln.Range {
	r := vuln.Range{Version: name.Version, LessThan: m.EndExcluding, LessThanOrEqual: m.EndIncluding}
	start := cmp.Or(m.StartIncluding, m.StartExcluding)
	if start != "" || r.LessThan != "" || r.LessThanOrEqual != "" {
		r.Version, r.StartExcluded = cmp.Or(start, "0"), m.StartIncluding == "" && m.StartExcluding != ""
		if r.LessThan == "" {
			r.LessThanOrEqual = cmp.Or(r.LessThanOrEqual, cpe.Any)
		}
	}
	if cpe.Specific(name.Update) {
		r.Update = name.Update
	}
	for _, attribute := range [...]string{name.Edition, name.Language, name.SoftwareEdition, name.TargetSoftware, name.TargetHardware, name.Other} {
		if cpe.Specific(attribute) {
			r.Edition = strings.TrimSpace(r.Edition + " " + attribute)
		}
	}
	return r
}
