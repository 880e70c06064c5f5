// Package catalog stores what the sources say about each CVE, links CVEs to
// products, and tells an observer what changed, in the same transaction.
package catalog

import (
	"context"
	"fmt"
	"sync"
	"time"

	"vulnfeed/internal/link"
	"vulnfeed/internal/store"
)

// Observer is told of changes inside the transaction that stores them. Its error undoes them.
type Observer func(ctx context.Context, tx *store.Tx, updates []Update) error

// Catalog is the catalogue of CVEs and products.
type Catalog struct {
	db      *store.DB
	observe Observer

	mu sync.Mutex
	// memory is nil until the first edit, and again after one that failed half done.
	memory *memory
}

// memory is a writer's copy of the products and the tallies, as of seq.
type memory struct {
	seq       int64
	knowledge *link.Knowledge
	directory *directory
}

// New returns the catalogue in db.
func New(db *store.DB, observe Observer) *Catalog { return &Catalog{db: db, observe: observe} }

// Editor is one turn at changing the catalogue.
type Editor struct {
	*memory
	Tx      *store.Tx
	now     time.Time
	learned map[link.Tally]bool
	updates []Update
}

// Edit runs fn in a transaction during which nobody else, in any process, changes the catalogue.
func (c *Catalog) Edit(ctx context.Context, fn func(*Editor) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.memory == nil {
		// The first reading is long, so it is done before other writers are kept out.
		m := &memory{knowledge: link.NewKnowledge(), directory: newDirectory()}
		if err := c.db.Snapshot(ctx, func(q store.Querier) error { return m.catchUp(ctx, q) }); err != nil {
			return err
		}
		c.memory = m
	}
	e := &Editor{memory: c.memory, learned: map[link.Tally]bool{}}
	before := e.seq
	err := c.db.Write(ctx, func(tx *store.Tx) error {
		if err := e.begin(ctx, tx); err != nil {
			return err
		}
		before = e.seq - 1
		if err := fn(e); err != nil {
			return err
		}
		if err := e.flush(ctx); err != nil || len(e.updates) == 0 {
			return err
		}
		return c.observe(ctx, tx, e.updates)
	})
	e.directory.settle(err == nil)
	if err != nil && (len(e.learned) > 0 || e.directory.spoiled) {
		c.memory = nil
	} else if err != nil {
		e.seq = before
	}
	return err
}

func (e *Editor) begin(ctx context.Context, tx *store.Tx) error {
	var seq int64
	if err := tx.One(ctx, "UPDATE catalog SET seq = seq + 1 RETURNING seq").Scan(&seq); err != nil {
		return fmt.Errorf("lock the catalogue: %w", err)
	}
	if seq != e.seq+1 {
		if err := e.catchUp(ctx, tx.Querier); err != nil {
			return err
		}
	}
	e.Tx, e.seq, e.now = tx, seq, store.Now()
	return nil
}

// catchUp reads what other writers have changed.
func (m *memory) catchUp(ctx context.Context, q store.Querier) error {
	err := q.Each(ctx, func(r store.Row) error {
		var t link.Tally
		var count int
		if err := r.Scan(&t.Subject, &t.Product.Vendor, &t.Product.Product, &count); err != nil {
			return err
		}
		m.knowledge.Set(t, count)
		return nil
	}, "SELECT subject, vendor, product, count FROM tallies WHERE seq > $1", m.seq)
	if err == nil {
		err = EachProduct(ctx, q, m.seq, m.directory.put)
	}
	if err == nil {
		m.seq, err = Seq(ctx, q)
	}
	if err != nil {
		return fmt.Errorf("read the products: %w", err)
	}
	return nil
}

// Seq is the number of the catalogue's last change.
func Seq(ctx context.Context, q store.Querier) (seq int64, err error) {
	err = q.One(ctx, "SELECT seq FROM catalog").Scan(&seq)
	return seq, err
}

// Teach sets a tally of the linker's knowledge.
func (e *Editor) Teach(t link.Tally, count int) {
	if e.knowledge.Count(t) != count {
		e.knowledge.Set(t, count)
		e.learned[t] = true
	}
}

// flush stores the changes made in memory.
func (e *Editor) flush(ctx context.Context) error {
	e.regroupUnsure()
	tallies := store.Bulk{Query: `INSERT INTO tallies (subject, vendor, product, count, seq) VALUES ...
		ON CONFLICT (subject, vendor, product) DO UPDATE SET count = excluded.count, seq = excluded.seq`}
	for t := range e.learned {
		tallies.Add(t.Subject, t.Product.Vendor, t.Product.Product, e.knowledge.Count(t), e.seq)
	}
	if len(e.learned) > 0 {
		if _, err := e.Tx.Exec(ctx, "UPDATE catalog SET learned_seq = seq"); err != nil {
			return fmt.Errorf("note what was learned: %w", err)
		}
	}
	if err := e.Tx.Insert(ctx, &tallies); err != nil {
		return err
	}
	return e.directory.flush(ctx, e.Tx, e.seq)
}
