package alert_test

import (
	"fmt"
	"net/url"
	"testing"

	"vulnfeed/internal/api"
	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/link"
	"vulnfeed/internal/wire"
)

// known is an old record, which is in the catalogue before anybody subscribes.
func known(n int) CVE { return New(fmt.Sprintf("CVE-2020-%04d", n)).On(Day(-900)) }

func search(c *Client, text string) []string {
	found := Get[api.List[api.FoundProduct]](c, "P/products/search/?q="+url.QueryEscape(text)).Results
	return wire.Map(found, func(p api.FoundProduct) string { return Slugs(p.Product) })
}

func subscriber(s *Server, products ...string) *Client {
	c := s.Project("pro")
	c.Subscribe(products...)
	return c
}

// linkingCases holds the cases of cases/linking.md, by their numbers, and more of their kind.
var linkingCases = map[string]func(t *testing.T, s *Server){
	"1 a learned name alerts on the first day, and its CPE does not again": func(t *testing.T, s *Server) {
		s.Load(known(1).Names("Microsoft", "Windows 11 Version 24H2").Names("Microsoft", "Windows 11 Version 23H2").
			CPE("microsoft:windows_11_24h2").CPE("microsoft:windows_11_23h2"))
		c, other := subscriber(s, "microsoft/windows_11_24h2"), subscriber(s, "microsoft/windows_11_23h2")
		record := New(id).On(Day(-8)).Names("Microsoft", "Windows 11 Version 24H2")
		for _, r := range []CVE{record, record.CPE("microsoft:windows_11_24h2").Scored(8).At(Day(-1))} {
			s.Load(r)
			c.WantAlerts(id + " microsoft/windows_11_24h2")
			other.WantAlerts()
		}
	},
	"2 the vendor is inside a list of products": func(t *testing.T, s *Server) {
		s.Load(known(1).CPE("vmware:esxi"))
		c := subscriber(s, "vmware/esxi", "VMware/Workstation Pro")
		s.Load(New(id).Names("n/a", "VMware ESXi, VMware Workstation Pro"), New("CVE-2030-0002").Names("n/a", "n/a"))
		c.WantAlerts(id+" vmware/esxi", id+" vmware/workstation_pro")
		var named int
		Must(t, s.DB.One(t.Context(), "SELECT count(*) FROM products p JOIN vendors v ON v.id = p.vendor_id WHERE 'n/a' IN (p.slug, v.slug)").Scan(&named))
		if named > 0 {
			t.Error("something is named n/a")
		}
	},
	"3 a product that is listed twice alerts once": func(_ *testing.T, s *Server) {
		s.Load(known(1).Names("Linux", "Linux").CPE("linux:linux_kernel"))
		c := subscriber(s, "linux/linux_kernel")
		s.Load(New(id).Names("Linux", "Linux", `"defaultStatus":"unaffected","versions":[{"version":"1da177e4c3f4","lessThan":"f342de4e2f33","versionType":"git"}]`).
			Names("Linux", "Linux", `"defaultStatus":"affected","versions":[{"version":"6.8","lessThanOrEqual":"*","status":"unaffected"}]`))
		c.WantAlerts(id + " linux/linux_kernel")
	},
	"4 the same name under another vendor is another product": func(_ *testing.T, s *Server) {
		s.Load(known(1).CPE("acme:gateway").CPE("acme:frobnicator_deluxe"))
		c := subscriber(s, "acme/gateway", "acme/frobnicator_deluxe")
		s.Load(New(id).Names("Globex", "Gateway").Names("Globex", "Frobnicator Deluxe"), New("CVE-2030-0002").Saying("Globex Frobnicator Deluxe 2.1 leaks."))
		c.WantAlerts()
	},
	"5 a deprecated name and its replacement are one": func(t *testing.T, s *Server) {
		s.Load(known(1).CPE("nginx:nginx"), known(2).CPE("f5:nginx"))
		old, current, both := subscriber(s, "nginx/nginx"), subscriber(s, "f5/nginx"), subscriber(s, "nginx/nginx", "f5/nginx")
		s.Import(Dictionary("nginx:nginx:1.0|Nginx 1.0|f5:nginx:1.0", "f5:nginx:1.0|F5 NGINX 1.0"))
		s.Load(New(id).CPE("f5:nginx"), known(1).CPE("f5:nginx").Later())
		old.WantAlerts(id + " nginx/nginx")
		current.WantAlerts(id + " f5/nginx")
		both.WantAlerts(id + " f5/nginx")
		if found := Get[api.List[api.FoundProduct]](old, "P/products/search/?q=nginx").Results; len(found) != 1 || found[0].Name != "NGINX" || !found[0].IsSubscribed || found[0].CVECount != 3 {
			t.Errorf("search finds %s", Quote(found))
		}
	},
	"6 a product with no CVE yet": func(_ *testing.T, s *Server) {
		s.Load()
		c := subscriber(s, "Initech/TPS Portal")
		s.Load(New(id).Names("Initech, Inc.", "TPS portal"), New("CVE-2030-0002").CPE("initech:tps-portal"))
		c.WantAlerts(id+" initech/tps_portal", "CVE-2030-0002 initech/tps_portal")
	},
	"7 escaped characters": func(t *testing.T, s *Server) {
		products := map[string]string{`purestorage:purity\/\/fa`: "purity//fa", `perl:data\:\:dumper`: "data::dumper", `don_ho:notepad\+\+`: "notepad++", `don_ho:notepad`: "notepad"}
		record := known(1)
		for name := range products {
			record = record.CPE(name)
		}
		s.Load(record)
		c := subscriber(s, "purestorage/purity//fa", "don_ho/notepad")
		for _, slug := range products {
			if first := Get[api.List[api.FoundProduct]](c, "P/products/search/?q="+url.QueryEscape(slug)).Results[0]; first.Slug != slug || first.CVECount != 1 {
				t.Errorf("a search for %s finds %s", slug, Quote(first))
			}
		}
		s.Load(New(id).CPE(`cpe:2.3:a:purestorage:purity\/\/fa:6.1.0:*:*:*:*:*:*:*`).Names("Don Ho", "Notepad++"))
		c.WantAlerts(id + " purestorage/purity//fa")
	},
	"8 the part is no part of a product": func(t *testing.T, s *Server) {
		s.Load()
		c := subscriber(s, "fortinet/fortios")
		s.Load(New(id).CPE("cpe:2.3:o:fortinet:fortios:7:*:*:*:*:*:*:*"), New("CVE-2030-0002").CPE("cpe:2.3:a:fortinet:fortios:7:*:*:*:*:*:*:*"))
		c.WantAlerts(id+" fortinet/fortios", "CVE-2030-0002 fortinet/fortios")
		SameSet(t, "products", search(c, "fortios"), []string{"fortinet/fortios"})
	},
	"9 a platform is not affected": func(_ *testing.T, s *Server) {
		s.Load()
		c := subscriber(s, "microsoft/windows")
		s.Load(New(id).CPEOn("acme:app", "microsoft:windows").Saying("Acme App 1.0 on Microsoft Windows leaks."))
		c.WantAlerts()
	},
	"10 KEV comes before the record": func(t *testing.T, s *Server) {
		s.Load(known(1).CPE("ivanti:connect_secure"))
		s.Import(KEV(Day(-3), Exploited{ID: "CVE-2020-0001"}))
		c := subscriber(s, "ivanti/connect_secure")
		s.Import(KEV(Day(-1), Exploited{ID: "CVE-2020-0001"}, Exploited{ID: id, Vendor: "Ivanti", Product: "Connect Secure"}))
		c.WantAlerts(id + " ivanti/connect_secure")
		s.Load(New(id).On(Day(0)).Names("Ivanti", "ICS").Saying("The record's own words.").Scored(9))
		c.WantAlerts(id + " ivanti/connect_secure")
		if a := All[wire.Alert](c, "P/alerts/")[0]; a.Evidence.Author != "kev" || a.Vulnerability.Description != "The record's own words." || len(a.Vulnerability.KEV) != 1 {
			t.Errorf("alert = %s", Quote(a))
		}
	},
	"11 a rejection withdraws": func(_ *testing.T, s *Server) {
		s.Load()
		c, record := subscriber(s, "apache/tomcat"), New(id).Names("Apache", "Tomcat")
		s.Load(record)
		s.Import(record.Rejected().Later().V5())
		s.Load(record.Scored(9).At(Day(0)))
		c.WantAlerts(tomcat + " withdrawn")
	},
	"12 a score of 4.0 alone, and none": func(t *testing.T, s *Server) {
		s.Load()
		c := subscriber(s, "apache/tomcat")
		s.Load(New(id).Names("Apache", "Tomcat").ScoredBy("cna@example.org", "4.0", "CVSS:4.0/AV:N", 8.7), New("CVE-2030-0002").Names("Apache", "Tomcat"))
		c.WantAlerts(tomcat, "CVE-2030-0002 apache/tomcat")
		if scored, bare := c.CVE(id), c.CVE("CVE-2030-0002"); *scored.CVSSScore != 8.7 || scored.Severity != "high" || *scored.CVSSVersion != "4.0" || bare.Severity != "unknown" || bare.CVSSScore != nil {
			t.Errorf("%s\n%s", Quote(scored), Quote(bare))
		}
	},
	"13 a plugin is not its host": func(_ *testing.T, s *Server) {
		s.Load(known(1).CPE("wordpress:wordpress"))
		c := subscriber(s, "wordpress/wordpress")
		s.Load(New(id).Names("n/a", "n/a").Saying("The Foo plugin for WordPress is vulnerable to Stored Cross-Site Scripting."),
			New("CVE-2030-0002").Names("n/a", "n/a").Saying("WordPress before 6.9.1 is vulnerable to SQL injection."))
		c.WantAlerts("CVE-2030-0002 wordpress/wordpress")
	},
	"14 a product that is listed as safe": func(_ *testing.T, s *Server) {
		s.Load(known(1).CPE("redhat:enterprise_linux"))
		c := subscriber(s, "redhat/enterprise_linux")
		s.Load(New(id).Names("Red Hat", "Red Hat Enterprise Linux 9", `"defaultStatus":"unaffected","cpes":["cpe:/o:redhat:enterprise_linux:9"]`).
			Saying("Red Hat Enterprise Linux 9 was checked."))
		c.WantAlerts()
	},
	"15 a link is dropped and comes back": func(_ *testing.T, s *Server) {
		s.Load()
		c, record := subscriber(s, "apache/tomcat"), New(id)
		s.Load(record.CPE("apache:tomcat"))
		s.Load(record.CPE("apache:struts").Later())
		c.WantAlerts(tomcat + " withdrawn")
		s.Load(record.CPE("apache:tomcat").Later().Later())
		c.WantAlerts(tomcat)
	},
	"a name becomes one with the CPE that it turns out to be": func(t *testing.T, s *Server) {
		s.Load(known(1).Names("Initech", "TPS Portal"))
		byName, both := subscriber(s, "Initech/TPS Portal"), subscriber(s, "Initech/TPS Portal", "initrode/reports")
		record := New(id).Names("Initech", "TPS Portal")
		s.Load(record)
		s.Load(record.CPE("initrode:reports").Later())
		s.Load(New("CVE-2030-0002").CPE("initrode:reports"))
		byName.WantAlerts(id+" initech/tps_portal", "CVE-2030-0002 initech/tps_portal")
		both.WantAlerts(id+" initech/tps_portal", "CVE-2030-0002 initrode/reports")
		SameSet(t, "products", search(both, "tps portal"), []string{"initrode/reports"})
	},
	"a name for many products links to all and joins none": func(_ *testing.T, s *Server) {
		s.Load(known(1).Names("Acme", "Routers").CPE("acme:r1").CPE("acme:r2"))
		one, broad, both := subscriber(s, "acme/r1"), subscriber(s, "Acme/Routers"), subscriber(s, "Acme/Routers", "acme/r2")
		s.Load(New(id).Names("Acme", "Routers"), New("CVE-2030-0002").CPE("acme:r2"))
		one.WantAlerts(id + " acme/r1")
		broad.WantAlerts(id + " acme/routers")
		both.WantAlerts(id+" acme/r2", "CVE-2030-0002 acme/r2")
	},
	"an alias that is learned later alerts only for recent CVEs": func(t *testing.T, s *Server) {
		s.Load(known(1).CPE("initrode:reports"))
		c := subscriber(s, "initrode/reports")
		s.Load(New(id).On(Day(-29)).Names("Initech", "TPS Portal"), New("CVE-2030-0002").On(Day(-31)).Names("Initech", "TPS Portal"))
		c.WantAlerts()
		s.Load(known(1).CPE("initrode:reports").Names("Initech", "TPS Portal").Later())
		c.WantAlerts(id + " initrode/reports")
		if p := c.CVE("CVE-2030-0002").AffectedProducts; len(p) != 2 || p[1].Slug != "reports" || p[1].LinkedBy != link.ByAlias {
			t.Errorf("the older CVE has %s", Quote(p))
		}
	},
	"a forbidden alias is undone, and an added one links": func(t *testing.T, s *Server) {
		s.Load(known(1).Names("Initech", "TPS Portal").CPE("initrode:reports"), known(2).CPE("initrode:memos"))
		c := subscriber(s, "initrode/reports", "initrode/memos")
		s.Load(New(id).Names("Initech", "TPS Portal"))
		rule := func(target string, ruling link.Ruling) {
			Must(t, s.Catalog.RuleOnAlias(t.Context(), "Initech", "TPS Portal", target, ruling))
			_, err := s.Catalog.Relink(t.Context(), 100, false)
			Must(t, err)
		}
		rule("initrode/reports", link.Forbidden)
		c.WantAlerts(id + " initrode/reports withdrawn")
		SameSet(t, "products", search(c, "tps portal"), []string{"initech/tps_portal"})
		rule("initrode/memos", link.Added)
		c.WantAlerts(id+" initrode/reports withdrawn", id+" initrode/memos")
		aliases, err := s.Catalog.Aliases(t.Context(), "Initech", "TPS Portal")
		if want := "[{initrode/memos true true 0 1 added} {initrode/reports false false 1 1 forbidden}]"; err != nil || fmt.Sprint(aliases) != want {
			t.Errorf("Aliases = %v, %v; want %s", aliases, err, want)
		}
	},
}

func TestLinking(t *testing.T) {
	for name, test := range linkingCases {
		t.Run(name, func(t *testing.T) { Each(t, test) })
	}
}
