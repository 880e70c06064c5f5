package cvelist_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/feed"
	"vulnfeed/internal/wire"
)

const logPath = "/cves/deltaLog.json"

func tomcat(id string) CVE { return New(id).Names("Apache", "Tomcat") }

func TestRecordWithADP(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		record := tomcat("CVE-2030-0001").ScoredBy("", "3.1", "CVSS:3.1/AV:L", 5)
		record.Title = "Tomcat\n leaks"
		s.Import(record.V5(`{"providerMetadata":{"shortName":"CISA-ADP"},
			"problemTypes":[{"descriptions":[{"description":"CWE-79 Cross-site scripting"}]}],
			"affected":[{"vendor":"apache","product":"struts","cpes":["cpe:2.3:a:apache:struts:*:*:*:*:*:*:*:*"]}],
			"metrics":[{"cvssV3_1":{"vectorString":"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"}},{"other":{"type":"text","content":7}},
				{"other":{"type":"ssvc","content":{"options":[{"Exploitation":"PoC"},{"Automatable":"No"},{"Technical Impact":"Total"}]}}},
				{"other":{"type":"kev","content":{"dateAdded":"2030-01-02"}}}]}`))
		v := s.Project("free").CVE(record.ID)
		got := fmt.Sprint(v.Title, "|", *v.CVSSScore, v.Metrics[1].Score, v.Metrics[1].Role, "|", v.SSVC.Exploitation, v.SSVC.TechnicalImpact, "|", *v.KEV[0].DateAdded, "|", v.CWE[0].ID)
		if want := "Tomcat leaks|5 9.8adp|poctotal|2030-01-02|CWE-79"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		SameSet(t, "products", wire.Map(v.AffectedProducts, func(p wire.AffectedProduct) string { return Slugs(p.Product) + " " + string(p.LinkedBy) }),
			[]string{"apache/tomcat name", "apache/struts cpe"})
	})
}

func TestBrokenRecordInAnArchiveIsSkipped(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		cut := tomcat("CVE-2030-0002").V5()[:300]
		if got := s.Import(Zip(map[string][]byte{"1.json": tomcat("CVE-2030-0001").V5(), "2.json": cut, "3.json": nil})); got != (catalog.Counts{Records: 3, Created: 1, Skipped: 2}) {
			t.Errorf("counts = %+v", got)
		}
		if _, err := s.Feeds.Import(t.Context(), []string{File(t, "alone.json", cut)}, false); err == nil || !strings.Contains(err.Error(), "cut off") {
			t.Errorf("a cut-off record of its own: %v", err)
		}
	})
}

func TestArchiveThenTheLog(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c, host := s.Project("pro"), NewHost(t)
		c.Subscribe("apache/tomcat")
		host.PutCVEList(Day(-1), tomcat("CVE-2030-0001"))
		Must(t, s.Sync("cvelist", host.URL))
		c.CVE("CVE-2030-0001")
		c.WantAlerts()

		fresh, lagging := tomcat("CVE-2030-10002"), New("CVE-2030-0003")
		updated := lagging.Names("Apache", "Tomcat").At(Day(0))
		host.Put(logPath, DeltaLog(LogEntry(Day(0), fresh, updated), LogEntry(Day(-1).Add(-time.Minute), tomcat("CVE-2030-0004"))))
		host.Put(fresh.V5Path(), fresh.V5())
		host.Put(lagging.V5Path(), lagging.V5())
		host.Requests()
		Must(t, s.Sync("cvelist", host.URL))
		SameSet(t, "requests", host.Requests(), []string{logPath, "/cves/2030/10xxx/CVE-2030-10002.json", "/cves/2030/0xxx/CVE-2030-0003.json"})
		c.WantAlerts("CVE-2030-10002 apache/tomcat")

		// A cache served an old copy, so it is asked for again.
		host.Put(updated.V5Path(), updated.V5())
		Must(t, s.Sync("cvelist", host.URL))
		c.WantAlerts("CVE-2030-10002 apache/tomcat", "CVE-2030-0003 apache/tomcat")
		host.Requests()
		Must(t, s.Sync("cvelist", host.URL))
		SameSet(t, "requests when nothing is new", host.Requests(), []string{logPath})
	})
}

func TestOneMissingRecordHoldsUpNoOther(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c, host := s.Project("pro"), NewHost(t)
		c.Subscribe("apache/tomcat")
		host.PutCVEList(Day(-1), New("CVE-2030-0001"))
		Must(t, s.Sync("cvelist", host.URL))
		there, missing := tomcat("CVE-2030-0002"), tomcat("CVE-2030-0003")
		host.Put(logPath, DeltaLog(LogEntry(Day(0), missing, there), LogEntry(Day(-2))))
		host.Put(there.V5Path(), there.V5())
		if err := s.Sync("cvelist", host.URL); err == nil || !strings.Contains(err.Error(), missing.ID) {
			t.Errorf("Sync = %v", err)
		}
		health, err := s.Feeds.Health(t.Context())
		Must(t, err)
		if h := health[slices.IndexFunc(health, func(h feed.Health) bool { return h.Name == "cvelist" })]; h.LastError == "" || !h.LastSuccess.Equal(h.LastAttempt) {
			t.Errorf("health = %+v, want a success that names the record", h)
		}
		c.WantAlerts("CVE-2030-0002 apache/tomcat")
		host.Put(missing.V5Path(), missing.V5())
		Must(t, s.Sync("cvelist", host.URL))
		c.WantAlerts("CVE-2030-0002 apache/tomcat", "CVE-2030-0003 apache/tomcat")
	})
}

func TestAMonthOfDowntimeIsCaughtUpFromTheArchive(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c, host := s.Project("pro"), NewHost(t)
		c.Subscribe("apache/tomcat")
		old := tomcat("CVE-2030-0001").On(Day(-60))
		host.PutCVEList(Day(-35), old)
		Must(t, s.Sync("cvelist", host.URL))
		host.PutCVEList(Day(0), old, tomcat("CVE-2030-0002").On(Day(-33)))
		Must(t, s.Sync("cvelist", host.URL))
		c.WantAlerts("CVE-2030-0002 apache/tomcat")
	})
}
