package cveql

import (
	"errors"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"vulnfeed/internal/vuln"
)

var now = time.Date(2030, 1, 10, 0, 0, 0, 0, time.UTC)

var scored = &Doc{
	Record: &vuln.Record{
		ID: "CVE-2030-0001", Published: time.Date(2030, 1, 5, 12, 0, 0, 0, time.UTC), Modified: now, Status: "Analyzed", Assigners: []string{"cna@example.org"},
		Title: "Über-leak", Description: `A "quoted" flaw in C:\Temp.`, CWEs: []string{"CWE-89", "CWE-20"}, Sources: []vuln.Source{vuln.NVD},
		Scores: []vuln.Score{{Version: "4.0", Base: 8.7, Vector: "CVSS:4.0/AV:N/AC:L/AT:P/PR:L/UI:A/VC:H/VI:L/VA:N/SC:H/SI:L/SA:N"}},
		SSVC:   &vuln.SSVC{Exploitation: "poc", Automatable: "no", TechnicalImpact: "total"}, Exploits: make([]vuln.Exploit, 2),
		KEV: &vuln.KEV{Name: "A Leak", DateAdded: now.AddDate(0, 0, -1), DueDate: now, Ransomware: true},
	},
	Products: []Product{{"http_server", "http server", "apache", "apache"}, {"nginx", "nginx", "f5", "f5 networks"}},
	EPSS:     &EPSS{0.3, 0.9}, CWENames: map[string]string{"CWE-89": "SQL Injection"},
}

var unscoredDoc = &Doc{Record: &vuln.Record{ID: "CVE-2030-0002"}}

func TestMeaning(t *testing.T) {
	for query, want := range map[string]string{ // for the scored CVE, then for the bare one
		`id = cve-2030-0001`: "yn", `ID IN ('x', "CVE-2030-0002")`: "ny", `title ~ "üBER"`: "yn", `description ~ "\"quoted\" flaw in c:\temp"`: "yn",
		`published = 2030-01-05`: "yn", `published after "2030-01-05"`: "yn", `published before 2030-01-05T12:00:00Z`: "nn", `published <= 2030-01-05T13:00:00+01:00`: "yn",
		`published > -5d and published < -107h`: "yn", `published after -4d`: "nn", `last_modified >= -1w and last_modified <= now`: "yn", `status:analyzed`: "yn",
		`cvss_score >= 7`: "yn", `cvss_score < 7`: "nn", `not cvss_score >= 7`: "ny", `cvss_score != 8.7`: "ny", `cvss_score in (1, 8.7, 9)`: "yn", `cvss_score > 8.7`: "nn",
		`severity = "unknown"`: "ny", `severity >= medium`: "yn", `severity < critical`: "yn", `severity not in (high)`: "ny", `cvss_version > 3.1`: "yn", `severity_rank = 3`: "yn",
		`is_remote = TRUE and is_cisa_kev = true and has_epss = true and has_exploit = true and exploit_count = 2`: "yn", `has_exploit = false`: "ny",
		`has_category = sql_injection`: "yn", `has_category != xss`: "yy", `cwes.id = 89 and cwes.id = "cwe-20"`: "yn", `cwes.id != 89`: "ny", `cwes.name ~ injection`: "yn",
		`product = "HTTP Server" and products.name = http_server and vendor:F5`: "yn", `products.vendor !~ apa`: "ny", `vendor not in (apache, x)`: "ny",
		`cisa_kevs.vulnerability_name ~ leak and cisa_kevs.date_added = 2030-01-09 and cisa_kevs.due_date after 2030-01-09`: "yn",
		`cisa_kevs.known_ransomware_campaign_use = Known`:                                                                   "yn", `cisa_kevs.known_ransomware_campaign_use = unknown`: "nn",
		`epss_scores.score > 0.29 and epss_scores.percentile <= .9`: "yn", `source = nvd and source ~ example.org`: "yn",
		`attack_vector = network and attack_complexity = low and attack_requirements = present and privileges_required = low and user_interaction = active`: "yn",
		`confidentiality_impact = high and integrity_impact = low and availability_impact = none and subsequent_confidentiality_impact = high`:              "yn",
		`scope = changed or authentication = none`: "nn", `ssvc.exploitation >= poc and automatable = no and ssvc.technical_impact = total`: "yn",
		`severity:high or severity:unknown and status:x`: "yn", `(severity:high or severity:unknown) and not status:analyzed`: "ny",
		`not severity:high and severity:unknown`: "ny", `NOT NOT title ~ “leak”`: "yn",
	} {
		q, err := Parse(query, now)
		if err != nil {
			t.Errorf("%s: %v", query, err)
			continue
		}
		letter := map[bool]string{true: "y", false: "n"}
		if got := letter[Holds(q, scored)] + letter[Holds(q, unscoredDoc)]; got != want {
			t.Errorf("%s gives %s, want %s", query, got, want)
		}
	}
}

func TestErrorsSayWhereAndWhatToDo(t *testing.T) {
	for _, tc := range []struct {
		query    string
		position int
		want     string
	}{
		{`cvss > 7`, 0, "unknown field `cvss`: did you mean `cvss_score`?"},
		{`title ~ "é" and severty = high`, 16, "did you mean `severity`?"},
		{`log4j`, 0, "description ~"},
		{``, 0, "expected a field"},
		{`severity = awful`, 11, "use one of `unknown`, `none`"},
		{`cvss_score ~ 7`, 11, "use one of `=`"},
		{`cvss_score > NaN`, 13, "not a number"},
		{`published after yesterday`, 16, "-7d"},
		{`has_exploit = 1`, 14, "true or false"},
		{`title ~ "open`, 8, "never closed"},
		{`title ~ two words`, 12, "in quotes"},
		{`(id = a`, 7, "or `)`"},
		{`id = a)`, 6, "no `(`"},
		{`id in a`, 6, "expected `(`"},
		{`id in ()`, 7, "expected a value"},
		{`id in (a b)`, 9, "expected `,`"},
		{`id = a and`, 10, "the end of the query"},
		{`!id = a`, 0, "use `not`"},
		{strings.Repeat("(", 33) + "id = a" + strings.Repeat(")", 33), 32, "32 levels"},
		{strings.Repeat("not ", 33) + "id = a", 128, "32 levels"},
		{"id in (" + strings.Repeat("a,", 1000) + "a)", 2007, "1,000 values"},
		{"id = " + strings.Repeat("a", MaxBytes), MaxBytes, "8 KB"},
	} {
		_, err := Parse(tc.query, now)
		if e, ok := errors.AsType[*Error](err); !ok || e.Position != tc.position || !strings.Contains(e.Message, tc.want) {
			t.Errorf("%.50s: %v; want %q at %d", tc.query, err, tc.want, tc.position)
		}
	}
	for _, query := range append(Examples, strings.Repeat("(", 32)+"id = a"+strings.Repeat(")", 32), "id in ("+strings.Repeat("a,", 999)+"a)") {
		if _, err := Parse(query, now); err != nil {
			t.Errorf("%.50s: %v", query, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, query := range append(Examples, `id not`, `id in (a,`, `title ~ '\`, "id = \xff") {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		q, err := Parse(query, now)
		if e, ok := errors.AsType[*Error](err); err != nil && (!ok || e.Position > utf8.RuneCountInString(query)) {
			t.Errorf("Parse(%q) = %v", query, err)
		} else if err == nil && Holds(q, scored) == Holds(Not{q}, scored) {
			t.Errorf("%q and its negation agree", query)
		}
	})
}
