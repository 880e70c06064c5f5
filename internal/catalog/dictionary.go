package catalog

import (
	"context"
	"slices"

	"vulnfeed/internal/link"
)

// DictionaryProduct is what the CPE dictionary says of a product.
type DictionaryProduct struct {
	link.Name
	// Entries is the number of its CPE names that were read. The dictionary
	// deletes none, so a reading with fewer than an earlier one is partial.
	Entries int
	// ReplacedBy is the product that most of them are deprecated in favour of, if any.
	ReplacedBy link.Key
}

// SaveDictionary stores titles and deprecations.
func (c *Catalog) SaveDictionary(ctx context.Context, products []DictionaryProduct) (counts Counts, err error) {
	pacer := c.db.Pacer()
	for batch := range slices.Chunk(products, 5000) {
		err := c.Edit(ctx, func(e *Editor) error {
			for _, p := range batch {
				switch counts.Records++; {
				case e.knowledge.Count(link.InDictionary(p.Key)) == 0:
					e.define(p)
					counts.Created++
				case e.define(p):
					counts.Updated++
				default:
					counts.Unchanged++
				}
			}
			for _, p := range batch {
				e.regroupFamily(p.Key, p.ReplacedBy != link.Key{})
			}
			return nil
		})
		if err != nil {
			return counts, err
		}
		pacer.Rest()
	}
	return counts, nil
}

func (e *Editor) define(d DictionaryProduct) (changed bool) {
	if d.Entries < e.knowledge.Count(link.InDictionary(d.Key)) {
		return false
	}
	learned := len(e.learned)
	e.Teach(link.InDictionary(d.Key), d.Entries)
	if old, replaced := e.knowledge.Replacement(d.Key); replaced && old != d.ReplacedBy {
		e.Teach(link.Replaced(d.Key, old), 0)
	}
	if d.ReplacedBy != (link.Key{}) {
		e.Teach(link.Replaced(d.Key, d.ReplacedBy), 1)
	}
	p := e.directory.ensure(d.Name)
	renamed := d.ProductName != "" && d.ProductName != p.Name
	if renamed {
		p.Name = d.ProductName
	}
	if renamed || !p.Listed {
		p.Listed = true
		e.directory.touch(p)
	}
	return renamed || len(e.learned) > learned
}
