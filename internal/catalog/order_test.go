package catalog_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"vulnfeed/internal/app"
	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/store"
	"vulnfeed/internal/store/storetest"
	"vulnfeed/internal/testenv"
	"vulnfeed/internal/wire"
)

func TestMain(m *testing.M) { testenv.SeededMain(m, 12) }

var (
	ids   = []string{"CVE-2030-0001", "CVE-2030-0002", "CVE-2030-0003", "CVE-2030-0004"}
	names = [][2]string{{"Initech", "TPS Portal"}, {"Initech, Inc.", "TPS-Portal"}, {"n/a", "Acme R1"}, {"Acme", "Routers"}, {"n/a", "n/a"}}
	cpes  = []string{"initrode:reports", "acme:r1", "acme:r2", "nginx:nginx", "f5:nginx"}
)

func drawRecord(t *rapid.T, id string, modified time.Time) CVE {
	c := New(id).On(Day(-40).Truncate(24 * time.Hour)).At(modified).Saying(rapid.SampledFrom([]string{"Acme R1 2.0 leaks.", "It leaks."}).Draw(t, "text"))
	for _, name := range rapid.SliceOfN(rapid.SampledFrom(names), 0, 2).Draw(t, "names") {
		c = c.Names(name[0], name[1])
	}
	for _, name := range rapid.SliceOfN(rapid.SampledFrom(cpes), 0, 2).Draw(t, "cpes") {
		c = c.CPE(name)
	}
	if score := rapid.IntRange(-2, 9).Draw(t, "score"); score > 0 {
		c = c.Scored(float64(score))
	} else if score == -2 {
		c = c.Rejected()
	}
	return c
}

func drawFiles(t *rapid.T) (files [][]byte) {
	for i := range 10 {
		at, id := Day(-30).Add(time.Duration(i)*time.Hour), rapid.SampledFrom(ids).Draw(t, "id")
		if record := drawRecord(t, id, at); i%3 == 0 {
			files = append(files, record.V5())
		} else {
			files = append(files, Page(at, record))
		}
	}
	return append(files,
		KEV(Day(-3), Exploited{ID: ids[0], Vendor: "Acme", Product: "Routers"}),
		KEV(Day(-2), Exploited{ID: ids[0], Vendor: "Acme", Product: "Routers", Ransomware: true}, Exploited{ID: ids[3], Vendor: "Initech", Product: "TPS Portal"}),
		EPSS(Day(-3), ids[1]+",0.1,0.1"), EPSS(Day(-2), ids[1]+",0.2,0.3"),
		ExploitDB(Day(-2), ids[2]), Nuclei(ids[2]), Metasploit(ids[0]), Dictionary("nginx:nginx:1|Nginx 1|f5:nginx:1"))
}

// describe loads files one by one, and writes out the catalogue without the ids and display names that it gave.
func describe(t *testing.T, cfg store.Config, files [][]byte) (text string) {
	a, err := app.Open(t.Context(), cfg, &Buffer{})
	Must(t, err)
	defer a.Close()
	for _, content := range files {
		_, err := a.Feeds.Import(t.Context(), []string{File(t, "feed", content)}, false)
		Must(t, err)
	}
	entries, err := catalog.Entries(t.Context(), a.DB.Querier, ids)
	Must(t, err)
	for _, id := range ids {
		if entries[id].Record == nil {
			continue
		}
		v := wire.Site("").Vulnerability(entries[id], wire.Full)
		for i := range v.AffectedProducts {
			v.AffectedProducts[i].Product = wire.Product{Slug: Slugs(v.AffectedProducts[i].Product)}
		}
		text += Quote(v) + "\n"
		for _, l := range entries[id].Links {
			root, err := catalog.Products(t.Context(), a.DB.Querier, []int64{l.Product.GroupID})
			Must(t, err)
			text += fmt.Sprintln(l.Name.Key, "is", root[0].Key(), l.Product.LinkCount)
		}
	}
	if changed, err := a.Catalog.Relearn(t.Context()); changed > 0 || err != nil {
		t.Errorf("learning afresh changed %d CVEs (%v)", changed, err)
	}
	return text
}

func TestSourcesMergeAlikeInAnyOrder(t *testing.T) {
	for name, config := range map[string]func(testing.TB) store.Config{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config(t)
			rapid.Check(t, func(r *rapid.T) {
				files := drawFiles(r)
				if inOrder, shuffled := describe(t, config(t), files), describe(t, config(t), rapid.Permutation(files).Draw(r, "order")); inOrder != shuffled {
					r.Errorf("in order:\n%s\nshuffled:\n%s", inOrder, shuffled)
				}
			})
		})
	}
}
