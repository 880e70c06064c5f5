package store_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"vulnfeed/internal/store"
	"vulnfeed/internal/store/storetest"
)

func TestProcessesThatStartTogetherMigrateOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, cfg store.Config) {
		var group errgroup.Group
		for range 4 {
			group.Go(func() error {
				db, err := store.Open(t.Context(), cfg)
				if err != nil {
					return err
				}
				return db.Close()
			})
		}
		if err := group.Wait(); err != nil {
			t.Fatal(err)
		}
		var rows int
		if err := storetest.Open(t, cfg).One(t.Context(), "SELECT count(*) FROM catalog").Scan(&rows); err != nil || rows != 1 {
			t.Errorf("catalog has %d rows (%v), want 1", rows, err)
		}
	})
}

func TestNewerDatabaseIsRefused(t *testing.T) {
	storetest.Each(t, func(t *testing.T, cfg store.Config) {
		db := storetest.Open(t, cfg)
		if _, err := db.Exec(t.Context(), "INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)"); err != nil {
			t.Fatal(err)
		}
		if _, err := store.Open(t.Context(), cfg); err == nil || !strings.Contains(err.Error(), "newer release") {
			t.Errorf("Open = %v, want a refusal", err)
		}
	})
}

func TestValuesComeBackAlikeOnBothDatabases(t *testing.T) {
	storetest.Each(t, func(t *testing.T, cfg store.Config) {
		db, ctx, now := storetest.Open(t, cfg), t.Context(), store.Now()
		rows := store.Bulk{Query: "INSERT INTO sources (name, last_error, last_success) VALUES ..."}
		for i := range 700 {
			rows.Add(strings.Repeat("n", i+1), "a\x00b\xff", now)
		}
		if err := db.Write(ctx, func(tx *store.Tx) error { return tx.Insert(ctx, &rows) }); err != nil {
			t.Fatal(err)
		}
		var text string
		var success, attempt time.Time
		err := db.One(ctx, "SELECT last_error, last_success, last_attempt FROM sources WHERE name = $1", strings.Repeat("n", 700)).Scan(&text, &success, &attempt)
		if err != nil || text != "a\uFFFDb\uFFFD" || !success.Equal(now) || !attempt.IsZero() {
			t.Errorf("read %q, %v, %v (%v)", text, success, attempt, err)
		}
		names, err := store.All(ctx, db.Querier, store.Column[string], "SELECT name FROM sources WHERE name = ANY($1) ORDER BY name", []string{"nn", "x'", "n"})
		if err != nil || !slices.Equal(names, []string{"n", "nn"}) {
			t.Errorf("ANY found %q (%v)", names, err)
		}
	})
}

func TestFailedTransactionWritesNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, cfg store.Config) {
		db, ctx, failure := storetest.Open(t, cfg), t.Context(), errors.New("failure")
		err := db.Write(ctx, func(tx *store.Tx) error {
			_, err := tx.Exec(ctx, "INSERT INTO settings VALUES ('a', 'b')")
			return errors.Join(err, failure)
		})
		if found := db.One(ctx, "SELECT value FROM settings").Scan(new(string)); !errors.Is(err, failure) || !errors.Is(found, store.ErrNoRows) {
			t.Errorf("Write = %v, and the row: %v", err, found)
		}
	})
}

func TestLockIsSharedBetweenConnections(t *testing.T) {
	storetest.Each(t, func(t *testing.T, cfg store.Config) {
		a, b := storetest.Open(t, cfg), storetest.Open(t, cfg)
		unlock, err := a.Lock(t.Context(), "job")
		if err != nil {
			t.Fatal(err)
		}
		brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		if _, err := b.Lock(brief, "job"); err == nil {
			t.Fatal("took a lock that was held")
		}
		unlock()
		if unlock, err = b.Lock(t.Context(), "job"); err != nil {
			t.Fatal(err)
		}
		unlock()
	})
}

func TestBadAddressKeepsItsPassword(t *testing.T) {
	for _, address := range []string{"postgres://me:hunter2@127.0.0.1:notaport/db", "mysql://me:hunter2@127.0.0.1/db"} {
		_, err := store.Open(t.Context(), store.Config{URL: address})
		if err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "postgres://") {
			t.Errorf("Open(%q) = %v", address, err)
		}
	}
}
