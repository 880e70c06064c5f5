package api_test

import (
	"fmt"
	"strings"
	"testing"

	"vulnfeed/internal/api"
	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/wire"
)

func TestVulnerabilityDetail(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		record := New("CVE-2030-0001").Saying("Tomcat before 9.0.1 reads past a buffer's end. It is bad.").Weak("CWE-125").
			CPEOn("apache:tomcat", "microsoft:windows", `"versionStartIncluding":"9.0"`, `"versionEndExcluding":"9.0.1"`).
			Names("Initech, Inc.", "TPS Portal", `"versions":[{"version":"1.2","status":"affected","versionType":"semver"}]`).
			Citing("https://example.org/advisory").Citing("https://example.org/fix", "Patch").
			ScoredBy("nvd@nist.gov", "2.0", "AV:L/AC:L/Au:N/C:C/I:C/A:C", 10).ScoredBy("cna@example.org", "3.1", "CVSS:3.1/AV:L", 9.9).Scored(7.5)
		s.Load(record, New("CVE-2030-0002"))
		c := s.Project("free")
		v := c.CVE("cve-2030-0001")
		got := fmt.Sprint(v.ID, "|", v.Title, "|", v.Severity, *v.CVSSScore, " ", *v.CVSSVersion, "|", v.IsRemote, len(v.Metrics), len(v.References), "|", v.Patch, "|", v.CWE[0].ID)
		if want := "CVE-2030-0001|Tomcat before 9.0.1 reads past a buffer's end|high7.5 3.1|true 3 2|https://example.org/fix|CWE-125"; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		if !v.Published.Equal(record.Published) || v.URL != s.URL+"/vuln/detail/CVE-2030-0001" || v.SourceIdentifier != "cna@example.org" {
			t.Errorf("detail = %s", Quote(v))
		}
		SameSet(t, "products", wire.Map(v.AffectedProducts, func(p wire.AffectedProduct) string {
			return fmt.Sprint(Slugs(p.Product), " ", p.Name, " ", p.LinkedBy, " ", p.Versions[0].Text, " ", p.Versions[0].Platforms)
		}), []string{"apache/tomcat Tomcat cpe >= 9.0, < 9.0.1 [microsoft:windows]", "initech/tps_portal TPS Portal name 1.2 []"})

		bare := c.Do("GET", "/api/vulnerability/CVE-2030-0002", nil).Body
		for _, want := range []string{`"severity":"unknown"`, `"cvss_score":null`, `"affected_products":[]`, `"references":[]`, `"cwe":[]`, `"cisa_kev_detail":[]`, `"epss":null`} {
			if !strings.Contains(bare, want) {
				t.Errorf("%s lacks %s", bare, want)
			}
		}
	})
}

func TestChangeHistory(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		record := New("CVE-2030-0001")
		s.Load(record.CPE("apache:struts").CPE("apache:maven", `"versionEndExcluding":"2"`))
		s.Load(record.CPE("apache:tomcat").CPE("apache:maven", `"versionEndExcluding":"3"`).ScoredBy("nvd@nist.gov", "2.0", "AV:N", 5).Later())
		s.Load(record.CPE("apache:tomcat").CPE("apache:maven", `"versionEndExcluding":"3"`).ScoredBy("nvd@nist.gov", "2.0", "AV:N", 5).At(Day(0)))
		changes := All[api.Change](s.Project("free"), "/api/vulnerability/CVE-2030-0001/change-history/?page_size=2")
		SameSet(t, "changes", wire.Map(changes, func(c api.Change) string { return fmt.Sprint(c.Source, " ", c.Type, ": ", c.Old, " → ", c.New) }), []string{
			"nvd created:  → Received", "nvd severity: unknown → medium", "nvd cvss:  → 5.0 AV:N",
			"nvd products: apache/struts → apache/tomcat", "nvd versions: apache:maven < 2 → apache:maven < 3",
		})
	})
}
