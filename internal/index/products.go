package index

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/cveql"
	"vulnfeed/internal/store"
)

type product struct {
	catalog.Product // its ID is 0 while only its links have been read
	folded          cveql.Product
	vendor, name    spelling
	// shown and hidden hold the slots, live or not, that link to it.
	shown, hidden []slot
}

func (t *table) product(id int64) *product {
	for int64(len(t.products)) <= id {
		t.products = append(t.products, product{})
	}
	return &t.products[id]
}

// Fold gives a product as a query sees it.
func Fold(p catalog.Product) cveql.Product {
	return cveql.Product{Slug: p.Slug, Name: strings.ToLower(p.Name), VendorSlug: p.Vendor.Slug, VendorName: strings.ToLower(p.Vendor.Name)}
}

func (t *table) putProduct(p catalog.Product) {
	entry := t.product(p.ID)
	if entry.ID == 0 || entry.Name != p.Name {
		entry.folded, entry.vendor, entry.name = Fold(p), spell(p.Vendor.Slug, p.Vendor.Name), spell(p.Slug, p.Name)
	}
	entry.Product = p
}

// linkedTo returns the CVEs that a subscription to the groups covers.
func (t *table) linkedTo(groups []int64) *bitset.BitSet {
	wanted, found := bitset.New(uint(len(t.products))), t.newSet()
	for _, group := range groups {
		wanted.Set(uint(group))
	}
	for i := range t.products {
		if p := &t.products[i]; wanted.Test(uint(p.GroupID)) {
			found.add(p.shown)
			found.add(p.hidden)
		}
	}
	return found.within(t.live)
}

// GroupsOf returns the groups of the products with the given slugs, either of which may be empty.
func (x *Index) GroupsOf(ctx context.Context, vendor, slug string) (groups []int64, err error) {
	groups = []int64{}
	err = x.read(ctx, func(t *table) {
		for i := range t.products {
			if p := &t.products[i]; p.ID != 0 && (vendor == "" || p.Vendor.Slug == vendor) && (slug == "" || p.Slug == slug) {
				groups = append(groups, p.GroupID)
			}
		}
	})
	return groups, err
}

// SearchProducts returns a page of the products that match what a person typed,
// best first, and their number. A group appears once, as the product that stands
// for it. An empty text matches every product, those with the most CVEs first.
func (x *Index) SearchProducts(ctx context.Context, text string, page store.Page) (products []catalog.Product, count int, err error) {
	err = x.read(ctx, func(t *table) {
		hits := t.findProducts(newQuery(text, false))
		if len(hits) == 0 || hits[0].links < 10 {
			hits = t.findProducts(newQuery(text, true))
		}
		for _, h := range store.Cut(hits, page) {
			products = append(products, t.products[h.group].Product)
		}
		count = len(hits)
	})
	return products, count, err
}

type hit struct {
	group int64
	links int
	score float64
}

func (t *table) findProducts(q query) []hit {
	best := map[int64]float64{}
	for i := range t.products {
		p := &t.products[i]
		if p.ID == 0 || p.LinkCount == 0 && !p.Listed && p.GroupID == p.ID {
			continue // only the author's name for a product that links show under another
		}
		if fit := q.fit(p); fit > 0 && fit > best[p.GroupID] && p.GroupID < int64(len(t.products)) && t.products[p.GroupID].ID != 0 {
			best[p.GroupID] = fit
		}
	}
	hits := make([]hit, 0, len(best))
	for group, fit := range best {
		links := t.products[group].LinkCount
		hits = append(hits, hit{group, links, fit + fame(links)})
	}
	slices.SortFunc(hits, func(a, b hit) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return t.products[a.group].Key().Compare(t.products[b.group].Key())
	})
	return hits
}
