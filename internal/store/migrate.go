package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"log/slog"

	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"
)

// migrations holds one file a schema version. A released file never changes.
// A River upgrade that migrates its tables also needs a file here, even an empty one.
//
//go:embed migrations/*.sql
var migrations embed.FS

func (db *DB) migrate(ctx context.Context) error {
	steps, err := db.steps()
	if err != nil {
		return err
	}
	if current, err := db.upToDate(ctx, len(steps)); current || err != nil {
		return err
	}
	unlock, err := db.Lock(ctx, "migrate")
	if err != nil {
		return err
	}
	defer unlock()
	if current, err := db.upToDate(ctx, len(steps)); current || err != nil {
		return err
	}
	dialect := goose.DialectPostgres
	if db.sqlite {
		dialect = goose.DialectSQLite3
		if _, err := db.write.ExecContext(ctx, "PRAGMA page_size = 8192; PRAGMA journal_mode = WAL"); err != nil {
			return fmt.Errorf("turn on the write-ahead log: %w", err)
		}
	}
	// River goes first, so that our own version says that both are done.
	jobs, err := rivermigrate.New(db.JobDriver(), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		_, err = jobs.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	if err != nil {
		return fmt.Errorf("migrate the job tables: %w", err)
	}
	provider, err := goose.NewProvider(dialect, db.write, nil, goose.WithGoMigrations(steps...), goose.WithDisableGlobalRegistry(true))
	if err == nil {
		_, err = provider.Up(ctx)
	}
	if err != nil {
		return fmt.Errorf("migrate: %w", err)
	}
	return nil
}

func (db *DB) steps() ([]*goose.Migration, error) {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return nil, err
	}
	var steps []*goose.Migration
	for i, file := range files {
		text, err := migrations.ReadFile("migrations/" + file.Name())
		if err != nil {
			return nil, err
		}
		script := string(text)
		if db.sqlite {
			script = sqliteSchema.Replace(script)
		}
		up := &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, script)
			return err
		}}
		steps = append(steps, goose.NewGoMigration(int64(i+1), up, nil))
	}
	return steps, nil
}

// upToDate only reads, so that a database from a newer release stays untouched.
func (db *DB) upToDate(ctx context.Context, latest int) (bool, error) {
	exists := "SELECT to_regclass('goose_db_version') IS NOT NULL"
	if db.sqlite {
		exists = "SELECT count(*) > 0 FROM sqlite_master WHERE name = 'goose_db_version'"
	}
	var found bool
	if err := db.One(ctx, exists).Scan(&found); err != nil || !found {
		return false, err
	}
	var version int
	if err := db.One(ctx, "SELECT coalesce(max(version_id), 0) FROM goose_db_version").Scan(&version); err != nil {
		return false, err
	}
	if version > latest {
		return false, fmt.Errorf("the database is from a newer release (schema %d, and this one knows %d): upgrade vulnfeed", version, latest)
	}
	return version == latest, nil
}
