package catalog

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"vulnfeed/internal/store"
)

// EPSS is the chance, on one day, that a CVE is exploited within 30 days.
type EPSS struct {
	CVE               string
	Date              time.Time
	Score, Percentile float64
}

// Columns says where "cve, date, score, percentile" go.
func (s *EPSS) Columns() []any { return []any{&s.CVE, &s.Date, &s.Score, &s.Percentile} }

// moved reports whether a score has moved enough for its history: by a point of percent, and by a tenth of itself.
func moved(from, to float64) bool { return math.Abs(to-from) >= max(0.01, from/10) }

// CountEPSS returns how many CVEs have a score, and the date of the newest.
func (c *Catalog) CountEPSS(ctx context.Context) (n int, newest time.Time, err error) {
	err = c.db.One(ctx, "SELECT count(*), max(date) FROM epss").Scan(&n, &newest)
	return n, newest, err
}

// SaveEPSS stores scores, at most one a CVE. It replaces none with an older one, and removes none.
func (c *Catalog) SaveEPSS(ctx context.Context, scores []EPSS) (Counts, error) {
	var total Counts
	pacer := c.db.Pacer()
	for batch := range slices.Chunk(scores, 5000) {
		var counts Counts
		err := c.Edit(ctx, func(e *Editor) (err error) {
			counts, err = e.saveEPSS(ctx, batch)
			return err
		})
		if err != nil {
			return total, fmt.Errorf("store EPSS scores: %w", err)
		}
		total.Add(counts)
		pacer.Rest()
	}
	return total, nil
}

func (e *Editor) saveEPSS(ctx context.Context, batch []EPSS) (Counts, error) {
	type stored struct {
		EPSS
		noted float64
	}
	ids := make([]string, len(batch))
	for i, s := range batch {
		ids[i] = s.CVE
	}
	before := make(map[string]stored, len(batch))
	err := e.Tx.Each(ctx, func(r store.Row) error {
		var s stored
		err := r.Scan(append(s.Columns(), &s.noted)...)
		before[s.CVE] = s
		return err
	}, "SELECT cve, date, score, percentile, noted FROM epss WHERE cve = ANY($1)", ids)
	if err != nil {
		return Counts{}, err
	}
	current := store.Bulk{Query: `INSERT INTO epss (cve, date, score, percentile, noted, seq) VALUES ... ON CONFLICT (cve)
		DO UPDATE SET date = excluded.date, score = excluded.score, percentile = excluded.percentile, noted = excluded.noted, seq = excluded.seq`}
	history := store.Bulk{Query: `INSERT INTO epss_history (cve, date, score, percentile) VALUES ...
		ON CONFLICT (cve, date) DO UPDATE SET score = excluded.score, percentile = excluded.percentile`}
	counts := Counts{Records: len(batch)}
	for _, s := range batch {
		old, known := before[s.CVE]
		switch {
		case !known:
			counts.Created++
		case s.Date.Before(old.Date), s.Date.Equal(old.Date) && s.Score == old.Score && s.Percentile == old.Percentile:
			counts.Unchanged++
			continue
		default:
			counts.Updated++
		}
		if !known || moved(old.noted, s.Score) {
			old.noted = s.Score
			history.Add(s.CVE, s.Date, s.Score, s.Percentile)
		}
		current.Add(s.CVE, s.Date, s.Score, s.Percentile, old.noted, e.seq)
	}
	if counts.Unchanged < counts.Records {
		if _, err := e.Tx.Exec(ctx, "UPDATE catalog SET epss_seq = seq"); err != nil {
			return Counts{}, err
		}
	}
	return counts, e.Tx.Insert(ctx, &current, &history)
}

func readEPSS(ctx context.Context, q store.Querier, ids []string) (map[string]*EPSS, error) {
	scores, err := store.All(ctx, q, (*EPSS).Columns, "SELECT cve, date, score, percentile FROM epss WHERE cve = ANY($1)", ids)
	if err != nil {
		return nil, fmt.Errorf("read EPSS scores: %w", err)
	}
	byCVE := make(map[string]*EPSS, len(scores))
	for i, s := range scores {
		byCVE[s.CVE] = &scores[i]
	}
	return byCVE, nil
}

// ChangedEPSS returns the scores that changed after seq.
func ChangedEPSS(ctx context.Context, q store.Querier, seq int64) ([]EPSS, error) {
	return store.All(ctx, q, (*EPSS).Columns, "SELECT cve, date, score, percentile FROM epss WHERE seq > $1", seq)
}

// EPSSFilter selects scores. With a CVE or a Date it covers the history, and else only the current scores.
type EPSSFilter struct {
	CVE      string
	Date     time.Time
	Min, Max float64
}

// ListEPSS returns a page of scores, and their number.
func (c *Catalog) ListEPSS(ctx context.Context, f EPSSFilter, page store.Page) ([]EPSS, int, error) {
	const columns = "cve, date, score, percentile"
	var w store.Where
	w.Add("score >= ?", f.Min)
	w.Add("score <= ?", f.Max)
	w.AddText("cve = ?", f.CVE)
	if !f.Date.IsZero() {
		w.Add("date = ?", f.Date)
	}
	from, order := "epss"+w.String(), "cve"
	if f.CVE != "" || !f.Date.IsZero() {
		from = fmt.Sprintf(`(SELECT %s FROM epss%s UNION ALL SELECT %[1]s FROM epss_history h%[2]s
			AND NOT EXISTS (SELECT 1 FROM epss e WHERE e.cve = h.cve AND e.date = h.date)) scores`, columns, w.String())
		order = "cve, date DESC"
	}
	return store.Paged(ctx, c.db.Querier, page, (*EPSS).Columns, columns, from, order, w.Args...)
}
