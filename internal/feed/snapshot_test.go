package feed_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/store"
)

func TestMuchSmallerListWipesNothingButStillAddsItsNews(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		var entries []Exploited
		var scores []string
		for i := range 40 {
			id := fmt.Sprintf("CVE-2030-%04d", i+1)
			entries, scores = append(entries, Exploited{ID: id}), append(scores, id+",0.5,0.5")
		}
		s.Load(New(first), New(second))
		c, host := s.Project("pro"), NewHost(t)
		for name, files := range map[string][2][]byte{
			"kev":  {KEV(Day(-3), entries...), KEV(Day(-2), append(entries[20:], Exploited{ID: "CVE-2030-0100"})...)},
			"epss": {EPSS(Day(-3), scores...), EPSS(Day(-2), append(scores[20:], "CVE-2030-0100,0.7,0.9")...)},
		} {
			s.Import(files[0])
			host.Put("/file", files[1])
			if err := s.Sync(name, host.URL+"/file"); err == nil || !strings.Contains(err.Error(), "much smaller") {
				t.Errorf("%s: Sync = %v", name, err)
			}
		}
		if kept, added := c.CVE(first), c.CVE("CVE-2030-0100"); len(kept.KEV) != 1 || kept.EPSS == nil || added.EPSS.Score != 0.7 {
			t.Errorf("kept = %s\nadded = %s", Quote(kept), Quote(added))
		}
		s.Import(KEV(Day(-1), entries[1:]...))
		if len(c.CVE(first).KEV) != 0 || len(c.CVE(second).KEV) != 1 {
			t.Error("an entry that CISA took back is still there, or another went with it")
		}
	})
}

func TestEPSSHistoryKeepsOnlyMovesThatMatter(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		s.Load(New(first))
		for i, score := range []string{"0.001", "0.008", "0.012", "0.60", "0.64", "0.67"} {
			s.Import(EPSS(Day(float64(i-9)), first+","+score+",0.5"))
		}
		s.Import(EPSS(Day(-20), first+",0.99,0.5"))
		history, err := store.All(t.Context(), s.DB.Querier, store.Column[float64], "SELECT score FROM epss_history")
		Must(t, err)
		if SameSet(t, "history", history, []float64{0.001, 0.012, 0.60, 0.67}); s.Project("free").CVE(first).EPSS.Score != 0.67 {
			t.Error("the current score is not the newest")
		}
	})
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		clean := EPSS(Day(0), first+",0.5,0.25")
		s.Import(clean)
		comment := strings.SplitAfter(string(clean), "\n")[0]
		for name, content := range map[string]string{
			"BOM and CRLF":   "\xef\xbb\xbf" + string(bytes.ReplaceAll(clean, []byte("\n"), []byte("\r\n"))),
			"CR":             string(bytes.ReplaceAll(clean, []byte("\n"), []byte("\r"))),
			"semicolons":     comment + "CVE;EPSS;Percentile\n" + first + ";0,5;0,25\n;;\n",
			"tabs, a title":  "Scores\n\n" + comment + "percentile\tcve\tepss\n0.25\t" + strings.ToLower(first) + "\t5e-1",
			"quotes, spaces": comment + `"cve", "epss", "percentile"` + "\n\n" + `"` + first + `", "0.5", "0.25"` + "\n",
		} {
			if got := s.Import([]byte(content)); got != (catalog.Counts{Records: 1, Unchanged: 1}) {
				t.Errorf("%s: %+v", name, got)
			}
		}
		if got := s.Import(EPSS(Day(0), first+",0.5,0.25", second+",50%,0.5", second+",NaN,0.5", second)); got.Skipped != 3 {
			t.Errorf("bad rows: %+v", got)
		}
	})
}

func TestFileFromTheFutureIsRefused(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		for _, content := range [][]byte{KEV(Day(9000), Exploited{ID: first}), EPSS(Day(9000), first+",0.5,0.5")} {
			if _, err := s.Feeds.Import(t.Context(), []string{File(t, "file", content)}, false); err == nil || !strings.Contains(err.Error(), "in the future") {
				t.Errorf("Import = %v", err)
			}
		}
	})
}

func TestExploitListMayLoseItsNewestRow(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		s.Import(ExploitDB(Day(-1), first))
		if got := s.Import(ExploitDB(Day(-5), first, second)); got.Created != 1 {
			t.Errorf("counts = %+v", got)
		}
	})
}
