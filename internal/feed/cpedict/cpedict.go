// Package cpedict reads NVD's CPE dictionary, for the titles of products and for those that replace others.
package cpedict

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/cpe"
	"vulnfeed/internal/feed"
	"vulnfeed/internal/feed/cvejson"
	"vulnfeed/internal/link"
)

// Source is the dictionary's feed: an archive of API pages.
func Source() *feed.Source {
	s := feed.Daily("cpe", "https://nvd.nist.gov/feeds/json/cpe/2.0/nvdcpe-2.0.tar.gz", func(h *feed.Head) bool {
		return h.Has("products.cpe") || h.Has("products") && h.Has("resultsPerPage")
	}, parse)
	s.Interval = 24 * time.Hour
	return s
}

type name struct {
	CPEName string `json:"cpeName"`
}

type entry struct {
	name
	Deprecated   bool   `json:"deprecated"`
	DeprecatedBy []name `json:"deprecatedBy"`
	LastModified string `json:"lastModified"`
	Titles       []struct {
		Title string `json:"title"`
		Lang  string `json:"lang"`
	} `json:"titles"`
}

// product sums up the entries of one product. The dictionary has one for each version.
type product struct {
	catalog.DictionaryProduct
	replacedBy map[link.Key]int
}

type dictionary struct {
	products map[link.Key]*product
	newest   time.Time
}

func parse(_ context.Context, f *feed.File) error {
	d := feed.Gather(f, func() *dictionary { return &dictionary{products: map[link.Key]*product{}} })
	stream, n := feed.NewJSONStream(f), 0
	err := stream.Members(func(member string) error {
		if member != "products" {
			return stream.Skip()
		}
		return stream.Items(func(raw []byte) error {
			n++
			if err := d.add(raw); err != nil {
				return f.Load.Skip(fmt.Sprint(f.Name, ": entry ", n), err)
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	return stream.End()
}

func (d *dictionary) add(raw []byte) error {
	var item struct {
		CPE entry `json:"cpe"`
	}
	if err := feed.Unmarshal(raw, &item); err != nil {
		return err
	}
	e := item.CPE
	n, err := cpe.Parse(e.CPEName)
	if err != nil {
		return err
	}
	key := link.CPEKey(n.Vendor, n.Product)
	p := d.products[key]
	if p == nil {
		p = &product{}
		p.Key, d.products[key] = key, p
	}
	p.Entries++
	if modified := cvejson.Date(e.LastModified); modified.After(d.newest) {
		d.newest = modified
	}
	for _, t := range e.Titles {
		if p.ProductName == "" && strings.HasPrefix(t.Lang, "en") {
			p.Name = link.FromTitle(key, t.Title, n.Version)
		}
	}
	if e.Deprecated && len(e.DeprecatedBy) > 0 {
		if by, err := cpe.Parse(e.DeprecatedBy[0].CPEName); err == nil {
			if p.replacedBy == nil {
				p.replacedBy = map[link.Key]int{}
			}
			p.replacedBy[link.CPEKey(by.Vendor, by.Product)]++
		}
	}
	return nil
}

// Store saves the products. One is replaced when more than half its entries are, by one other product:
// a few misfiled versions join nothing, and nor does a product that was split into many.
func (d *dictionary) Store(ctx context.Context, l *feed.Load) error {
	if len(d.products) == 0 {
		return fmt.Errorf("the CPE dictionary: %w", feed.ErrNoEntries)
	}
	var products []catalog.DictionaryProduct
	for _, key := range slices.SortedFunc(maps.Keys(d.products), link.Key.Compare) {
		p := d.products[key]
		for other, n := range p.replacedBy {
			if other != key && 2*n > p.Entries {
				p.ReplacedBy = other
			}
		}
		products = append(products, p.DictionaryProduct)
	}
	return l.Direct(d.newest, func() (catalog.Counts, error) { return l.Catalog.SaveDictionary(ctx, products) })
}
