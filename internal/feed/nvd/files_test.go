package nvd_test

import (
	"bytes"
	"net/http"
	"strings"
	"testing"
	"time"

	. "vulnfeed/internal/apptest"
)

const (
	modifiedMeta = "/nvdcve-2.0-modified.meta"
	modifiedFile = "/nvdcve-2.0-modified.json.gz"
)

func tomcat(id string) CVE { return New(id).CPE("apache:tomcat") }

func subscriberAndHost(t *testing.T, s *Server, made time.Time) (*Client, *Host) {
	t.Helper()
	c, host := s.Project("pro"), NewHost(t)
	c.Subscribe("apache/tomcat")
	host.PutEmptyNVD(made)
	host.PutNVD("2015", made, tomcat("CVE-2015-0001").On(Day(-4000)))
	host.PutNVD("modified", made, tomcat("CVE-2020-0001").On(made.Add(-time.Hour)))
	return c, host
}

func TestYearsOnceThenTheModifiedFeed(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c, host := subscriberAndHost(t, s, Day(-1))
		Must(t, s.Sync("nvd", host.URL))
		c.CVE("CVE-2015-0001")
		c.WantAlerts()

		host.Requests()
		Must(t, s.Sync("nvd", host.URL))
		SameSet(t, "requests for an unchanged feed", host.Requests(), []string{modifiedMeta})

		host.PutNVD("modified", Day(0), tomcat("CVE-2020-0002"))
		Must(t, s.Sync("nvd", host.URL))
		SameSet(t, "requests for a changed feed", host.Requests(), []string{modifiedMeta, modifiedFile})
		c.WantAlerts("CVE-2020-0002 apache/tomcat")
	})
}

func TestCatchingUpAfterAMonthAlertsOnAllThatWasMissed(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c, host := subscriberAndHost(t, s, Day(-30))
		Must(t, s.Sync("nvd", host.URL))
		host.PutNVD("2020", Day(0), tomcat("CVE-2020-0002").On(Day(-20)))
		host.PutNVD("modified", Day(0), tomcat("CVE-2020-0003"))
		host.Requests()
		Must(t, s.Sync("nvd", host.URL))
		c.WantAlerts("CVE-2020-0002 apache/tomcat", "CVE-2020-0003 apache/tomcat")
		if asked := strings.Join(host.Requests(), " "); strings.Contains(asked, "2015.json") {
			t.Errorf("an unchanged year was fetched again: %s", asked)
		}
	})
}

func TestANewYearIsNoBaseline(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		january := time.Date(time.Now().Year()-1, 1, 20, 0, 0, 0, 0, time.UTC)
		c, host := subscriberAndHost(t, s, january.AddDate(0, 0, -23))
		Must(t, s.Sync("nvd", host.URL))
		host.PutNVD(january.Format("2006"), january, tomcat("CVE-2020-0002").On(january.AddDate(0, 0, -17)))
		host.PutNVD("modified", january, New("CVE-2020-0003"))
		Must(t, s.Sync("nvd", host.URL))
		c.WantAlerts("CVE-2020-0002 apache/tomcat")
	})
}

func TestOneDateInTheFutureDoesNotStopTheFeed(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c, host := subscriberAndHost(t, s, Day(-1))
		Must(t, s.Sync("nvd", host.URL))
		host.PutNVD("modified", Day(5), New("CVE-2020-0003"))
		Must(t, s.Sync("nvd", host.URL))
		host.PutNVD("modified", Day(0), tomcat("CVE-2020-0002"))
		Must(t, s.Sync("nvd", host.URL))
		c.WantAlerts("CVE-2020-0002 apache/tomcat")
	})
}

func TestFirstSyncAfterAnImportAlertsOnlyOnWhatIsNewer(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		s.Load(New("CVE-2020-0009").On(Day(-20)))
		c, host := subscriberAndHost(t, s, Day(-1))
		host.PutNVD("2020", Day(-1), tomcat("CVE-2020-0002").On(Day(-15)))
		Must(t, s.Sync("nvd", host.URL))
		c.WantAlerts("CVE-2020-0001 apache/tomcat", "CVE-2020-0002 apache/tomcat")
	})
}

func TestFailedYearComesLaterWithoutAFlood(t *testing.T) {
	for name, failure := range map[string]http.HandlerFunc{
		"missing": http.NotFound,
		"broken":  func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
	} {
		t.Run(name, func(t *testing.T) {
			Each(t, func(t *testing.T, s *Server) {
				c, host := subscriberAndHost(t, s, Day(-1))
				host.Handle("/nvdcve-2.0-2015.json.gz", failure)
				if err := s.Sync("nvd", host.URL); err == nil || !strings.Contains(err.Error(), "2015") {
					t.Fatalf("Sync = %v", err)
				}
				c.CVE("CVE-2020-0001")
				host.PutNVD("2015", Day(-1), tomcat("CVE-2015-0001").On(Day(-4000)))
				Must(t, s.Sync("nvd", host.URL))
				c.CVE("CVE-2015-0001")
				c.WantAlerts()
			})
		})
	}
}

func TestBadDownloadMovesNoCursor(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c, host := subscriberAndHost(t, s, Day(-1))
		Must(t, s.Sync("nvd", host.URL))
		page := Page(Day(0), tomcat("CVE-2020-0002"))
		host.Put(modifiedMeta, Meta(Day(0), page))
		for cause, content := range map[string][]byte{
			"cut off":        Gzip(page)[:100],
			"wrong checksum": Gzip(bytes.Replace(page, []byte("0002"), []byte("0003"), 1)),
			"HTML page":      []byte("<html>Maintenance</html>"),
			"empty":          nil,
		} {
			host.Put(modifiedFile, content)
			if err := s.Sync("nvd", host.URL); err == nil || !strings.Contains(err.Error(), modifiedFile) || !strings.Contains(err.Error(), cause) {
				t.Errorf("Sync = %v, want the file's name and %q", err, cause)
			}
		}
		c.WantAlerts()
		host.Put(modifiedFile, Gzip(page))
		Must(t, s.Sync("nvd", host.URL))
		c.WantAlerts("CVE-2020-0002 apache/tomcat")
	})
}

func TestFeedTimestampIsNewYorkTime(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		record := New("CVE-2020-0001").On(time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC))
		stamped := func(timestamp, text string) []byte {
			return []byte(`{"timestamp":"` + timestamp + `","vulnerabilities":[` + record.Saying(text).String() + `]}`)
		}
		s.Import(stamped("2020-01-02T10:00:00.1234567", "the feed, at 15:00 UTC"))
		s.Import(stamped("2020-01-02T14:00:00.123", "the API, at 14:00 UTC"))
		if got := s.Project("pro").CVE(record.ID).Description; !strings.Contains(got, "the feed") {
			t.Errorf("%q won", got)
		}
	})
}
