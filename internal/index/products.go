// Package index answers searches from memory. The database is the truth: each
// index follows the catalogue's change sequence, and catches up before it answers.
package index

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/link"
	"vulnfeed/internal/store"
)

// Products finds products by what people type.
type Products struct {
	db *store.DB

	mu       sync.RWMutex
	seq      int64
	products []product // by id; ids are dense
}

type product struct {
	catalog.Product
	vendor, name spelling
}

// NewProducts returns an index that is filled by its first use.
func NewProducts(db *store.DB) *Products { return &Products{db: db} }

// Refresh takes in what has changed.
func (x *Products) Refresh(ctx context.Context) error {
	seq, err := catalog.Seq(ctx, x.db.Querier)
	x.mu.RLock()
	current := seq <= x.seq
	x.mu.RUnlock()
	if err != nil || current {
		return err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	err = catalog.EachProduct(ctx, x.db.Querier, x.seq, func(p catalog.Product) {
		for int64(len(x.products)) <= p.ID {
			x.products = append(x.products, product{})
		}
		x.products[p.ID] = product{p, spell(p.Vendor.Slug, p.Vendor.Name), spell(p.Slug, p.Name)}
	})
	if err != nil {
		return fmt.Errorf("index the products: %w", err)
	}
	x.seq = max(x.seq, seq)
	return nil
}

// Search returns a page of the products that match, best first, and their
// number. A group appears once, as the product that stands for it. An empty
// query matches every product, those with the most CVEs first.
func (x *Products) Search(ctx context.Context, text string, page store.Page) ([]catalog.Product, int, error) {
	if err := x.Refresh(ctx); err != nil {
		return nil, 0, err
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	hits := x.find(newQuery(text, false))
	if len(hits) == 0 || hits[0].links < 3 {
		hits = x.find(newQuery(text, true))
	}
	var products []catalog.Product
	for _, h := range store.Cut(hits, page) {
		products = append(products, x.products[h.group].Product)
	}
	return products, len(hits), nil
}

type hit struct {
	group int64
	links int
	score float64
}

func (x *Products) find(q query) []hit {
	best := map[int64]float64{}
	for i := range x.products {
		p := &x.products[i]
		if p.ID == 0 || p.LinkCount == 0 && !p.Listed && p.GroupID == p.ID {
			continue // only the author's name for a product that links show under another
		}
		if fit := q.fit(p); fit > best[p.GroupID] {
			best[p.GroupID] = fit
		}
	}
	hits := make([]hit, 0, len(best))
	for group, fit := range best {
		links := x.products[group].LinkCount
		hits = append(hits, hit{group, links, fit + fame(links)})
	}
	slices.SortFunc(hits, func(a, b hit) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return link.Key.Compare(x.products[a.group].Key(), x.products[b.group].Key())
	})
	return hits
}
