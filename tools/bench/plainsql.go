package main

import (
	"context"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/store"
	"vulnfeed/internal/vuln"
)

// flatten adds the table that a service with no index in memory would search, and returns the ids in it.
func flatten(ctx context.Context, db *store.DB) (ids []string, err error) {
	rows := store.Bulk{Query: "INSERT INTO flat (cve, published, score, severity, remote, description) VALUES ..."}
	err = catalog.EachRecord(ctx, db.Querier, func(r *vuln.Record) {
		var score *float64
		if s := r.Score(); s != nil {
			score = &s.Base
		}
		ids = append(ids, r.ID)
		rows.Add(r.ID, r.Published, score, r.Severity().String(), r.Remote(), r.Description)
	})
	if err != nil {
		return nil, err
	}
	return ids, db.Write(ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(ctx, `CREATE TABLE flat (cve TEXT PRIMARY KEY, published BIGINT, score DOUBLE PRECISION, severity TEXT, remote BOOLEAN, description TEXT);
			CREATE INDEX flat_published ON flat (published)`)
		if err == nil {
			err = tx.Insert(ctx, &rows)
		}
		if err == nil {
			_, err = tx.Exec(ctx, "ANALYZE flat")
		}
		return err
	})
}

// plainSearch counts the matches and finds the ids of the first page.
func plainSearch(ctx context.Context, db *store.DB, where string) (int, error) {
	_, count, err := store.Paged(ctx, db.Querier, store.Page{Number: 1, Size: 25}, store.Column[string], "cve", "flat WHERE "+where, "published DESC, cve DESC")
	return count, err
}
