package api_test

import (
	"encoding/xml"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"vulnfeed/internal/api"
	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/testenv"
	"vulnfeed/internal/wire"
)

// stock loads five CVEs, the newest last.
func stock(s *Server) *Client {
	s.Load(
		New("CVE-2030-0001").On(Day(-50)).CPE("apache:log4j", `"versionStartIncluding":"2.0"`, `"versionEndExcluding":"2.15.0"`).Scored(10).Saying("Remote code execution <script>."),
		New("CVE-2030-0002").On(Day(-40)).CPE("apache:log4j", `"versionEndExcluding":"2.0"`).CPE("acme:tomcat").Scored(5).Saying("Code runs, unlike in CVE-2030-0001."),
		New("CVE-2030-0003").On(Day(-30)).Names("Apache", "Log4j").Saying("Execution of remote code."),
		New("CVE-2030-0004").On(Day(-20)).CPE("apache:tomcat").Scored(7.5),
		New("CVE-2030-0005").On(Day(-10)).Rejected(),
	)
	s.Import(ExploitDB(Day(-1), "CVE-2030-0001", "CVE-2030-0001", "CVE-2030-0004", "CVE-2030-0009"))
	s.Import(EPSS(Day(-2), "CVE-2030-0001,0.1,0.5", "CVE-2030-0002,0.2,0.6"))
	s.Import(EPSS(Day(-1), "CVE-2030-0001,0.9,0.99", "CVE-2030-0002,0.201,0.6"))
	return s.Project("enterprise")
}

func numbers(vulnerabilities []wire.Vulnerability) string {
	return strings.Join(wire.Map(vulnerabilities, func(v wire.Vulnerability) string { return v.ID[12:] }), "")
}

func TestSearchFilters(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c := stock(s)
		c.Subscribe("apache/log4j")
		for path, want := range map[string]string{
			advancedSearch + "?":                                                    "54321",
			advancedSearch + "?q=REMOTE+code":                                       "31",
			advancedSearch + "?q=%22remote+code+exec%22":                            "1",
			advancedSearch + "?q=apache+runs":                                       "2",
			advancedSearch + "?q=%22":                                               "",
			advancedSearch + "?published_before=0001-01-01":                         "",
			advancedSearch + "?format=json":                                         "54321",
			advancedSearch + "?q=%25":                                               "",
			advancedSearch + "?q=cve-2030-0001":                                     "21",
			"/api/vulnerability/quick-search?q=cve-2030-0001":                       "12",
			advancedSearch + "?severity=critical&severity=medium":                   "21",
			advancedSearch + "?cvss_min=5&cvss_max=7.5":                             "42",
			advancedSearch + "?published_after=-45d&published_before=-25d":          "32",
			advancedSearch + "?vendor=apache&product=tomcat":                        "4",
			advancedSearch + "?product=Tomcat":                                      "42",
			advancedSearch + "?vendor=nobody":                                       "",
			advancedSearch + "?order_by=cvss_score":                                 "24135",
			advancedSearch + "?order_by=-severity":                                  "14253",
			advancedSearch + "?order_by=id":                                         "12345",
			"P/vulnerabilities/?":                                                   "321",
			"P/vulns/?severity=unknown":                                             "3",
			"P/vulns/?product=tomcat":                                               "2",
			"/api/vulnerability/list-by-cpe?cpe=cpe:/a:apache:log4j":                "321",
			"/api/vulnerability/list-by-cpe?cpe=cpe:2.3:a:apache:log4j:2.14.1":      "31",
			"/api/vulnerability/list-by-cpe?cpe=cpe:2.3:a:apache:log4j:2.0:rc1:*:*": "32",
			"/api/vulnerability/list-by-cpe?cpe=cpe:2.3:a:nobody:nothing:1":         "",
		} {
			if got := numbers(All[wire.Vulnerability](c, path+"&page_size=2")); got != want {
				t.Errorf("%s gives %q, want %q", path, got, want)
			}
		}
		for _, bad := range []string{"cvss_min=11", "cvss_max=NaN", "published_after=31.1.2026", "order_by=title", "severity=bad", "severity=,", "severty=high", "vendor=a&vendor=b", "q=" + strings.Repeat("a+", 21)} {
			field, _, _ := strings.Cut(bad, "=")
			if p := Call[api.Problem](c, 400, "GET", advancedSearch+"?"+bad, nil); p.Errors[0].Field != field {
				t.Errorf("?%s: %+v", bad, p)
			}
		}
	})
}

func TestCVEQLRoutes(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c, body := stock(s), `{"query":"vendor:apache and has_epss:true","order_by":"-epss","page_size":1}`
		first := Call[api.List[wire.Vulnerability]](c, 200, "POST", "/api/cveql/search/", body)
		second := Call[api.List[wire.Vulnerability]](c, 200, "POST", *first.Next, body)
		if got := numbers(append(first.Results, second.Results...)); got != "12" || first.Count != 2 || second.Next != nil {
			t.Errorf("the pages hold %s, of %d", got, first.Count)
		}
		checked := Call[api.Validation](c, 200, "POST", "/api/cveql/validate/", `{"query":"id = x or cvss > 7"}`)
		refused := Call[api.Problem](c, 400, "POST", "/api/cveql/search/", `{"query":"id = x or cvss > 7"}`)
		if checked.Valid || checked.Error.Position != 10 || !strings.Contains(refused.Detail, checked.Error.Message) || refused.Errors[0].Field != "query" {
			t.Errorf("validate = %s, search = %+v", Quote(checked), refused)
		}
		for _, f := range Get[api.QuerySchema](c, "/api/cveql/introspect/").Fields {
			value := append(f.Values, map[string]string{"text": "x", "number": "1", "date": "-7d", "boolean": "true"}[string(f.Type)])[0]
			for _, op := range f.Operators {
				query := fmt.Sprintf(map[bool]string{true: "%s %s (%s)", false: "%s %s %s"}[strings.HasSuffix(string(op), "in")], f.Name, op, value)
				if !Call[api.Validation](c, 200, "POST", "/api/cveql/validate/", api.QueryText{Query: query}).Valid {
					t.Errorf("%s is in the schema, and not valid", query)
				}
			}
		}
	})
}

func TestVerdictsFollowTheCatalogue(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c, cpe := stock(s), url.QueryEscape("cpe:2.3:a:apache:log4j:2.14.1:*:*:*:*:*:*:*")
		product, vendor := All[wire.Product](c, "/api/product/list-by-cpe?cpe="+cpe), All[wire.Vendor](c, "/api/vendor/list-by-cpe?cpe="+cpe)
		if len(product) != 1 || Slugs(product[0]) != "apache/log4j" || vendor[0] != product[0].Vendor {
			t.Errorf("product %v, vendor %v", product, vendor)
		}
		c.Subscribe("apache/log4j")
		Call[api.Subscription](c, 200, "PATCH", fmt.Sprint("P/products/", product[0].ID), api.VersionsInUse{Versions: []string{"2.14.1"}})
		verdicts := func() []string {
			return wire.Map(All[api.Match](c, "/api/vulnerability/list-by-cpe?cpe="+cpe), func(m api.Match) string { return m.ID[12:] + m.Verdict + m.Finding.FixedIn })
		}
		record := New("CVE-2030-0006")
		s.Load(record.CPE("apache:log4j", `"versionEndExcluding":"2.14"`))
		SameSet(t, "verdicts", verdicts(), []string{"1affected2.15.0", "3unknown"})
		c.WantAlerts()
		s.Load(record.CPE("apache:log4j", `"versionEndExcluding":"2.16"`).Later())
		SameSet(t, "verdicts after a range widened", verdicts(), []string{"1affected2.15.0", "3unknown", "6affected2.16"})
		if a := All[wire.Alert](c, "P/alerts/"); len(a) != 1 || a[0].Verdict != "affected" || a[0].Finding.Grounds[0].Ranges[0].Text != "< 2.16" {
			t.Errorf("alerts = %s", Quote(a))
		}
	})
}

func TestExploitsAndEPSS(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c := stock(s)
		for query, want := range map[string]string{"page_size=1": "[4:3 1:1 1:2]", "page_size=2": "[4:3 1:1 1:2]", "cve_id=cve-2030-0001": "[1:1 1:2]", "cve_id=CVE-2030-0003": "[]"} {
			if got := wire.Map(All[api.Exploit](c, "/api/exploit-intel/?"+query), func(e api.Exploit) string { return e.CVE[12:] + ":" + filepath.Base(e.URL) }); fmt.Sprint(got) != want {
				t.Errorf("exploits for ?%s: %v, want %s", query, got, want)
			}
		}
		for query, want := range map[string]string{
			"": "[0.9 0.201]", "score_min=0.5": "[0.9]", "score_max=0.5": "[0.201]", "cve_id=CVE-2030-0001": "[0.9 0.1]", "date=" + Day(-2).Format("2006-01-02"): "[0.1 0.2]",
		} {
			if got := wire.Map(All[api.Score](c, "/api/epss/?"+query), func(s api.Score) float64 { return s.Score }); fmt.Sprint(got) != want {
				t.Errorf("scores for ?%s: %v, want %s", query, got, want)
			}
		}
		for _, bad := range []string{"epss/?cve_id=log4shell", "epss/?score_min=50", "epss/?date=x", "exploit-intel/?cve_id=1", "vendor/list-by-cpe?cpe=apache", "vendor/list-by-cpe"} {
			Call[api.Problem](c, 400, "GET", "/api/"+bad, nil)
		}
	})
}

func TestFeeds(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c := stock(s)
		for path, want := range map[string]string{"latest.xml": "4321", "latest.atom": "4321", "severity/high.xml": "41"} {
			var feed struct {
				Items   []string `xml:"channel>item>title"`
				Entries []string `xml:"entry>title"`
			}
			reply := c.Do("GET", "/rssfeed/"+path, nil)
			Must(t, xml.Unmarshal([]byte(reply.Body), &feed))
			if got := strings.Join(wire.Map(append(feed.Items, feed.Entries...), func(title string) string { return title[12:13] }), ""); got != want || strings.Contains(reply.Body, "&lt;script") {
				t.Errorf("%s has %s, want %s:\n%s", path, got, want, reply.Body)
			}
		}
		Call[api.Problem](&Client{T: t, URL: s.URL}, 401, "GET", "/rssfeed/latest.xml", nil)
	})
}

// TestExamplesInTheManual runs each line of the http and cveql blocks.
func TestExamplesInTheManual(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c := stock(s)
		for page, language := range map[string]string{"api.md": "http", "cveql.md": "cveql"} {
			text, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", page))
			Must(t, err)
			blocks := regexp.MustCompile("(?s)```"+language+"\n(.*?)\n```").FindAllSubmatch(text, -1)
			if len(blocks) == 0 {
				t.Errorf("%s has no examples", page)
			}
			for _, block := range blocks {
				for line := range strings.SplitSeq(string(block[1]), "\n") {
					request := append(strings.SplitN(line, " ", 3), "")
					if language == "cveql" {
						request = []string{"POST", "/api/cveql/search/", Quote(api.QueryText{Query: line})}
					}
					if r := c.Do(request[0], request[1], request[2]); r.Status/100 != 2 {
						t.Errorf("%s: %s = %d %s", page, line, r.Status, r.Body)
					}
				}
			}
		}
	})
}
