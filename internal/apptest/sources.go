package apptest

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"time"
)

// Zip makes an archive.
func Zip(files map[string][]byte) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range files {
		w, err := archive.Create(name)
		if err == nil {
			_, err = w.Write(content)
		}
		if err != nil {
			panic(err)
		}
	}
	if err := archive.Close(); err != nil {
		panic(err)
	}
	return out.Bytes()
}

// V5 is the record as the CVE List has it, with the given ADP containers.
func (c CVE) V5(adp ...string) []byte {
	state, metrics := "PUBLISHED", []string{}
	if c.Status == "Rejected" {
		state = "REJECTED"
	}
	for _, s := range c.scores {
		metrics = append(metrics, fmt.Sprintf(`{"cvssV%s":{"vectorString":%q,"baseScore":%v}}`, strings.Replace(s.version, ".", "_", 1), s.vector, s.base))
	}
	return fmt.Appendf(nil, `{"dataType":"CVE_RECORD","dataVersion":"5.1","cveMetadata":{"cveId":%q,"state":%q,"assignerShortName":"example",
		"datePublished":%q,"dateUpdated":%q},"containers":{"cna":{"title":%s,"descriptions":[{"lang":"en-US","value":%s}],
		"affected":[%s],"metrics":[%s],"references":[%s]},"adp":[%s]}}`,
		c.ID, state, c.Published.Format(time.RFC3339), c.Modified.Format(time.RFC3339), Quote(c.Title), Quote(c.Description),
		strings.Join(c.affected, ","), strings.Join(metrics, ","), strings.Join(c.references, ","), strings.Join(adp, ","))
}

// Exploited is an entry of KEV.
type Exploited struct {
	ID, Vendor, Product string
	Ransomware          bool
}

// KEV is the whole list, made at the given time.
func KEV(made time.Time, entries ...Exploited) []byte {
	texts := make([]string, len(entries))
	for i, e := range entries {
		texts[i] = fmt.Sprintf(`{"cveID":%q,"vendorProject":%q,"product":%q,"vulnerabilityName":"An Exploited Flaw","dateAdded":%q,
			"shortDescription":"It is exploited.","requiredAction":"Apply updates.","dueDate":"2031-01-01","knownRansomwareCampaignUse":%q}`,
			e.ID, cmp.Or(e.Vendor, "Filler"), cmp.Or(e.Product, "Item"), Day(-1).Format(time.DateOnly), map[bool]string{true: "Known", false: "Unknown"}[e.Ransomware])
	}
	return fmt.Appendf(nil, `{"catalogVersion":%q,"dateReleased":%q,"count":%d,"vulnerabilities":[%s]}`,
		made.Format("2006.01.02"), made.Format(time.RFC3339), len(entries), strings.Join(texts, ","))
}

// EPSS is a day's file of scores, from rows such as "CVE-2030-0001,0.5,0.9".
func EPSS(day time.Time, rows ...string) []byte {
	return fmt.Appendf(nil, "#model_version:v2026.06.15,score_date:%sT00:00:00+0000\ncve,epss,percentile\n%s\n", day.Format(time.DateOnly), strings.Join(rows, "\n"))
}

// ExploitDB is the index with one exploit, added on the given day, for each CVE.
func ExploitDB(added time.Time, ids ...string) []byte {
	text := []byte("id,file,description,date_published,date_added,type,codes\n")
	for i, id := range ids {
		text = fmt.Appendf(text, "%d,a.py,\"Tool 1.0, \"\"RCE\"\"\",2020-01-02,%s,remote,OSVDB-1;%s\n", i+1, added.Format(time.DateOnly), id)
	}
	return text
}

// Metasploit is the index with one exploit module for each CVE, and a scanner for CVE-2030-9999.
func Metasploit(ids ...string) []byte {
	text := []byte(`{"auxiliary_scanner/x":{"name":"Scanner","fullname":"auxiliary/scanner/x","type":"auxiliary","references":["CVE-2030-9999"]}`)
	for i, id := range ids {
		text = fmt.Appendf(text, `,"exploit_m%d":{"name":"Tool RCE","fullname":"exploit/m%[1]d","type":"exploit","disclosure_date":null,"references":["URL-x",%q]}`, i, id)
	}
	return append(text, '}')
}

// Nuclei is the index with one template for each CVE.
func Nuclei(ids ...string) (text []byte) {
	for _, id := range ids {
		text = fmt.Appendf(text, `{"ID":%q,"Info":{"Name":"Tool check","Severity":"high"},"file_path":"http/cves/%[1]s.yaml"}`+"\n", id)
	}
	return text
}

// CWEs is the catalogue of a day, in which CWE-79 has the given name. With no name it is empty.
func CWEs(day time.Time, name string) []byte {
	return fmt.Appendf(nil, `<?xml version="1.0" encoding="UTF-8"?><Weakness_Catalog Name="CWE" Date=%q xmlns="http://cwe.mitre.org/cwe-7">
		<Weaknesses><Weakness ID="79" Name=%q><Description>Text</Description></Weakness></Weaknesses></Weakness_Catalog>`, day.Format(time.DateOnly), name)
}

// Dictionary is a page of the CPE dictionary, from entries such as "nginx:nginx:1.0|Nginx 1.0|f5:nginx:1.0": a name, its title, and what replaces it.
func Dictionary(entries ...string) []byte {
	texts := make([]string, len(entries))
	for i, e := range entries {
		fields := append(strings.Split(e, "|"), "")
		texts[i] = fmt.Sprintf(`{"cpe":{"cpeName":"cpe:2.3:a:%s:*:*:*:*:*:*:*","titles":[{"title":%q,"lang":"en"}],"deprecated":%t,
			"deprecatedBy":[{"cpeName":"cpe:2.3:a:%s:*:*:*:*:*:*:*"}]}}`, fields[0], fields[1], fields[2] != "", fields[2])
	}
	return fmt.Appendf(nil, `{"resultsPerPage":%d,"format":"NVD_CPE","products":[%s]}`, len(entries), strings.Join(texts, ","))
}

// PutCVEList serves the CVE List with an archive of the midnight before made, which holds the given records.
func (h *Host) PutCVEList(made time.Time, records ...CVE) {
	files := map[string][]byte{"cves/delta.json": []byte(`{"fetchTime":"2020-01-01T00:00:00Z"}`)}
	for _, c := range records {
		files[strings.TrimPrefix(c.V5Path(), "/")] = c.V5()
	}
	release := made.Add(-2 * time.Hour) // the newest releases are late
	h.Put(release.Format("/releases/download/cve_2006-01-02_15")+"00Z/"+release.Format(time.DateOnly)+"_all_CVEs_at_midnight.zip.zip",
		Zip(map[string][]byte{"cves.zip": Zip(files)}))
	h.Put("/cves/deltaLog.json", DeltaLog(LogEntry(made), LogEntry(made.AddDate(0, 0, -15))))
}

// V5Path is where the CVE List keeps the record.
func (c CVE) V5Path() string {
	return "/cves/" + c.ID[4:8] + "/" + c.ID[9:len(c.ID)-3] + "xxx/" + c.ID + ".json"
}

// LogEntry is an entry of the CVE List's delta log.
func LogEntry(at time.Time, changed ...CVE) string {
	items := make([]string, len(changed))
	for i, c := range changed {
		items[i] = fmt.Sprintf(`{"cveId":%q,"dateUpdated":%q}`, c.ID, c.Modified.Format(time.RFC3339))
	}
	return fmt.Sprintf(`{"fetchTime":%q,"numberOfChanges":%d,"new":[],"updated":[%s],"error":[]}`, at.Format(time.RFC3339), len(items), strings.Join(items, ","))
}

// DeltaLog is the log of the given entries, newest first.
func DeltaLog(entries ...string) []byte { return []byte("[" + strings.Join(entries, ",") + "]") }
