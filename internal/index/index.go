// Package index answers searches from memory. The database is the truth: the
// index follows the catalogue's change sequence.
package index

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/store"
)

// Index holds every CVE and product.
type Index struct {
	db *store.DB

	// turn is held by the one goroutine that refreshes.
	turn chan struct{}
	// busy is set while the catalogue changes faster than a search should wait for.
	busy atomic.Bool

	mu    sync.RWMutex
	table *table // nil until the first refresh
	marks catalog.Marks
}

// New returns an empty index.
func New(db *store.DB) *Index { return &Index{db: db, turn: make(chan struct{}, 1)} }

// Ready reports whether the index has been filled.
func (x *Index) Ready() bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.table != nil
}

// Follow fills the index and keeps it current until ctx ends.
func (x *Index) Follow(ctx context.Context, log *slog.Logger) {
	for {
		pause := 250 * time.Millisecond
		if err := x.Refresh(ctx); err != nil && ctx.Err() == nil {
			log.Error("the search index cannot follow the catalogue", "error", err)
			pause = 5 * time.Second
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

// manyChanges is more than a search waits for.
const manyChanges = 300

// read runs fn on the index. It first takes in a small change, so that a caller sees
// what was just stored. During a large load it answers from what it has.
func (x *Index) read(ctx context.Context, fn func(*table)) error {
	if !x.Ready() || !x.busy.Load() {
		if err := x.refresh(ctx, x.Ready()); err != nil {
			return err
		}
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	fn(x.table)
	return nil
}

// Refresh takes in all that has changed.
func (x *Index) Refresh(ctx context.Context) error { return x.refresh(ctx, false) }

func (x *Index) refresh(ctx context.Context, onlyIfQuick bool) error {
	marks, err := catalog.ReadMarks(ctx, x.db.Querier)
	x.mu.RLock()
	current := x.table != nil && marks.Seq <= x.marks.Seq
	x.mu.RUnlock()
	if err != nil || current {
		return err
	}
	var patience <-chan time.Time
	if onlyIfQuick {
		patience = time.After(50 * time.Millisecond)
	}
	select {
	case x.turn <- struct{}{}:
		defer func() { <-x.turn }()
	case <-patience:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
	if x.table != nil && marks.Seq <= x.marks.Seq {
		return nil
	}
	if err := x.catchUp(ctx, marks, onlyIfQuick); err != nil {
		return fmt.Errorf("update the search index: %w", err)
	}
	return nil
}

// catchUp reads what changed after the index's marks. That may be newer than
// marks, and is then read again next time, which does no harm.
func (x *Index) catchUp(ctx context.Context, marks catalog.Marks, onlyIfQuick bool) error {
	t, since := x.table, x.marks
	rebuild := t == nil || marks.CWE != since.CWE || t.wasteful()
	if rebuild {
		t, since = newTable(), catalog.Marks{EPSS: marks.EPSS}
	}
	if onlyIfQuick && (rebuild || marks.EPSS != since.EPSS || marks.Seq-since.Seq > 20) {
		return nil
	}
	ids, err := catalog.Changed(ctx, x.db.Querier, since.Seq)
	if err != nil {
		return err
	}
	if x.busy.Store(len(ids) > manyChanges); onlyIfQuick && len(ids) > manyChanges {
		return nil
	}
	defer x.busy.Store(false)
	// Searches go on while the database is read, and wait only while a piece is put in.
	put := func(fn func()) {
		if !rebuild {
			x.mu.Lock()
			defer x.mu.Unlock()
		}
		fn()
	}
	if rebuild {
		t.reserve(len(ids))
		t.cweNames, err = catalog.AllCWENames(ctx, x.db.Querier)
	}
	if err == nil {
		err = x.readCVEs(ctx, t, ids, put)
	}
	if err == nil {
		err = catalog.EachProduct(ctx, x.db.Querier, since.Seq, func(p catalog.Product) { put(func() { t.putProduct(p) }) })
	}
	if err == nil && marks.EPSS != since.EPSS {
		var scores []catalog.EPSS
		scores, err = catalog.ChangedEPSS(ctx, x.db.Querier, since.EPSS)
		for batch := range slices.Chunk(scores, 5000) {
			put(func() { t.putEPSS(batch) })
		}
	}
	if err != nil {
		return err
	}
	x.mu.Lock()
	x.table, x.marks = t, marks
	x.mu.Unlock()
	if len(ids) > 50_000 {
		go debug.FreeOSMemory()
	}
	return nil
}

func (x *Index) readCVEs(ctx context.Context, t *table, ids []string, put func(func())) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var one sync.Mutex
	for batch := range slices.Chunk(ids, 500) {
		group.Go(func() error {
			outlines, err := catalog.Outlines(ctx, x.db.Querier, batch)
			if err != nil {
				return err
			}
			rows := t.extract(outlines)
			one.Lock()
			defer one.Unlock()
			put(func() { t.add(rows) })
			return nil
		})
	}
	return group.Wait()
}
