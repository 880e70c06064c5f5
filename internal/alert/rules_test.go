package alert_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"vulnfeed/internal/alert"
	"vulnfeed/internal/api"
	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/store"
	"vulnfeed/internal/wire"
)

const (
	id     = "CVE-2030-0001"
	tomcat = id + " apache/tomcat"
	below2 = `"versionEndExcluding":"2.0"`
)

func TestWhatAChangeRaises(t *testing.T) {
	recent, old := New(id), New(id).On(Day(-400))
	linked := recent.CPE("apache:tomcat", below2).Scored(5)
	named := func(c CVE, versions string) CVE { return c.Names("Apache", "Tomcat", `"versions":[`+versions+`]`) }
	for name, tc := range map[string]struct {
		before, after CVE
		alerts        bool
	}{
		"gains a CPE":                      {recent, recent.CPE("apache:tomcat"), true},
		"an old CVE gains a CPE":           {old, old.CPE("apache:tomcat").At(Day(0)), true},
		"gains a name":                     {recent, recent.Names("Apache", "Tomcat"), true},
		"an old CVE gains a name":          {old, old.Names("Apache", "Tomcat").At(Day(0)), false},
		"it gained the name while young":   {old, old.Names("Apache", "Tomcat").At(Day(-390)), true},
		"an old CVE gains its CNA's CPEs":  {old, old.Names("A", "B", `"cpes":["cpe:/a:apache:tomcat"]`).At(Day(0)), false},
		"its CNA adds a CPE to an old CVE": {old.Names("C", "D"), old.Names("A", "B", `"cpes":["cpe:/a:apache:tomcat"]`).At(Day(0)), true},
		"a CPE confirms a known name":      {recent.Names("Apache", "Tomcat"), recent.Names("Apache", "Tomcat").CPE("apache:tomcat"), false},
		"becomes only a platform":          {recent, recent.CPEOn("acme:app", "apache:tomcat"), false},
		"is listed as unaffected":          {recent, recent.Names("Apache", "Tomcat", `"defaultStatus":"unaffected"`), false},
		"severity first appears":           {recent.CPE("apache:tomcat"), recent.CPE("apache:tomcat").Scored(2), true},
		"severity rises":                   {linked, recent.CPE("apache:tomcat", below2).Scored(7), true},
		"the score rises within its band":  {linked, recent.CPE("apache:tomcat", below2).Scored(6.9), false},
		"severity falls":                   {linked, recent.CPE("apache:tomcat", below2).Scored(2), false},
		"versions widen":                   {linked, recent.CPE("apache:tomcat", `"versionEndExcluding":"2.1"`).Scored(5), true},
		"versions narrow":                  {linked, recent.CPE("apache:tomcat", `"versionEndExcluding":"1.9"`).Scored(5), false},
		"the CNA adds a version":           {named(recent, `{"version":"1"}`), named(recent, `{"version":"1"},{"version":"2"}`), true},
		"gains the CNA's first versions":   {linked, named(linked, `{"version":"0","lessThan":"3"}`), false},
		"is re-stamped":                    {linked, linked.At(Day(0)), false},
		"is reworded, with a reference":    {linked, linked.Saying("Other words.").Citing("https://example.org", "Exploit"), false},
		"gains a link while rejected":      {recent, recent.CPE("apache:tomcat").Rejected(), false},
		"its rejection is undone":          {linked.Rejected(), linked, true},
	} {
		t.Run(name, func(t *testing.T) {
			Each(t, func(t *testing.T, s *Server) {
				s.Load(tc.before)
				c := s.Project("pro")
				c.Subscribe("apache/tomcat")
				c.WantAlerts()
				s.Load(tc.after.Later())
				alerts := All[wire.Alert](c, "P/alerts/")
				if tc.alerts != (len(alerts) == 1) || tc.alerts && alerts[0].Reason != alert.UpdatedVulnerability {
					t.Errorf("alerts = %v, want one for an update: %v", wire.Map(alerts, Describe), tc.alerts)
				}
			})
		})
	}
}

func TestOneAlertForEachProjectAndProduct(t *testing.T) {
	Each(t, func(_ *testing.T, s *Server) {
		s.Load()
		both, one, neither := s.Project("pro"), s.Project("free"), s.Project("pro")
		both.Subscribe("apache/tomcat", "apache/struts")
		one.Subscribe("apache/tomcat")
		neither.Subscribe("apache/maven")
		record := New(id).CPE("apache:tomcat").CPE("cpe:2.3:o:apache:tomcat:9:*:*:*:*:*:*:*").CPE("apache:struts")
		s.Load(record, record.Scored(9).Later())
		s.Load(record.Scored(10).Later().Later())
		both.WantAlerts(tomcat, id+" apache/struts")
		one.WantAlerts(tomcat)
		neither.WantAlerts()
	})
}

func TestAlertsAreWithdrawnRestoredAndKept(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		s.Load()
		c := s.Project("pro")
		ids, hook := c.Subscribe("apache/tomcat"), c.Receive(nil)
		linked := New(id).CPE("apache:tomcat")
		for i, step := range []struct {
			record CVE
			want   string
		}{
			{linked, tomcat},
			{New(id).CPE("apache:struts"), tomcat + " withdrawn"},
			{linked, tomcat},
			{linked.Rejected(), tomcat + " withdrawn"},
			{linked, tomcat},
		} {
			s.Load(step.record.At(Day(-1).Add(time.Duration(i) * time.Hour)))
			c.WantAlerts(step.want)
		}
		Call[api.Unsubscribed](c, 200, "DELETE", "P/products/", api.ProductIDs{IDs: ids})
		s.Load(New("CVE-2030-0002").CPE("apache:tomcat"))
		c.WantAlerts(tomcat)
		if s.Settled(); len(hook.Posts()) != 1 {
			t.Errorf("%d posts, want 1", len(hook.Posts()))
		}
	})
}

func TestBaselineAlertsOnlyForWhatWasPublishedAfterSubscribing(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c := s.Project("pro")
		c.Subscribe("apache/tomcat")
		pair := func(n int) []byte {
			return Page(time.Time{}, New(fmt.Sprintf("CVE-2030-%d001", n)).CPE("apache:tomcat"), New(fmt.Sprintf("CVE-2030-%d002", n)).On(Day(0.1)).CPE("apache:tomcat"))
		}
		s.Import(pair(1))
		_, err := s.Feeds.Import(t.Context(), []string{File(t, "forced.json", pair(2))}, true)
		Must(t, err)
		s.Import(pair(3))
		c.WantAlerts("CVE-2030-1002 apache/tomcat", "CVE-2030-2002 apache/tomcat", "CVE-2030-3001 apache/tomcat", "CVE-2030-3002 apache/tomcat")
	})
}

func TestOlderCopyNeverWins(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c, record := s.Project("pro"), New(id)
		for i, step := range []struct {
			file   time.Time
			record CVE
			want   string
		}{
			{Day(-0.9), record.Saying("first"), "first"},
			{Day(-0.1), record.Saying("older date").At(Day(-3)), "first"},
			{Day(-1.0), record.Saying("same date, older file"), "first"},
			{Day(-0.8), record.Saying("same date, newer file"), "same date, newer file"},
			{Day(-0.2), record.Saying("same date, newer file"), "same date, newer file"},
			{Day(-0.5), record.Saying("older than the moved mark"), "same date, newer file"},
			{Day(-1.5), record.Saying("newer date").Later(), "newer date"},
		} {
			s.Import(Page(step.file, step.record))
			if got := c.CVE(id).Description; got != step.want {
				t.Errorf("after step %d the description is %q, want %q", i, got, step.want)
			}
		}
	})
}

func TestRecordAndAlertAreOneTransaction(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		s.Load()
		c := s.Project("pro")
		c.Subscribe("apache/tomcat")
		broken := true
		feeds := *s.Feeds
		feeds.Catalog = catalog.New(s.DB, alert.Raiser(func(context.Context, *store.Tx, []alert.Notice) error {
			if broken {
				return errors.New("the queue is broken")
			}
			return nil
		}))
		paths := []string{File(t, "feed.json", Page(time.Time{}, New(id).CPE("apache:tomcat").CPE("new:product")))}
		if _, err := feeds.Import(t.Context(), paths, false); err == nil || c.Do("GET", "/api/vulnerability/"+id, nil).Status != 404 {
			t.Errorf("Import = %v, and the record must be undone with it", err)
		}
		c.WantAlerts()
		broken = false
		_, err := feeds.Import(t.Context(), paths, false)
		Must(t, err)
		if c.WantAlerts(tomcat); len(c.CVE(id).AffectedProducts) != 2 {
			t.Errorf("products = %v, want both", c.CVE(id).AffectedProducts)
		}
	})
}
