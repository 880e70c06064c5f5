package nvd

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"vulnfeed/internal/feed"
	"vulnfeed/internal/feed/cvejson"
	"vulnfeed/internal/vuln"
)

type metric struct {
	Source string       `json:"source"`
	Type   string       `json:"type"`
	Data   cvejson.CVSS `json:"cvssData"`
}

type record struct {
	ID           string        `json:"id"`
	Assigner     string        `json:"sourceIdentifier"`
	Published    string        `json:"published"`
	LastModified string        `json:"lastModified"`
	Status       string        `json:"vulnStatus"`
	Solution     string        `json:"evaluatorSolution"`
	Descriptions cvejson.Texts `json:"descriptions"`

	KEVAdded  string `json:"cisaExploitAdd"`
	KEVDue    string `json:"cisaActionDue"`
	KEVAction string `json:"cisaRequiredAction"`
	KEVName   string `json:"cisaVulnerabilityName"`

	Metrics struct {
		V40  []metric `json:"cvssMetricV40"`
		V31  []metric `json:"cvssMetricV31"`
		V30  []metric `json:"cvssMetricV30"`
		V20  []metric `json:"cvssMetricV2"`
		SSVC []struct {
			Data cvejson.SSVC `json:"ssvcData"`
		} `json:"ssvcV203"`
	} `json:"metrics"`
	Weaknesses []struct {
		Description cvejson.Texts `json:"description"`
	} `json:"weaknesses"`
	Affected []struct {
		Source string             `json:"source"`
		Data   []cvejson.Affected `json:"affectedData"`
	} `json:"affected"`
	Configurations []cvejson.Configuration `json:"configurations"`
	References     []cvejson.Reference     `json:"references"`
}

// decoder decodes the items of a file that was made at the given time.
func decoder(observed time.Time) feed.Decoder {
	return func(raw []byte) (*vuln.Statement, error) {
		var item struct {
			CVE record `json:"cve"`
		}
		if err := feed.Unmarshal(raw, &item); err != nil {
			return nil, err
		}
		return item.CVE.statement(observed)
	}
}

func (r *record) statement(observed time.Time) (*vuln.Statement, error) {
	id, idErr := cvejson.ID(r.ID)
	published, publishedErr := cvejson.Time(r.Published, time.UTC)
	modified, modifiedErr := cvejson.Time(r.LastModified, time.UTC)
	if err := cmp.Or(idErr, publishedErr, modifiedErr); err != nil {
		return nil, err
	}
	if published.IsZero() && modified.IsZero() {
		return nil, errors.New("it has no published date and no lastModified date")
	}
	s := &vuln.Statement{
		ID: id, Source: vuln.NVD, Observed: observed, Published: published, Modified: cmp.Or(modified, published),
		Status: r.Status, Assigner: r.Assigner, Description: r.Descriptions.English(), Solution: r.Solution,
	}
	if strings.EqualFold(r.Status, vuln.StatusRejected) {
		s.Status = vuln.StatusRejected
	}
	if r.KEVAdded != "" {
		s.Title = r.KEVName
		s.KEV = &vuln.KEV{Name: r.KEVName, DateAdded: cvejson.Date(r.KEVAdded), DueDate: cvejson.Date(r.KEVDue), RequiredAction: r.KEVAction}
	}
	for _, kind := range []struct {
		version string
		metrics []metric
	}{{"4.0", r.Metrics.V40}, {"3.1", r.Metrics.V31}, {"3.0", r.Metrics.V30}, {"2.0", r.Metrics.V20}} {
		for _, m := range kind.metrics {
			cvejson.AddScore(s, r.role(m.Source), m.Source, kind.version, &m.Data)
		}
	}
	for _, m := range r.Metrics.SSVC {
		s.SSVC = cmp.Or(s.SSVC, m.Data.Points())
	}
	for _, weakness := range r.Weaknesses {
		for _, text := range weakness.Description {
			cvejson.AddCWE(s, text.Value)
		}
	}
	cvejson.AddReferences(s, r.References)
	cvejson.AddConfigurations(s, vuln.ByNVD, r.Configurations)
	for _, a := range r.Affected {
		cvejson.AddAffected(s, max(r.role(a.Source), vuln.ByCNA), a.Data)
	}
	return s, nil
}

// role tells the authors apart. A CNA may write under several addresses, and an ADP always has a UUID.
func (r *record) role(source string) vuln.Role {
	switch {
	case source == "nvd@nist.gov":
		return vuln.ByNVD
	case source == r.Assigner || source == "" || strings.Contains(source, "@"):
		return vuln.ByCNA
	}
	return vuln.ByADP
}
