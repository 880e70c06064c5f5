// Package storetest gives tests an empty database of each kind.
package storetest

import (
	"context"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"vulnfeed/internal/store"
	"vulnfeed/internal/testenv"
)

// Each runs test on SQLite and on PostgreSQL, in parallel with other tests.
func Each(t *testing.T, test func(t *testing.T, cfg store.Config)) {
	t.Helper()
	t.Parallel()
	for name, config := range map[string]func(testing.TB) store.Config{"sqlite": SQLite, "postgres": Postgres} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, config(t))
		})
	}
}

// SQLite makes an empty data folder.
func SQLite(t testing.TB) store.Config { return store.Config{Dir: t.TempDir()} }

// Postgres makes an empty schema on the server at VULNFEED_TEST_POSTGRES.
func Postgres(t testing.TB) store.Config {
	t.Helper()
	address := os.Getenv("VULNFEED_TEST_POSTGRES")
	if address == "" {
		testenv.Missing(t, "PostgreSQL (set VULNFEED_TEST_POSTGRES to postgres://user@host/name)")
	}
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	run := func(statement string) {
		ctx := context.Background()
		conn, err := pgx.Connect(ctx, address)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(ctx)
		if _, err := conn.Exec(ctx, statement); err != nil {
			t.Fatal(err)
		}
	}
	schema := "test_" + strings.ToLower(rand.Text()[:12])
	run("CREATE SCHEMA " + schema)
	t.Cleanup(func() { run("DROP SCHEMA " + schema + " CASCADE") })
	query := u.Query()
	query.Set("search_path", schema)
	u.RawQuery = query.Encode()
	return store.Config{Dir: t.TempDir(), URL: u.String()}
}

// Open opens a database for the length of the test.
func Open(t testing.TB, cfg store.Config) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return db
}
