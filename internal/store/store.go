// Package store opens the database and runs plain SQL on it, the same on
// SQLite and on PostgreSQL. SQL is written for PostgreSQL; dialect.go holds
// all that SQLite needs done differently.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	_ "modernc.org/sqlite" // registers the "sqlite" driver
)

// Config says where the database is.
type Config struct {
	Dir string // holds the SQLite file
	URL string // a PostgreSQL address, in place of SQLite
}

// DB is an open database. Its own methods read; Write changes it.
type DB struct {
	Querier
	read, write *sql.DB
	path        string        // SQLite
	listener    *pgxpool.Pool // PostgreSQL
}

// FileName is the name of the SQLite file in the data folder.
const FileName = "vulnfeed.db"

// Open connects to the database, creating it if need be, and brings its schema up to date.
func Open(ctx context.Context, cfg Config) (*DB, error) {
	open, where := openSQLite, filepath.Join(cfg.Dir, FileName)
	if cfg.URL != "" {
		open, where = openPostgres, "--database"
	}
	db, err := open(ctx, cfg)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", where, err)
	}
	if err := db.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", where, err), db.Close())
	}
	return db, nil
}

func openSQLite(_ context.Context, cfg Config) (*DB, error) {
	if err := os.MkdirAll(cfg.Dir, 0o700); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(filepath.Join(cfg.Dir, FileName))
	if err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	dsn := address.String() + "?_pragma=busy_timeout(60000)&_pragma=foreign_keys(1)"
	// With synchronous=NORMAL a power cut can undo the last transactions, whole.
	// The feeds bring those records again, as the cursor is undone with them.
	write, err := sql.Open("sqlite", dsn+"&_txlock=immediate&_pragma=synchronous(NORMAL)&_pragma=cache_size(-32000)"+
		"&_pragma=temp_store(MEMORY)&_pragma=wal_autocheckpoint(4000)&_pragma=journal_size_limit(33554432)")
	if err != nil {
		return nil, err
	}
	write.SetMaxOpenConns(1)
	read, err := sql.Open("sqlite", dsn+"&_pragma=query_only(1)")
	if err != nil {
		return nil, errors.Join(err, write.Close())
	}
	readers := max(4, 2*runtime.GOMAXPROCS(0))
	read.SetMaxOpenConns(readers)
	read.SetMaxIdleConns(readers)
	return &DB{Querier: Querier{&prepared{DB: read}, true}, read: read, write: write, path: path}, nil
}

func openPostgres(ctx context.Context, cfg Config) (*DB, error) {
	pool, err := pgxpool.ParseConfig(cfg.URL)
	if err != nil || !strings.HasPrefix(cfg.URL, "postgres") {
		// The parser's error may quote the password.
		return nil, errors.New("not a PostgreSQL address: use postgres://user:password@host/name")
	}
	if pool.ConnConfig.ConnectTimeout == 0 {
		pool.ConnConfig.ConnectTimeout = 10 * time.Second
	}
	conns := stdlib.OpenDB(*pool.ConnConfig)
	conns.SetMaxOpenConns(25)
	conns.SetMaxIdleConns(25)
	conns.SetConnMaxIdleTime(time.Minute)
	pool.MinConns, pool.MaxConns = 0, 1
	listener, err := pgxpool.NewWithConfig(ctx, pool)
	if err != nil {
		return nil, errors.Join(err, conns.Close())
	}
	return &DB{Querier: Querier{conns, false}, read: conns, write: conns, listener: listener}, nil
}

// Close releases every connection.
func (db *DB) Close() error {
	if db.listener != nil {
		db.listener.Close()
	}
	return errors.Join(db.read.Close(), db.write.Close())
}

// JobDriver lets River keep its jobs in this database.
func (db *DB) JobDriver() riverdriver.Driver[*sql.Tx] {
	if db.sqlite {
		return riversqlite.New(db.write)
	}
	return riverdatabasesql.NewWithPgxListener(db.write, db.listener)
}

// Tx is a transaction that writes.
type Tx struct {
	Querier
	SQL *sql.Tx
}

// Write runs fn in a transaction, and commits it unless fn fails.
func (db *DB) Write(ctx context.Context, fn func(tx *Tx) error) error {
	tx, err := db.write.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("begin transaction: %w", err)
	}
	defer tx.Rollback() //nolint:errcheck // fails only once the transaction has ended
	if err := fn(&Tx{Querier{tx, db.sqlite}, tx}); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("commit transaction: %w", errors.Join(err, ctx.Err()))
	}
	return nil
}

// Exec runs one statement in a transaction of its own, and returns the number of rows it changed.
func (db *DB) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	return Querier{db.write, db.sqlite}.exec(ctx, query, args)
}

// Exec runs a statement and returns the number of rows it changed.
func (tx *Tx) Exec(ctx context.Context, query string, args ...any) (int64, error) {
	return tx.exec(ctx, query, args)
}

// Snapshot runs fn on one consistent view of the database.
func (db *DB) Snapshot(ctx context.Context, fn func(q Querier) error) error {
	options := &sql.TxOptions{ReadOnly: true}
	if !db.sqlite {
		options.Isolation = sql.LevelRepeatableRead
	}
	tx, err := db.read.BeginTx(ctx, options)
	if err != nil {
		return fmt.Errorf("begin reading: %w", err)
	}
	defer tx.Rollback() //nolint:errcheck // nothing was written
	return fn(Querier{tx, db.sqlite})
}

// Pacer spaces out a long run of write transactions. SQLite has no queue for
// its write lock: another process looks every 100 ms, so it gets in only if the
// lock is sometimes free for that long.
type Pacer struct {
	enabled bool
	since   time.Time
}

// Pacer starts pacing a run of transactions.
func (db *DB) Pacer() *Pacer { return &Pacer{db.sqlite, time.Now()} }

// Rest is called between two transactions, and pauses when it is time to.
func (p *Pacer) Rest() {
	if p.enabled && time.Since(p.since) > 600*time.Millisecond {
		time.Sleep(105 * time.Millisecond)
		p.since = time.Now()
	}
}
