package index_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/cveql"
	"vulnfeed/internal/index"
	"vulnfeed/internal/store"
	"vulnfeed/internal/testenv"
	"vulnfeed/internal/wire"
)

func TestMain(m *testing.M) { testenv.SeededMain(m, 4) }

const cves = 150

var (
	words   = []string{"Buffer", "overflow", "über", "SQL", "in", "leak", "the-kernel"}
	vectors = []string{"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H", "CVSS:3.1/AV:L/AC:H/PR:L/UI:R/S:C/C:L/I:N/A:N"}
	// values holds what queries compare each type of field with.
	values = map[cveql.Type][]string{
		cveql.Text:    {"buffer overflow", "ÜB", "e", "acme", "r1", "tomcat", "CVE-2030-1007", "-10", "79", "script", "received", "nvd", "an exploited flaw", ""},
		cveql.Number:  {"0", "0.5", "1", "5", "9"},
		cveql.Date:    {"-3d", "-20d", Day(-10).Format(time.DateOnly), Day(-1).Format(time.DateOnly)},
		cveql.Boolean: {"true", "false"},
	}
)

func pick[T any](t *rapid.T, items []T) T { return rapid.SampledFrom(items).Draw(t, "") }

func drawID(t *rapid.T) string {
	return fmt.Sprint("CVE-2030-", rapid.IntRange(1000, 1000+cves-1).Draw(t, "id"))
}

// drawFile is one change of the catalogue, made at the given time.
func drawFile(t *rapid.T, at time.Time, step int) []byte {
	switch step % 8 {
	case 2:
		return EPSS(at, drawID(t)+",0.5,0.9", drawID(t)+",0.1,0.5")
	case 3:
		return KEV(at, Exploited{ID: drawID(t), Vendor: "Acme", Product: "R1", Ransomware: true})
	case 4:
		return ExploitDB(at, drawID(t), drawID(t))
	case 5:
		return CWEs(at, pick(t, []string{"Cross-site Scripting", "XSS"}))
	case 6:
		return Dictionary("apache:struts:1|Apache Acme Struts 1|apache:tomcat:1")
	}
	records := make([]fmt.Stringer, cves/2)
	for i := range records {
		c := New(drawID(t)).On(Day(-float64(rapid.IntRange(1, 25).Draw(t, "age")))).At(at).Weak(pick(t, []string{"CWE-79", "CWE-89"})).
			Saying(strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 1, 30).Draw(t, "words"), " "))
		if score := rapid.IntRange(-2, 10).Draw(t, "score"); score >= 0 {
			c = c.ScoredBy("nvd@nist.gov", "3.1", pick(t, vectors), float64(score))
		}
		records[i] = pick(t, []CVE{c, c.CPE("acme:r1"), c.CPE("apache:tomcat").CPE("apache:struts"), c.Names("Acme", "R1"), c.Rejected()})
	}
	return Page(at, records...)
}

// expression is a query, with its meaning written out plainly.
type expression struct {
	text  string
	holds func(*cveql.Doc) bool
}

func drawQuery(t *rapid.T, depth int) expression {
	if shape := rapid.IntRange(0, 5).Draw(t, "shape"); depth > 0 && shape < 3 {
		a, b := drawQuery(t, depth-1), drawQuery(t, depth-1)
		return []expression{
			{"(" + a.text + " and " + b.text + ")", func(d *cveql.Doc) bool { return a.holds(d) && b.holds(d) }},
			{"(" + a.text + " or " + b.text + ")", func(d *cveql.Doc) bool { return a.holds(d) || b.holds(d) }},
			{"not " + a.text, func(d *cveql.Doc) bool { return !a.holds(d) }},
		}[shape]
	}
	f := pick(t, cveql.Fields)
	op, choices := pick(t, f.Operators()), slices.Concat(values[f.Type], f.Choices)
	value := Quote(pick(t, choices))
	if op == cveql.In || op == cveql.NotIn {
		value = "(" + value + ", " + Quote(pick(t, choices)) + ")"
	}
	text := fmt.Sprint(f.Name, " ", op, " ", value)
	test, err := cveql.Parse(text, Day(0))
	if err != nil {
		t.Fatal(err)
	}
	return expression{text, func(d *cveql.Doc) bool { return cveql.Holds(test, d) }}
}

func readDocs(t *testing.T, s *Server) (docs []*cveql.Doc) {
	ids, err := catalog.Changed(t.Context(), s.DB.Querier, 0)
	Must(t, err)
	entries, err := catalog.Entries(t.Context(), s.DB.Querier, ids)
	Must(t, err)
	for _, e := range entries {
		d := &cveql.Doc{Record: e.Record, CWENames: e.CWENames, Products: wire.Map(e.Shown(), func(l catalog.Link) cveql.Product { return index.Fold(l.Product) })}
		if docs = append(docs, d); e.EPSS != nil {
			d.EPSS = &cveql.EPSS{Score: e.EPSS.Score, Percentile: e.EPSS.Percentile}
		}
	}
	return docs
}

func plainLoop(docs []*cveql.Doc, e expression, order index.Order) []string {
	found := slices.DeleteFunc(slices.Clone(docs), func(d *cveql.Doc) bool { return !e.holds(d) })
	slices.SortFunc(found, func(a, b *cveql.Doc) int {
		x, y := order.Field.Number(a), order.Field.Number(b)
		if math.IsNaN(x) != math.IsNaN(y) {
			return cmp.Compare(y, x) // cmp has NaN least, and here it is last
		}
		return map[bool]int{true: -1, false: 1}[order.Descending] * cmp.Or(cmp.Compare(x, y), cmp.Compare(a.ID, b.ID))
	})
	return wire.Map(found, func(d *cveql.Doc) string { return d.ID })
}

// TestIndexAgreesWithAPlainLoop holds an index that followed every change, and one built afresh, to the records themselves.
func TestIndexAgreesWithAPlainLoop(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		step := 0
		rapid.Check(t, func(r *rapid.T) {
			for range 9 {
				s.Import(drawFile(r, Day(float64(step-1000)), step))
				step++
			}
			docs, fresh := readDocs(t, s), index.New(s.DB)
			for range 250 {
				e := drawQuery(r, 3)
				query, err := cveql.Parse(e.text, Day(0))
				Must(t, err)
				order := index.Order{Field: cveql.Lookup(pick(r, []string{"published", "cvss_score", "epss"})), Descending: rapid.Bool().Draw(r, "descending")}
				page := store.Page{Number: rapid.IntRange(1, 3).Draw(r, "page"), Size: pick(r, []int{1, 7, 100})}
				want := plainLoop(docs, e, order)
				for name, x := range map[string]*index.Index{"followed": s.Search.Index, "fresh": fresh} {
					got, count, err := x.Search(t.Context(), index.Selection{Query: query, Order: order}, page)
					if err != nil || count != len(want) || !slices.Equal(got, store.Cut(want, page)) {
						r.Fatalf("%s, page %v: the %s index gives %v of %d (%v), want %v of %d", e.text, page, name, got, count, err, store.Cut(want, page), len(want))
					}
				}
			}
		})
	})
}
