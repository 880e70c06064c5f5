package nvd_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/feed/nvd"
)

// fakeAPI keeps to NVD's rules, with pages of two records.
type fakeAPI struct {
	mu        sync.Mutex
	key       string
	window    time.Duration
	records   []CVE
	times     []time.Time
	throttled int
	// afterPage runs once, after the next page.
	afterPage func()
}

func (f *fakeAPI) serve(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if r.Header.Get("apiKey") != f.key {
		w.Header().Set("message", "Invalid apiKey.")
		w.WriteHeader(http.StatusNotFound)
		return
	}
	if f.times = append(f.times, time.Now()); f.key == "" && len(f.times) > 5 && time.Since(f.times[len(f.times)-6]) < f.window {
		f.throttled++
		w.WriteHeader(http.StatusForbidden)
		return
	}
	query, found := r.URL.Query(), slices.Clone(f.records)
	if query.Has("lastModStartDate") || query.Has("lastModEndDate") {
		start, startErr := time.Parse("2006-01-02T15:04:05.000", query.Get("lastModStartDate"))
		end, endErr := time.Parse("2006-01-02T15:04:05.000", query.Get("lastModEndDate"))
		if startErr != nil || endErr != nil || end.Sub(start) > 120*24*time.Hour {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		found = slices.DeleteFunc(found, func(c CVE) bool { return c.Modified.Before(start) || c.Modified.After(end) })
	}
	index, _ := strconv.Atoi(query.Get("startIndex"))
	var items []fmt.Stringer
	for _, c := range found[min(index, len(found)):min(index+2, len(found))] {
		items = append(items, c)
	}
	total := func(n int) []byte { return fmt.Appendf(nil, `"totalResults":%d`, n) }
	_, _ = w.Write(bytes.Replace(Page(time.Time{}, items...), total(len(items)), total(len(found)), 1))
	if f.afterPage != nil && len(items) > 0 {
		f.afterPage()
		f.afterPage = nil
	}
}

func startAPI(t *testing.T, s *Server, f *fakeAPI, key string) (sync func() error) {
	t.Helper()
	host, source := NewHost(t), nvd.API(key, f.window)
	host.Handle("/", f.serve)
	source.URL = host.URL + "/"
	return func() error {
		_, err := s.Feeds.Sync(t.Context(), source)
		return err
	}
}

func TestAPIAloneLoadsAllWithinTheRateLimitThenFollows(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c, api := s.Project("pro"), &fakeAPI{window: 300 * time.Millisecond}
		c.Subscribe("apache/tomcat")
		for i := range 15 {
			api.records = append(api.records, tomcat(fmt.Sprint("CVE-2020-", 1000+i)))
		}
		sync := startAPI(t, s, api, "")
		Must(t, sync())
		c.CVE("CVE-2020-1014")
		c.WantAlerts()
		api.mu.Lock()
		api.records = append(api.records, tomcat("CVE-2020-2000").At(Day(0)))
		api.mu.Unlock()
		Must(t, sync())
		if c.WantAlerts("CVE-2020-2000 apache/tomcat"); api.throttled > 0 || len(api.times) != 9 {
			t.Errorf("%d requests, %d of them throttled; want 9 and none", len(api.times), api.throttled)
		}
	})
}

func TestAPICatchesUpOverManyMonthsWhileRecordsChange(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		s.Load(New("CVE-2020-0001").On(Day(-300)))
		c, api := s.Project("pro"), &fakeAPI{key: "the-key"}
		c.Subscribe("apache/tomcat")
		var want []string
		for i, days := range []float64{-290, -289, -288, -287, -150, -3} {
			api.records = append(api.records, tomcat(fmt.Sprint("CVE-2020-", 1000+i)).On(Day(days)))
			want = append(want, fmt.Sprint("CVE-2020-", 1000+i, " apache/tomcat"))
		}
		api.afterPage = func() { api.records[0] = api.records[0].At(Day(-1)) }
		Must(t, startAPI(t, s, api, "the-key")())
		c.WantAlerts(want...)
	})
}

func TestAPINamesABadKeyWithoutShowingIt(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		err := startAPI(t, s, &fakeAPI{key: "the-key"}, "hunter2")()
		if err == nil || !strings.Contains(err.Error(), "--nvd-api-key") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Sync = %v", err)
		}
	})
}
