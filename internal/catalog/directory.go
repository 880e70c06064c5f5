package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"vulnfeed/internal/link"
	"vulnfeed/internal/store"
)

// directory holds every product, so that a writer finds and numbers them without a query.
type directory struct {
	byKey   map[link.Key]*Product
	byID    map[int64]*Product
	vendors map[string]Vendor
	// families holds products by what all spellings of their vendor share.
	families map[string][]*Product
	// unsure holds the products whose group is to be worked out again.
	unsure         map[*Product]bool
	unsureFamilies map[string]bool
	// members holds the products that have at some time joined each group.
	members                 map[int64][]*Product
	lastProduct, lastVendor int64

	newVendors []Vendor
	unsaved    map[*Product]bool
	// spoiled is set from the first change until its transaction commits.
	spoiled bool
}

func newDirectory() *directory {
	return &directory{
		byKey: map[link.Key]*Product{}, byID: map[int64]*Product{}, vendors: map[string]Vendor{},
		families: map[string][]*Product{}, members: map[int64][]*Product{}, unsaved: map[*Product]bool{},
		unsure: map[*Product]bool{}, unsureFamilies: map[string]bool{},
	}
}

// put takes in a product as it is stored.
func (d *directory) put(p Product) {
	if have := d.byID[p.ID]; have != nil {
		d.join(have, p.GroupID)
		*have = p
		return
	}
	if p.GroupID != p.ID {
		d.members[p.GroupID] = append(d.members[p.GroupID], &p)
	}
	d.byID[p.ID], d.byKey[p.Key()], d.vendors[p.Vendor.Slug] = &p, &p, p.Vendor
	family := p.Key().Family()
	d.families[family] = append(d.families[family], &p)
	d.lastProduct, d.lastVendor = max(d.lastProduct, p.ID), max(d.lastVendor, p.Vendor.ID)
}

func (d *directory) join(p *Product, group int64) {
	if p.GroupID = group; group != p.ID && !slices.Contains(d.members[group], p) {
		d.members[group] = append(d.members[group], p)
	}
}

func (d *directory) touch(p *Product) { d.unsaved[p], d.spoiled = true, true }

func (d *directory) settle(committed bool) { d.spoiled = d.spoiled && !committed }

// ensure returns the named product, which it makes if need be.
func (d *directory) ensure(name link.Name) *Product {
	if p := d.byKey[name.Key]; p != nil {
		return p
	}
	vendor, known := d.vendors[name.Vendor]
	if !known {
		vendor = Vendor{ID: d.lastVendor + 1, Slug: name.Vendor, Name: cmp.Or(name.VendorName, link.Humanize(name.Vendor))}
		d.newVendors = append(d.newVendors, vendor)
	}
	id := d.lastProduct + 1
	d.put(Product{ID: id, GroupID: id, Vendor: vendor, Slug: name.Product, Name: cmp.Or(name.ProductName, link.Humanize(name.Product))})
	d.touch(d.byID[id])
	return d.byID[id]
}

// Product returns the product that a user means by a vendor and a name, and makes it if there is none.
func (e *Editor) Product(vendor, name string) (Product, bool) {
	p := e.directory.byKey[link.Key{Vendor: strings.ToLower(strings.TrimSpace(vendor)), Product: strings.ToLower(strings.TrimSpace(name))}]
	if p == nil {
		named, ok := link.NewName(vendor, name)
		if !ok {
			return Product{}, false
		}
		if same, ok := e.knowledge.Same(named.Key); ok && same.Likeness() == named.Likeness() {
			named.Key = same
		}
		p = e.directory.ensure(named)
	}
	if !e.knowledge.Knows(p.Key()) {
		e.Teach(link.Listed(p.Key()), 1)
		e.regroup(p)
	}
	if !p.Listed {
		p.Listed = true
		e.directory.touch(p)
	}
	return *p, true
}

// SaveProducts stores new products now, for rows that refer to them.
func (e *Editor) SaveProducts(ctx context.Context) error { return e.directory.flush(ctx, e.Tx, e.seq) }

func (d *directory) flush(ctx context.Context, tx *store.Tx, seq int64) error {
	vendors := store.Bulk{Query: "INSERT INTO vendors (id, slug, name) VALUES ..."}
	for _, v := range d.newVendors {
		vendors.Add(v.ID, v.Slug, v.Name)
	}
	products := store.Bulk{Query: `INSERT INTO products (id, seq, vendor_id, slug, name, group_id, link_count, listed) VALUES ...
		ON CONFLICT (id) DO UPDATE SET seq = excluded.seq, name = excluded.name, group_id = excluded.group_id,
			link_count = excluded.link_count, listed = excluded.listed`}
	for _, p := range byID(d.unsaved) {
		products.Add(p.ID, seq, p.Vendor.ID, p.Slug, p.Name, p.GroupID, p.LinkCount, p.Listed)
	}
	d.newVendors = nil
	clear(d.unsaved)
	return tx.Insert(ctx, &vendors, &products)
}
