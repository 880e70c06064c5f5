package api

import (
	"cmp"
	"context"
	"time"

	"vulnfeed/internal/account"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/search"
	"vulnfeed/internal/store"
	"vulnfeed/internal/vuln"
	"vulnfeed/internal/wire"
)

// CVEFilter is the input of a list that can keep to one CVE.
type CVEFilter struct {
	Paging
	CVE string `query:"cve_id" example:"CVE-2021-44228"`
}

// Exploit is an entry in a public list of exploits.
type Exploit struct {
	CVE       string      `json:"cve_id"`
	Source    vuln.Source `json:"source" enum:"exploitdb,metasploit,nuclei"`
	Title     string      `json:"title"`
	URL       string      `json:"url"`
	Published *time.Time  `json:"published"`
}

// Score is a CVE's EPSS score on one day.
type Score struct {
	CVE        string  `json:"cve_id"`
	Date       string  `json:"date" format:"date"`
	Score      float64 `json:"score"`
	Percentile float64 `json:"percentile"`
}

func (s *Server) intelRoutes() {
	exploits := catalogRoute("list-exploits", "/api/exploit-intel", "List public exploits, those of the newest CVE first")
	exploits.features = []account.Feature{account.ExploitIntel}
	handle(s, exploits, s.listExploits)
	handle(s, catalogRoute("list-epss", "/api/epss", "List current EPSS scores, or with cve_id or date also earlier ones"), s.listScores)
}

func (s *Server) listExploits(ctx context.Context, c call, in *CVEFilter) (List[Exploit], error) {
	var f filters
	id := f.cve("cve_id", in.CVE)
	show := func(e search.Exploit) Exploit {
		return Exploit{e.CVE, e.Source, e.Title, e.URL, wire.Time(e.Published)}
	}
	return filtered(s, c, f, in.Paging, show, func(p store.Page) ([]search.Exploit, int, error) { return s.Search.Exploits(ctx, c.Access, id, p) })
}

func (s *Server) listScores(ctx context.Context, c call, in *struct {
	CVEFilter
	Date     string `query:"date" example:"2026-01-31" doc:"Earlier scores are kept only for the days on which they moved."`
	ScoreMin string `query:"score_min" example:"0.5" doc:"From 0 to 1."`
	ScoreMax string `query:"score_max" doc:"From 0 to 1."`
}) (List[Score], error) {
	var f filters
	filter := catalog.EPSSFilter{
		CVE: f.cve("cve_id", in.CVE), Date: f.time("date", in.Date).Truncate(24 * time.Hour),
		Min: *f.number("score_min", cmp.Or(in.ScoreMin, "0"), 1), Max: *f.number("score_max", cmp.Or(in.ScoreMax, "1"), 1),
	}
	show := func(e catalog.EPSS) Score { return Score{e.CVE, e.Date.Format(time.DateOnly), e.Score, e.Percentile} }
	return filtered(s, c, f, in.Paging, show, func(p store.Page) ([]catalog.EPSS, int, error) { return s.Catalog.ListEPSS(ctx, filter, p) })
}
