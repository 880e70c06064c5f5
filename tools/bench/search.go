package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"time"

	"vulnfeed/internal/store"
)

type searchCmd struct {
	Copies int `default:"4" help:"How many times over the records are loaded."`
}

var queries = []struct{ cveql, sql string }{
	{`severity = critical and published after 2024-01-01`, `severity = 'critical' AND published > 1704067200000000`},
	{`cvss_score >= 7 and is_remote = true`, `score >= 7 AND remote`},
	{`vendor in (microsoft, apple) and cvss_score >= 9`, `score >= 9 AND cve IN (SELECT l.cve FROM vendors v JOIN products p ON p.vendor_id = v.id
		JOIN links l ON l.product_id = p.id WHERE NOT l.hidden AND (v.slug IN ('microsoft', 'apple') OR lower(v.name) IN ('microsoft', 'apple')))`},
	{`description ~ "use-after-free"`, `lower(description) LIKE '%use-after-free%'`},
	{`description ~ "remote attackers"`, `lower(description) LIKE '%remote attackers%'`},
}

func (c *searchCmd) Run(b *bench) (err error) {
	ctx := context.Background()
	corpus, err := b.multiply(c.Copies)
	if err == nil {
		_, err = b.vulnfeed("search", "import", corpus)
	}
	if err != nil {
		return err
	}
	db, err := store.Open(ctx, store.Config{Dir: filepath.Join(b.dir, "search"), URL: b.Database})
	if err != nil {
		return err
	}
	defer db.Close()
	ids, err := flatten(ctx, db)
	if err != nil {
		return err
	}
	debug.FreeOSMemory()
	s, err := b.serve("search")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.stop()) }()
	time.Sleep(2 * time.Second)
	fmt.Printf("%d CVEs. Ready after %.1f s, with %d MB resident.\n\n", len(ids), s.readyAfter.Seconds(), s.memoryMB("VmRSS"))
	fmt.Println("| Request | Matches | p50 | p99 | Plain SQL | SQL ÷ p50 |\n|---|---|---|---|---|---|")
	if err := cmp.Or(s.measureReads(ids, "", times(3000), times(200)), s.measureQueries(ctx, db), s.measureLookups()); err != nil {
		return err
	}
	resident, peak := s.memoryMB("VmRSS"), s.memoryMB("VmHWM")
	if corpus, err = b.multiply(c.Copies + 1); err != nil {
		return err
	}
	err = s.duringImport(b, corpus, ids, fmt.Sprintf("CVE-1999-%d0000001", c.Copies))
	fmt.Printf("\nBefore that import, %d MB were resident, and at most %d MB.\n", resident, peak)
	return err
}

func row(name string, matches int, l latency, rest string) {
	fmt.Printf("| %s | %d | %.1f ms | %.1f ms | %s |\n", name, matches, l.p50, l.p99, cmp.Or(rest, "|"))
}

// measure times a list, whose path and body may vary with the run.
func (s *server) measure(more func(int) bool, request func(i int) (path, body string)) (count int, l latency, err error) {
	if count, err = s.count(request(0)); err != nil {
		return 0, l, err
	}
	l, err = timeRuns(more, func(i int) error {
		_, err := s.call(request(i))
		return err
	})
	return count, l, err
}

func (s *server) measureReads(ids []string, when string, details, searches func(int) bool) error {
	random := rand.New(rand.NewPCG(1, 2))
	_, l, err := s.measure(details, func(int) (string, string) { return "/api/vulnerability/" + ids[random.IntN(len(ids))], "" })
	if err != nil {
		return err
	}
	row("CVE detail"+when, 1, l, "")
	count, l, err := s.measure(searches, func(int) (string, string) {
		return "/api/vulnerability/advanced-search?q=apache+overflow&severity=high", ""
	})
	row("Advanced search for two words"+when, count, l, "")
	return err
}

func (s *server) measureQueries(ctx context.Context, db *store.DB) error {
	for _, q := range queries {
		count, l, err := s.measure(times(200), func(int) (string, string) { return "/api/cveql/search", `{"query":` + strconv.Quote(q.cveql) + `}` })
		if err != nil {
			return err
		}
		plain, err := timeRuns(times(5), func(int) error {
			n, err := plainSearch(ctx, db, q.sql)
			if err == nil && n != count {
				return fmt.Errorf("%s: the API counts %d, and SQL %d", q.cveql, count, n)
			}
			return err
		})
		if err != nil {
			return err
		}
		row("`"+q.cveql+"`", count, l, fmt.Sprintf("%.0f ms | %.0f", plain.p50, plain.p50/l.p50))
	}
	return nil
}

func (s *server) measureLookups() error {
	for _, product := range []string{"a:apache:http_server:2.2.%d", "o:linux:linux_kernel:2.6.%d"} {
		lookup := func(i int) (string, string) {
			return "/api/vulnerability/list-by-cpe?cpe=" + url.QueryEscape("cpe:2.3:"+fmt.Sprintf(product, i%40)), ""
		}
		cold, err := timeRuns(times(1), func(int) error { _, err := s.call(lookup(0)); return err })
		if err != nil {
			return err
		}
		count, l, err := s.measure(times(200), lookup)
		if err != nil {
			return err
		}
		row(fmt.Sprintf("CPE lookup of %s, 40 versions (the first call: %.0f ms)", product[2:len(product)-7], cold.p50), count, l, "")
	}
	return nil
}

// duringImport measures reads from the moment that an import stores its first new record.
func (s *server) duringImport(b *bench, corpus string, ids []string, firstNew string) error {
	var ended atomic.Bool
	result := make(chan error, 1)
	go func() {
		_, err := b.vulnfeed("search", "import", corpus)
		ended.Store(true)
		result <- err
	}()
	for _, err := s.call("/api/vulnerability/"+firstNew, ""); err != nil && !ended.Load(); _, err = s.call("/api/vulnerability/"+firstNew, "") {
		time.Sleep(50 * time.Millisecond)
	}
	during := func(n int) func(int) bool { return func(i int) bool { return i < n && !ended.Load() } }
	return errors.Join(s.measureReads(ids, ", during an import", during(3000), during(200)), <-result)
}
