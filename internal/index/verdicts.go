package index

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/bits-and-blooms/bitset"
	"golang.org/x/sync/errgroup"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/store"
	"vulnfeed/internal/vuln"
)

// mostRanges bounds the parsed ranges that are kept, at about 32 bytes each.
const mostRanges = 2_000_000

// verdictCache keeps the parsed ranges of the products that were looked up. A
// slot's CVE never changes, so only a change of a group's members outdates any.
type verdictCache struct {
	mu     sync.Mutex
	groups map[int64]*groupRulings
	size   int
}

type groupRulings struct {
	mu      sync.Mutex
	members []int64
	scale   vuln.Scale
	bySlot  map[slot]vuln.Rulings
}

func (c *verdictCache) group(id int64, members []int64) *groupRulings {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.groups == nil || c.size > mostRanges && c.groups[id] == nil {
		c.groups, c.size = map[int64]*groupRulings{}, 0
	}
	if g := c.groups[id]; g == nil || !slices.Equal(g.members, members) {
		c.groups[id] = &groupRulings{members: members, bySlot: map[slot]vuln.Rulings{}}
	}
	return c.groups[id]
}

// Affecting returns the ids of a page of the CVEs of a group of products, newest
// first and without those that do not affect the version, and their number.
func (x *Index) Affecting(ctx context.Context, group int64, version string, page store.Page) (ids []string, count int, err error) {
	var t *table
	var linked *bitset.BitSet
	var members []int64
	err = x.read(ctx, func(current *table) {
		t, linked = current, current.linkedTo([]int64{group})
		for i := range t.products {
			if t.products[i].GroupID == group {
				members = append(members, int64(i))
			}
		}
	})
	if err != nil {
		return nil, 0, err
	}
	g := t.verdicts.group(group, members)
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := x.compile(ctx, t, g, group, linked); err != nil {
		return nil, 0, err
	}
	probe := g.scale.Probe(version)
	keep(linked, func(s int) bool { return probe.Judge(g.bySlot[slot(s)]) != vuln.IsNotAffected })
	x.mu.RLock()
	defer x.mu.RUnlock()
	ids, count = t.page(linked, Newest, page)
	return ids, count, nil
}

// compile reads and parses the ranges that the cache lacks.
func (x *Index) compile(ctx context.Context, t *table, g *groupRulings, group int64, linked *bitset.BitSet) error {
	var ids []string
	slots := map[string]slot{}
	x.mu.RLock()
	for s := range linked.EachSet() {
		if _, known := g.bySlot[slot(s)]; !known {
			id := t.id(slot(s))
			ids, slots[id] = append(ids, id), slot(s)
		}
	}
	x.mu.RUnlock()
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(runtime.GOMAXPROCS(0))
	var one sync.Mutex
	size := 0
	for batch := range slices.Chunk(ids, 250) {
		readers.Go(func() error {
			entries, err := catalog.Entries(ctx, x.db.Querier, batch)
			one.Lock()
			defer one.Unlock()
			for id, e := range entries {
				rulings := g.scale.Compile(e.ClaimsOn(group))
				g.bySlot[slots[id]], size = rulings, size+1+rulings.Size()
			}
			return err
		})
	}
	err := readers.Wait()
	t.verdicts.mu.Lock()
	defer t.verdicts.mu.Unlock()
	t.verdicts.size += size
	return err
}
