package apptest

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// CVE is a made-up record. Each method returns a changed copy.
type CVE struct {
	ID                  string
	Published, Modified time.Time
	Status, Assigner    string
	Title, Description  string

	scores         []score
	configurations []string
	affected       []string
	references     []string
	cwes           []string
}

type score struct {
	source, version, vector string
	base                    float64
}

var start = time.Now().UTC()

// Day is a time some days from the start of the tests, on the second.
func Day(days float64) time.Time {
	return start.Add(time.Duration(days * float64(24*time.Hour))).Truncate(time.Second)
}

// New returns a record that was published two days ago.
func New(id string) CVE {
	return CVE{ID: id, Status: "Received", Assigner: "cna@example.org", Description: "A flaw lets an attacker do harm."}.On(Day(-2))
}

// On sets the date of publication.
func (c CVE) On(published time.Time) CVE { c.Published, c.Modified = published, published; return c }

// Later moves the record's own date an hour on.
func (c CVE) Later() CVE { return c.At(c.Modified.Add(time.Hour)) }

// At sets the record's own date.
func (c CVE) At(modified time.Time) CVE { c.Modified = modified; return c }

// Saying sets the description.
func (c CVE) Saying(text string) CVE { c.Description = text; return c }

// Rejected rejects the record.
func (c CVE) Rejected() CVE { c.Status = "Rejected"; return c }

func add[T any](list []T, item T) []T { return append(slices.Clip(list), item) }

// Scored adds NVD's CVSS 3.1 score.
func (c CVE) Scored(base float64) CVE {
	return c.ScoredBy("nvd@nist.gov", "3.1", "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H", base)
}

// ScoredBy adds a score.
func (c CVE) ScoredBy(source, version, vector string, base float64) CVE {
	c.scores = add(c.scores, score{source, version, vector, base})
	return c
}

// Citing adds a reference.
func (c CVE) Citing(url string, tags ...string) CVE {
	c.references = add(c.references, fmt.Sprintf(`{"url":%s,"tags":%s}`, Quote(url), Quote(append([]string{}, tags...))))
	return c
}

// Weak adds a CWE.
func (c CVE) Weak(cwe string) CVE { c.cwes = add(c.cwes, cwe); return c }

func match(name string, vulnerable bool, bounds []string) string {
	if !strings.HasPrefix(name, "cpe:") {
		name = "cpe:2.3:a:" + name + ":*:*:*:*:*:*:*:*"
	}
	return fmt.Sprintf(`{"operator":"OR","cpeMatch":[{"vulnerable":%t,"criteria":%s%s}]}`, vulnerable, Quote(name), members(bounds))
}

func members(texts []string) string { return strings.Join(append([]string{""}, texts...), ",") }

// CPE adds a vulnerable CPE, given whole or as "vendor:product". bounds are JSON members, such as `"versionEndExcluding":"2"`.
func (c CVE) CPE(name string, bounds ...string) CVE {
	c.configurations = add(c.configurations, `{"nodes":[`+match(name, true, bounds)+`]}`)
	return c
}

// CPEOn adds a CPE that is vulnerable on a platform.
func (c CVE) CPEOn(name, platform string, bounds ...string) CVE {
	c.configurations = add(c.configurations, `{"operator":"AND","nodes":[`+match(name, true, bounds)+","+match(platform, false, nil)+`]}`)
	return c
}

// Names adds a product in the CNA's words. more are further JSON members of it.
func (c CVE) Names(vendor, product string, more ...string) CVE {
	c.affected = add(c.affected, fmt.Sprintf(`{"vendor":%s,"product":%s%s}`, Quote(vendor), Quote(product), members(more)))
	return c
}

// Quote writes a value as JSON.
func Quote(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

const nvdTime = "2006-01-02T15:04:05.000"

// String is the record as an item of an NVD feed.
func (c CVE) String() string {
	byKey := map[string][]json.RawMessage{}
	for _, s := range c.scores {
		key := "cvssMetricV" + strings.Replace(strings.Replace(s.version, "2.0", "2", 1), ".", "", 1)
		byKey[key] = append(byKey[key], fmt.Appendf(nil, `{"source":%q,"cvssData":{"vectorString":%q,"baseScore":%v}}`, s.source, s.vector, s.base))
	}
	var weaknesses []string
	for _, cwe := range c.cwes {
		weaknesses = append(weaknesses, fmt.Sprintf(`{"description":[{"lang":"en","value":%q}]}`, cwe))
	}
	return fmt.Sprintf(`{"cve":{"id":%q,"sourceIdentifier":%q,"published":%q,"lastModified":%q,"vulnStatus":%q,
		"descriptions":[{"lang":"es","value":"Un fallo."},{"lang":"en","value":%s}],"metrics":%s,"weaknesses":[%s],
		"affected":[{"source":%[2]q,"affectedData":[%[9]s]}],"configurations":[%s],"references":[%s]}}`,
		c.ID, c.Assigner, c.Published.Format(nvdTime), c.Modified.Format(nvdTime), c.Status, Quote(c.Description), Quote(byKey),
		strings.Join(weaknesses, ","), strings.Join(c.affected, ","), strings.Join(c.configurations, ","), strings.Join(c.references, ","))
}

// Raw is an item of a feed, written out.
type Raw string

func (r Raw) String() string { return string(r) }

// Page is an NVD API page made at the given time, or now if that is zero.
func Page(made time.Time, items ...fmt.Stringer) []byte {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return fmt.Appendf(nil, `{"resultsPerPage":%d,"startIndex":0,"totalResults":%[1]d,"format":"NVD_CVE","version":"2.0","timestamp":%q,"vulnerabilities":[%s]}`,
		len(items), cmp.Or(made, time.Now()).UTC().Format(nvdTime), strings.Join(texts, ",\n"))
}

// Gzip compresses data.
func Gzip(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := w.Write(data); cmp.Or(err, w.Close()) != nil {
		panic(err)
	}
	return out.Bytes()
}

// Meta is the .meta file of a feed.
func Meta(made time.Time, feed []byte) []byte {
	return fmt.Appendf(nil, "lastModifiedDate:%s\r\nsize:%d\r\nsha256:%X\r\n", made.Format(time.RFC3339), len(feed), sha256.Sum256(feed))
}
