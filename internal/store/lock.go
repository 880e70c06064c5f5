package store

import (
	"context"
	"database/sql/driver"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Lock waits for a named lock that all processes on this database share. It
// ends with unlock or with the process, so a crash leaves nothing to clean up.
func (db *DB) Lock(ctx context.Context, name string) (unlock func(), err error) {
	lock := db.lockPostgres
	if db.sqlite {
		lock = db.lockFile
	}
	if unlock, err = lock(ctx, name); err != nil {
		return nil, fmt.Errorf("take the %s lock: %w", name, err)
	}
	return unlock, nil
}

func (db *DB) lockFile(ctx context.Context, name string) (func(), error) {
	dir := filepath.Join(filepath.Dir(db.path), "locks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file := flock.New(filepath.Join(dir, name))
	if _, err := file.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = file.Close() }, nil
}

func (db *DB) lockPostgres(ctx context.Context, name string) (func(), error) {
	conn, err := db.write.Conn(ctx)
	if err != nil {
		return nil, err
	}
	// Dropping the connection releases the lock, whatever state it is in.
	unlock := func() { _ = conn.Raw(func(any) error { return driver.ErrBadConn }) }
	key := fnv.New32a()
	key.Write([]byte(name))
	_, err = conn.ExecContext(ctx, "SELECT pg_advisory_lock(hashtext(current_schema()), $1)", int32(key.Sum32()>>1))
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}
