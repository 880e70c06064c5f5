package catalog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"vulnfeed/internal/store"
	"vulnfeed/internal/vuln"
)

// Counts says what became of the records of a load.
type Counts struct {
	Records   int `json:"records"`
	Created   int `json:"created"`
	Updated   int `json:"updated"`
	Unchanged int `json:"unchanged"`
	Skipped   int `json:"skipped"`
}

// Add adds other's numbers to c's.
func (c *Counts) Add(other Counts) {
	c.Records += other.Records
	c.Created += other.Created
	c.Updated += other.Updated
	c.Unchanged += other.Unchanged
	c.Skipped += other.Skipped
}

// Quiet says which records of a load belong to a baseline.
type Quiet struct {
	All bool
	// NewBefore covers the records that the source never sent before and last
	// changed before this time: they fill a gap, and are no news.
	NewBefore time.Time
}

// Save stores statements of one source, with all that follows from them.
func (c *Catalog) Save(ctx context.Context, batch []Packed, quiet Quiet) (Counts, error) {
	var total Counts
	for len(batch) > 0 {
		// A second copy of a CVE waits for the next transaction, where it meets the first.
		seen := make(map[string]bool, len(batch))
		n := 0
		for ; n < len(batch) && !seen[batch[n].ID]; n++ {
			seen[batch[n].ID] = true
		}
		var counts Counts
		err := c.Edit(ctx, func(e *Editor) (err error) {
			counts, err = e.save(ctx, batch[:n], quiet)
			return err
		})
		if err != nil {
			return total, err
		}
		total.Add(counts)
		batch = batch[n:]
	}
	return total, nil
}

// mark identifies the stored copy of a statement.
type mark struct {
	hash               int64
	modified, observed time.Time
}

// newerThan reports whether the stored copy outranks s: by its own date, then by its file's.
func (m mark) newerThan(s *vuln.Statement) bool {
	return m.modified.After(s.Modified) || m.modified.Equal(s.Modified) && m.observed.After(s.Observed)
}

// readMarks returns the marks of one source, and the CVEs that any source has spoken of.
func (e *Editor) readMarks(ctx context.Context, batch []Packed) (map[string]mark, map[string]bool, error) {
	ids := make([]string, len(batch))
	for i, p := range batch {
		ids[i] = p.ID
	}
	marks, known := map[string]mark{}, map[string]bool{}
	err := e.Tx.Each(ctx, func(r store.Row) error {
		var id string
		var source vuln.Source
		var m mark
		err := r.Scan(&id, &source, &m.hash, &m.modified, &m.observed)
		if known[id] = true; source == batch[0].Source {
			marks[id] = m
		}
		return err
	}, "SELECT cve, source, hash, modified, observed FROM statements WHERE cve = ANY($1)", ids)
	if err != nil {
		return nil, nil, fmt.Errorf("read what is stored: %w", err)
	}
	return marks, known, nil
}

func (e *Editor) save(ctx context.Context, batch []Packed, quiet Quiet) (Counts, error) {
	marks, known, err := e.readMarks(ctx, batch)
	if err != nil {
		return Counts{}, err
	}
	counts, source := Counts{Records: len(batch)}, batch[0].Source
	rows := store.Bulk{Query: `INSERT INTO statements (cve, source, hash, modified, observed, body) VALUES ...
		ON CONFLICT (cve, source) DO UPDATE SET hash = excluded.hash, modified = excluded.modified,
			observed = excluded.observed, body = excluded.body`}
	var revisions []revision
	seenAgain := map[time.Time][]string{}
	for _, p := range batch {
		m, stored := marks[p.ID]
		switch {
		case stored && (m.hash == p.hash || m.newerThan(p.Statement)):
			counts.Unchanged++
			if m.hash == p.hash && p.Observed.After(m.observed) {
				seenAgain[p.Observed] = append(seenAgain[p.Observed], p.ID)
			}
			continue
		case known[p.ID]:
			counts.Updated++
		default:
			counts.Created++
		}
		rev := revision{id: p.ID, known: known[p.ID], source: source, statement: p.Statement, at: p.Modified}
		if !p.Modified.After(m.modified) { // the record changed, and its date did not
			rev.at = p.Observed
		}
		rev.baseline = quiet.All || !stored && p.Modified.Before(quiet.NewBefore)
		revisions = append(revisions, rev)
		rows.Add(p.ID, string(source), p.hash, p.Modified, p.Observed, p.body)
	}
	if err := e.revise(ctx, revisions); err != nil {
		return Counts{}, err
	}
	for observed, ids := range seenAgain {
		if _, err := e.Tx.Exec(ctx, "UPDATE statements SET observed = $1 WHERE source = $2 AND cve = ANY($3)", observed, string(source), ids); err != nil {
			return Counts{}, fmt.Errorf("mark records as seen: %w", err)
		}
	}
	return counts, e.Tx.Insert(ctx, &rows)
}

// Stated returns the CVEs that a source has a statement about.
func (c *Catalog) Stated(ctx context.Context, source vuln.Source) ([]string, error) {
	return store.All(ctx, c.db.Querier, store.Column[string], "SELECT cve FROM statements WHERE source = $1", string(source))
}

// Retract removes what a source said about CVEs that it no longer lists.
// A CVE that no other source describes keeps its statement, as it may have alerts.
func (c *Catalog) Retract(ctx context.Context, source vuln.Source, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	return c.Edit(ctx, func(e *Editor) error {
		statements, err := readStatements(ctx, e.Tx.Querier, ids)
		if err != nil {
			return err
		}
		var revisions []revision
		gone := []string{}
		for _, id := range ids {
			if all := statements[id]; vuln.Merge(all) == nil || vuln.Merge(without(all, source)) != nil {
				revisions, gone = append(revisions, revision{id: id, known: true, source: source}), append(gone, id)
			}
		}
		if err := e.revise(ctx, revisions); err != nil {
			return err
		}
		_, err = e.Tx.Exec(ctx, "DELETE FROM statements WHERE source = $1 AND cve = ANY($2)", string(source), gone)
		return err
	})
}

func without(statements []*vuln.Statement, source vuln.Source) []*vuln.Statement {
	return slices.DeleteFunc(slices.Clone(statements), func(s *vuln.Statement) bool { return s.Source == source })
}
