package catalog

import (
	"context"
	"fmt"

	"vulnfeed/internal/link"
	"vulnfeed/internal/store"
)

// Vendor makes products.
type Vendor struct {
	ID         int64
	Slug, Name string
}

// Product is something that can be subscribed to.
type Product struct {
	ID         int64
	Slug, Name string
	Vendor     Vendor
	// GroupID is shared by products that have turned out to be one.
	GroupID int64
	// LinkCount is the number of CVEs that show this product, leaving the rest of its group aside.
	LinkCount int
	// Listed is set when a user or the CPE dictionary named the product.
	Listed bool
}

// Key is the pair of slugs that identifies the product.
func (p *Product) Key() link.Key { return link.Key{Vendor: p.Vendor.Slug, Product: p.Slug} }

// ProductColumns selects a Product from ProductTables, for Product.Columns.
const (
	ProductColumns = "p.id, p.slug, p.name, p.group_id, p.link_count, p.listed, v.id, v.slug, v.name"
	ProductTables  = "products p JOIN vendors v ON v.id = p.vendor_id"
)

// Columns says where ProductColumns go.
func (p *Product) Columns() []any {
	return []any{&p.ID, &p.Slug, &p.Name, &p.GroupID, &p.LinkCount, &p.Listed, &p.Vendor.ID, &p.Vendor.Slug, &p.Vendor.Name}
}

// EachProduct calls fn for the products that changed after seq.
func EachProduct(ctx context.Context, q store.Querier, seq int64, fn func(Product)) error {
	return q.Each(ctx, func(r store.Row) error {
		var p Product
		if err := r.Scan(p.Columns()...); err != nil {
			return err
		}
		fn(p)
		return nil
	}, "SELECT "+ProductColumns+" FROM "+ProductTables+" WHERE p.seq > $1", seq)
}

// Products returns those of the given products that exist.
func Products(ctx context.Context, q store.Querier, ids []int64) ([]Product, error) {
	products, err := store.All(ctx, q, (*Product).Columns, "SELECT "+ProductColumns+" FROM "+ProductTables+" WHERE p.id = ANY($1) ORDER BY p.id", ids)
	if err != nil {
		return nil, fmt.Errorf("read products: %w", err)
	}
	return products, nil
}

// CountCVEs returns the number of CVEs linked to each of the given groups.
func CountCVEs(ctx context.Context, q store.Querier, groups []int64) (map[int64]int, error) {
	counts := map[int64]int{}
	err := q.Each(ctx, func(r store.Row) error {
		var group int64
		var count int
		err := r.Scan(&group, &count)
		counts[group] = count
		return err
	}, `SELECT p.group_id, count(DISTINCT l.cve) FROM products p JOIN links l ON l.product_id = p.id
		WHERE p.group_id = ANY($1) GROUP BY p.group_id`, groups)
	if err != nil {
		return nil, fmt.Errorf("count the CVEs of products: %w", err)
	}
	return counts, nil
}

// ProductByKey returns a product, or store.ErrNoRows.
func ProductByKey(ctx context.Context, q store.Querier, key link.Key) (p Product, err error) {
	err = q.One(ctx, "SELECT "+ProductColumns+" FROM "+ProductTables+" WHERE v.slug = $1 AND p.slug = $2", key.Vendor, key.Product).Scan(p.Columns()...)
	return p, err
}
