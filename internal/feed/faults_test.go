package feed_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"vulnfeed/internal/api"
	"vulnfeed/internal/app"
	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/feed/nvd"
)

const first, second = "CVE-2030-0001", "CVE-2030-0002"

// upstream is how one source is served.
type upstream struct {
	// base is the source's address on the host, and path the file that goes wrong.
	base, path string
	// publish serves the source as of a day. With news, the second CVE is in it too.
	publish func(h *Host, day time.Time, news bool)
	// empty serves it with no entries.
	empty func(h *Host)
	// dated is set if it can go back in time, and alerts if its news raises an alert.
	dated, alerts bool
	// shows is in the second CVE once the news is loaded.
	shows string
}

func oneFile(shows string, dated, alerts bool, empty []byte, content func(day time.Time, ids ...string) []byte) upstream {
	return upstream{"/file", "/file", func(h *Host, day time.Time, news bool) {
		h.Put("/file", content(day, map[bool][]string{false: {first}, true: {first, second}}[news]...))
	}, func(h *Host) { h.Put("/file", empty) }, dated, alerts, shows}
}

func linked(id string) CVE { return New(id).On(Day(-6)).CPE("apache:tomcat").Weak("CWE-79") }

func upstreams() map[string]upstream {
	return map[string]upstream{
		"nvd": {"", "/nvdcve-2.0-modified.meta", func(h *Host, day time.Time, news bool) {
			h.PutEmptyNVD(day)
			h.PutNVD("modified", day, map[bool]fmt.Stringer{false: linked(first), true: linked(second).Scored(9.9).At(day)}[news])
		}, func(h *Host) { h.PutNVD("modified", Day(-1)) }, true, true, "critical"},
		"nvd-api": oneFile("critical", true, true, []byte(`{"totalResults":9,"timestamp":"`+Day(0).Format(time.RFC3339)+`","vulnerabilities":[]}`),
			func(day time.Time, ids ...string) []byte {
				return Page(day, map[int]fmt.Stringer{1: linked(first), 2: linked(second).Scored(9.9).At(day)}[len(ids)])
			}),
		"cvelist": {"", "/cves/deltaLog.json", func(h *Host, day time.Time, news bool) {
			h.PutCVEList(day, linked(first))
			if record := linked(second).Scored(9.9).At(day); news {
				h.Put("/cves/deltaLog.json", DeltaLog(LogEntry(day, record), LogEntry(Day(-20))))
				h.Put(record.V5Path(), record.V5())
			}
		}, func(h *Host) { h.Put("/cves/deltaLog.json", DeltaLog()) }, true, true, "critical"},
		"kev": oneFile("Apply updates", true, true, KEV(Day(0)), func(day time.Time, ids ...string) []byte {
			return KEV(day, []Exploited{{ID: first}, {ID: second}}[:len(ids)]...)
		}),
		"epss": oneFile("0.123", true, false, Gzip(EPSS(Day(0))), func(day time.Time, ids ...string) []byte {
			return Gzip(EPSS(day, []string{first + ",0.5,0.9", second + ",0.123,0.9"}[:len(ids)]...))
		}),
		"exploitdb":  oneFile(`"exploit_available":true`, true, true, ExploitDB(Day(0)), ExploitDB),
		"metasploit": oneFile(`"exploit_available":true`, false, true, Metasploit(), func(_ time.Time, ids ...string) []byte { return Metasploit(ids...) }),
		"nuclei":     oneFile(`"exploit_available":true`, false, true, nil, func(_ time.Time, ids ...string) []byte { return Nuclei(ids...) }),
		"cwe": oneFile("Name 2", true, false, CWEs(Day(0), ""), func(day time.Time, ids ...string) []byte {
			return Zip(map[string][]byte{"cwec_v4.xml": CWEs(day, fmt.Sprint("Name ", len(ids)))})
		}),
		"cpe": oneFile("TomCat", false, false, Dictionary(), func(_ time.Time, ids ...string) []byte {
			return Gzip(Dictionary(map[int]string{1: "apache:tomcat:1|Apache Tomcat 1", 2: "apache:tomcat:1|Apache TomCat 1"}[len(ids)]))
		}),
	}
}

func health(c *Client, name string) api.Source {
	all := All[api.Source](c, "/api/sources/")
	return all[slices.IndexFunc(all, func(s api.Source) bool { return s.Name == name })]
}

// TestEverySourceSurvivesABadServer has each fault show in the source's health, lose nothing and raise nothing.
func TestEverySourceSurvivesABadServer(t *testing.T) {
	for _, source := range app.Sources("") {
		up, covered := upstreams()[source.Name]
		if !covered {
			t.Errorf("the source %s is not tested", source.Name)
			continue
		}
		t.Run(source.Name, func(t *testing.T) {
			Each(t, func(t *testing.T, s *Server) { survive(t, s, source.Name, up) }, func(a *app.App, _ *app.ServeConfig) {
				a.Feeds.Find("nvd-api").Sync = nvd.API("", 0).Sync
			})
		})
	}
}

func survive(t *testing.T, s *Server, name string, up upstream) {
	s.Load(linked(first), linked(second))
	c, host := s.Project("pro"), NewHost(t)
	c.Subscribe("apache/tomcat")
	sync := func() error { return s.Sync(name, host.URL+up.base) }
	up.publish(host, Day(-3), false)
	Must(t, sync())
	state := func() string { return Quote(c.CVE(first)) + Quote(c.CVE(second)) + Quote(c.Alerts()) }
	before, healthy := state(), health(c, name)

	type fault struct {
		cause string
		set   func()
	}
	handle := func(handler http.HandlerFunc) func() { return func() { host.Handle(up.path, handler) } }
	faults := []fault{
		{"429", handle(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "90")
			w.WriteHeader(http.StatusTooManyRequests)
		})},
		{"stalled", func() {
			s.Feeds.Client.Stall = 100 * time.Millisecond
			host.Handle(up.path, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		}},
		{"cut off", handle(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", strconv.Itoa(1<<20))
			fmt.Fprint(w, "[")
		})},
		{"no entries|no records|empty", func() { up.empty(host) }},
	}
	if up.dated {
		faults = append(faults, fault{"back in time", func() { up.publish(host, Day(-19), false) }})
	}
	for _, f := range faults {
		up.publish(host, Day(-3), false)
		s.Feeds.Client.Stall = time.Minute
		f.set()
		err, h := sync(), health(c, name)
		if err == nil || h.LastError == nil || !slices.ContainsFunc(strings.Split(f.cause, "|"), func(cause string) bool { return strings.Contains(*h.LastError, cause) }) ||
			!h.LastSuccess.Equal(*healthy.LastSuccess) {
			t.Errorf("%s: Sync = %v, and health = %s", f.cause, err, Quote(h))
		}
		if after := state(); after != before {
			t.Errorf("%s changed the catalogue:\nfrom %s\n  to %s", f.cause, before, after)
		}
	}

	up.publish(host, Day(-0.5), true)
	Must(t, sync())
	if h := health(c, name); h.LastError != nil || h.Stale || !strings.Contains(Quote(c.CVE(second)), up.shows) {
		t.Errorf("after recovering: health = %s, and the CVE = %s", Quote(h), Quote(c.CVE(second)))
	}
	c.WantAlerts(map[bool][]string{true: {second + " apache/tomcat"}}[up.alerts]...)
}

func TestStaleAfterItsOwnTime(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c := s.Project("pro")
		for name, limit := range map[string]time.Duration{"cvelist": time.Hour, "nvd": 6 * time.Hour, "kev": 6 * time.Hour, "epss": 72 * time.Hour, "cwe": 72 * time.Hour} {
			if !health(c, name).Stale {
				t.Errorf("%s has never succeeded, and is not stale", name)
			}
			for _, age := range []time.Duration{limit - 10*time.Minute, limit + time.Minute} {
				_, err := s.DB.Exec(t.Context(), "INSERT INTO sources (name, last_success) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET last_success = $2", name, time.Now().Add(-age))
				if Must(t, err); health(c, name).Stale != (age > limit) {
					t.Errorf("%s after %s: stale is %v", name, age, age <= limit)
				}
			}
		}
	})
}

func TestOneFailingSourceStopsNoOther(t *testing.T) {
	host := NewHost(t)
	host.Handle("/nvdcve-2.0-modified.meta", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	host.PutCVEList(Day(0), New(first))
	Each(t, func(t *testing.T, s *Server) {
		c := s.Project("pro")
		Eventually(t, "the CVE List is loaded while NVD hangs and KEV fails", func() bool {
			return !health(c, "cvelist").Stale && health(c, "kev").LastError != nil
		})
		if h := health(c, "cvelist"); !h.NewestRecord.Equal(c.CVE(first).LastModified) || !h.Enabled {
			t.Errorf("health = %s", Quote(h))
		}
	}, func(a *app.App, _ *app.ServeConfig) {
		Must(t, app.SetSources(a.Feeds.Sources, []string{"nvd=" + host.URL, "kev=" + host.URL + "/gone", "cvelist=" + host.URL}, time.Second))
	})
}
