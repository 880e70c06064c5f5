package catalog

import (
	"cmp"
	"maps"
	"slices"

	"vulnfeed/internal/link"
)

// regroup puts a product in the group of the one that it is known to be. No
// link, subscription or alert is rewritten, so a later call can undo it.
func (e *Editor) regroup(p *Product) {
	d, root := e.directory, p
	if same, ok := e.knowledge.Same(p.Key()); ok {
		root = d.ensure(link.Name{Key: same})
	}
	if p.GroupID == root.ID {
		return
	}
	d.join(p, root.ID)
	d.touch(p)
	for _, other := range append(slices.Clone(d.members[p.ID]), root) {
		e.regroup(other)
	}
}

// regroupFamily has a product's group worked out again, and with it those of the
// other products of its vendor, which may be other names for it. Unless all is
// set, that leaves out the products of NVD, which only the dictionary joins.
func (e *Editor) regroupFamily(key link.Key, all bool) {
	d, family := e.directory, key.Family()
	d.unsureFamilies[family] = d.unsureFamilies[family] || all
	if p := d.byKey[key]; p != nil {
		d.unsure[p] = true
	}
}

func (e *Editor) regroupUnsure() {
	d := e.directory
	for family, all := range d.unsureFamilies {
		for _, p := range d.families[family] {
			if all || !e.knowledge.Official(p.Key()) {
				d.unsure[p] = true
			}
		}
	}
	for _, p := range byID(d.unsure) {
		e.regroup(p)
	}
	clear(d.unsureFamilies)
	clear(d.unsure)
}

func byID(products map[*Product]bool) []*Product {
	return slices.SortedFunc(maps.Keys(products), func(a, b *Product) int { return cmp.Compare(a.ID, b.ID) })
}
