package cveql

import (
	"maps"
	"slices"
	"strings"

	"vulnfeed/internal/vuln"
)

func score(d *Doc) *vuln.Score { return d.Score() }
func kev(d *Doc) *vuln.KEV     { return d.KEV }
func ssvc(d *Doc) *vuln.SSVC   { return d.SSVC }
func epss(d *Doc) *EPSS        { return d.EPSS }

// Fields is the one table that drives the parser's checks, the evaluator, the index and introspection.
var Fields = []*Field{
	{Name: "id", Aliases: []string{"cve_id"}, Type: Text, Description: "The CVE's id.", Prose: func(d *Doc) string { return d.ID }},
	{Name: "title", Type: Text, Description: "The title, or the start of the description if there is none.",
		Prose: func(d *Doc) string { return strings.TrimSuffix(d.Headline(), "…") }},
	{Name: "description", Type: Text, Description: "The description.", Prose: func(d *Doc) string { return d.Description }},
	{Name: "published", Type: Date, Description: "When it was published.", Number: func(d *Doc) float64 { return Instant(d.Published) }},
	{Name: "last_modified", Type: Date, Description: "When a source last changed it.", Number: func(d *Doc) float64 { return Instant(d.Modified) }},
	{Name: "status", Type: Text, Description: "NVD's status, such as Analyzed or Rejected, or Published if NVD has no record.",
		Words: func(d *Doc, add func(string)) { add(d.Status) }},
	{Name: "cvss_score", Type: Number, Description: "The headline CVSS score.", Number: ifSet(score, func(s *vuln.Score) float64 { return s.Base })},
	{Name: "cvss_version", Type: Enum, Choices: []string{"2.0", "3.0", "3.1", "4.0"}, Ranked: true, Description: "The CVSS version of the headline score.",
		Words: wordOf(score, func(s *vuln.Score) string { return s.Version })},
	{Name: "severity", Type: Enum, Choices: []string{unscored, "none", "low", "medium", "high", "critical"}, Ranked: true,
		Description: "The band of the headline score. unknown is not scored yet, and is neither above nor below the others.",
		Words:       func(d *Doc, add func(string)) { add(d.Severity().String()) }},
	SeverityRank,
	{Name: "is_remote", Type: Boolean, Description: "Whether the attack comes over the network.", Number: func(d *Doc) float64 { return truth(d.Remote()) }},
	{Name: "is_cisa_kev", Type: Boolean, Description: "Whether CISA lists it as exploited.", Number: func(d *Doc) float64 { return truth(d.KEV != nil) }},
	{Name: "has_epss", Type: Boolean, Description: "Whether it has an EPSS score.", Number: func(d *Doc) float64 { return truth(d.EPSS != nil) }, FromEPSS: true},
	{Name: "has_exploit", Type: Boolean, Description: "Whether Exploit-DB, Metasploit or nuclei lists it.", Number: func(d *Doc) float64 { return truth(len(d.Exploits) > 0) }},
	{Name: "exploit_count", Type: Number, Description: "How many entries those lists have for it.", Number: func(d *Doc) float64 { return float64(len(d.Exploits)) }},
	{Name: "has_category", Type: Enum, Choices: slices.Sorted(maps.Keys(categories)), Description: "A group of CWEs that one of its own is in.",
		Words: func(d *Doc, add func(string)) {
			for _, id := range d.CWEs {
				for _, category := range categoriesOf[id] {
					add(category)
				}
			}
		}},
	{Name: "products.name", Aliases: []string{"product"}, Type: Text, Description: "The name or the slug of an affected product.",
		OfProduct: func(p *Product) (string, string) { return p.Slug, p.Name }},
	{Name: "products.vendor", Aliases: []string{"vendor"}, Type: Text, Description: "The name or the slug of an affected product's vendor.",
		OfProduct: func(p *Product) (string, string) { return p.VendorSlug, p.VendorName }},
	{Name: "cwes.id", Aliases: []string{"cwe"}, Type: Text, Description: "The id of a weakness, as CWE-79 or 79.",
		Words: func(d *Doc, add func(string)) {
			for _, id := range d.CWEs {
				add(id)
				add(strings.TrimPrefix(id, "CWE-"))
			}
		}},
	{Name: "cwes.name", Type: Text, Description: "The name of a weakness.",
		Words: func(d *Doc, add func(string)) {
			for _, id := range d.CWEs {
				if name := d.CWENames[id]; name != "" {
					add(name)
				}
			}
		}},
	{Name: "cisa_kevs.vulnerability_name", Type: Text, Description: "Its name in KEV.", Words: wordOf(kev, func(k *vuln.KEV) string { return k.Name })},
	{Name: "cisa_kevs.date_added", Type: Date, Description: "The day it entered KEV.", Number: ifSet(kev, func(k *vuln.KEV) float64 { return Instant(k.DateAdded) })},
	{Name: "cisa_kevs.due_date", Type: Date, Description: "The day by which US agencies must act.", Number: ifSet(kev, func(k *vuln.KEV) float64 { return Instant(k.DueDate) })},
	{Name: "cisa_kevs.known_ransomware_campaign_use", Type: Enum, Choices: []string{"known", "unknown"}, Description: "KEV's ransomware flag.",
		Words: func(d *Doc, add func(string)) {
			if d.KEV != nil {
				add(d.RansomwareUse())
			}
		}},
	{Name: "epss_scores.score", Aliases: []string{"epss"}, Type: Number, Description: "The current EPSS score, from 0 to 1.",
		Number: ifSet(epss, func(e *EPSS) float64 { return e.Score }), FromEPSS: true},
	{Name: "epss_scores.percentile", Type: Number, Description: "The current EPSS percentile, from 0 to 1.",
		Number: ifSet(epss, func(e *EPSS) float64 { return e.Percentile }), FromEPSS: true},
	{Name: "source", Aliases: []string{"source_identifier"}, Type: Text, Description: "The CNA, or a source that has the CVE, such as cvelist or kev.",
		Words: func(d *Doc, add func(string)) {
			for _, assigner := range d.Assigners {
				add(assigner)
			}
			for _, source := range d.Sources {
				add(string(source))
			}
		}},
	metric("attack_vector", "N:network A:adjacent L:local P:physical", "AV"),
	metric("attack_complexity", "L:low M:medium H:high", "AC"),
	metric("attack_requirements", "N:none P:present", "AT"),
	metric("privileges_required", "N:none L:low H:high", "PR"),
	metric("authentication", "N:none S:single M:multiple", "Au"),
	metric("user_interaction", "N:none R:required P:passive A:active", "UI"),
	metric("scope", "U:unchanged C:changed", "S"),
	metric("confidentiality_impact", impacts, "C", "VC"),
	metric("integrity_impact", impacts, "I", "VI"),
	metric("availability_impact", impacts, "A", "VA"),
	metric("subsequent_confidentiality_impact", "N:none L:low H:high", "SC"),
	metric("subsequent_integrity_impact", "N:none L:low H:high", "SI"),
	metric("subsequent_availability_impact", "N:none L:low H:high", "SA"),
	{Name: "ssvc.exploitation", Aliases: []string{"exploitation"}, Type: Enum, Choices: []string{"none", "poc", "active"}, Ranked: true,
		Description: "CISA's word on exploitation.", Words: wordOf(ssvc, func(s *vuln.SSVC) string { return s.Exploitation })},
	{Name: "ssvc.automatable", Aliases: []string{"automatable"}, Type: Enum, Choices: []string{"no", "yes"},
		Description: "CISA's word on whether an attack can be automated.", Words: wordOf(ssvc, func(s *vuln.SSVC) string { return s.Automatable })},
	{Name: "ssvc.technical_impact", Aliases: []string{"technical_impact"}, Type: Enum, Choices: []string{"partial", "total"},
		Description: "CISA's word on the control that an attacker gains.", Words: wordOf(ssvc, func(s *vuln.SSVC) string { return s.TechnicalImpact })},
}

// SeverityRank is the field by which CVEs are ordered by severity. Scores do not order them so: CVSS 2.0 calls 10 high.
var SeverityRank = &Field{Name: "severity_rank", Type: Number, Description: "The severity as a number, from 0 for none to 4 for critical.",
	Number: ifSet(score, func(s *vuln.Score) float64 { return float64(s.Severity() - vuln.SeverityNone) })}

const (
	unscored = "unknown"
	impacts  = "N:none L:low H:high P:partial C:complete"
)

// metric is a field for a metric of the headline score's vector, which may go by several keys.
func metric(name, letters string, keys ...string) *Field {
	f := &Field{Name: name, Aliases: []string{"cvss." + name}, Type: Enum, Description: "The headline score's " + strings.Join(keys, " or ") + " metric."}
	words := map[string]string{}
	for pair := range strings.FieldsSeq(letters) {
		letter, word, _ := strings.Cut(pair, ":")
		words[letter], f.Choices = word, append(f.Choices, word)
	}
	f.Words = func(d *Doc, add func(string)) {
		for _, key := range keys {
			if s := d.Score(); s != nil {
				if word := words[s.Metric(key)]; word != "" {
					add(word)
				}
			}
		}
	}
	return f
}

// categories lists the CWEs of each group.
var categories = map[string]string{
	"sql_injection":          "89 564",
	"xss":                    "79 80 81 83 84 85 86 87",
	"buffer_overflow":        "119 120 121 122 124 125 126 127 131 787 788 805",
	"memory_corruption":      "119 120 121 122 123 124 415 416 787 822 823 824 825 843",
	"use_after_free":         "416",
	"integer_overflow":       "190 191 680",
	"command_injection":      "77 78 88",
	"code_injection":         "94 95 96 917 1336",
	"path_traversal":         "22 23 24 26 27 29 35 36",
	"file_inclusion":         "98 829",
	"file_upload":            "434",
	"csrf":                   "352",
	"ssrf":                   "918",
	"xxe":                    "611 776",
	"open_redirect":          "601",
	"deserialization":        "502",
	"authentication_bypass":  "287 288 290 294 302 305 306",
	"authorization":          "284 285 639 862 863",
	"privilege_escalation":   "250 266 269",
	"hardcoded_credentials":  "259 321 798",
	"information_disclosure": "200 201 203 209 497 532",
	"denial_of_service":      "400 401 476 617 674 770 835 1333",
	"race_condition":         "362 366 367",
	"input_validation":       "20",
}

var categoriesOf = func() map[string][]string {
	byCWE := map[string][]string{}
	for category, numbers := range categories {
		for number := range strings.FieldsSeq(numbers) {
			byCWE["CWE-"+number] = append(byCWE["CWE-"+number], category)
		}
	}
	return byCWE
}()
