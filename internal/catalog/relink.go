package catalog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"vulnfeed/internal/link"
	"vulnfeed/internal/store"
	"vulnfeed/internal/vuln"
)

// Recent is how long after its publication a CVE can raise an alert by gaining a link that is not a CPE.
const Recent = 30 * 24 * time.Hour

const relinkBatch = 1000

// Relink links CVEs again if the linker has learned something since it last
// did, and returns how many changed. It covers the recent CVEs and the newest
// depth others; once a day it covers all.
func (c *Catalog) Relink(ctx context.Context, depth int, baseline bool) (changed int, err error) {
	var learned, recentLinked, allLinked int64
	var allLinkedAt time.Time
	err = c.db.One(ctx, "SELECT learned_seq, recent_linked_seq, all_linked_seq, all_linked_at FROM catalog").
		Scan(&learned, &recentLinked, &allLinked, &allLinkedAt)
	if err != nil {
		return 0, fmt.Errorf("read the state of linking: %w", err)
	}
	now := store.Now()
	daily := allLinked < learned && now.Sub(allLinkedAt) > 24*time.Hour
	if recentLinked >= learned && !daily {
		return 0, nil
	}
	var ids []string
	all := true
	err = c.db.Each(ctx, func(r store.Row) error {
		var id string
		var published time.Time
		if err := r.Scan(&id, &published); err != nil {
			return err
		}
		if daily || len(ids) < depth || now.Sub(published) <= Recent {
			ids = append(ids, id)
		} else {
			all = false
		}
		return nil
	}, "SELECT cve, published FROM vulns WHERE inferred ORDER BY published DESC")
	if err != nil {
		return 0, fmt.Errorf("list the CVEs to link again: %w", err)
	}
	if changed, err = c.relink(ctx, ids, baseline); err != nil {
		return changed, err
	}
	return changed, c.Edit(ctx, func(e *Editor) error {
		if all {
			allLinked, allLinkedAt = learned, now
			for _, p := range e.directory.byID {
				e.directory.unsure[p] = true
			}
		}
		_, err := e.Tx.Exec(ctx, "UPDATE catalog SET recent_linked_seq = $1, all_linked_seq = $2, all_linked_at = $3", learned, allLinked, allLinkedAt)
		return err
	})
}

func (c *Catalog) relink(ctx context.Context, ids []string, baseline bool) (changed int, err error) {
	slices.Sort(ids) // neighbours on disk
	pacer := c.db.Pacer()
	for batch := range slices.Chunk(ids, relinkBatch) {
		revisions := make([]revision, len(batch))
		for i, id := range batch {
			revisions[i] = revision{id: id, known: true, source: Linker, baseline: baseline}
		}
		err := c.Edit(ctx, func(e *Editor) error {
			err := e.revise(ctx, revisions)
			changed += len(e.updates)
			return err
		})
		if err != nil {
			return changed, err
		}
		pacer.Rest()
	}
	return changed, nil
}

// Upgrade relearns a catalogue that an earlier version of the linker made.
func (c *Catalog) Upgrade(ctx context.Context) error {
	var version int
	if err := c.db.One(ctx, "SELECT linker_version FROM catalog").Scan(&version); err != nil {
		return fmt.Errorf("read the linker's version: %w", err)
	}
	if version == link.Version {
		return nil
	}
	_, err := c.Relearn(ctx)
	return err
}

// Relearn counts the lessons of every record afresh, links every CVE again, and returns how many changed.
func (c *Catalog) Relearn(ctx context.Context) (changed int, err error) {
	var ids []string
	err = c.Edit(ctx, func(e *Editor) (err error) {
		counts := map[link.Tally]int{}
		for t := range e.knowledge.Learned() {
			counts[t] = 0
		}
		err = EachRecord(ctx, e.Tx.Querier, func(r *vuln.Record) {
			ids = append(ids, r.ID)
			for _, t := range link.Lessons(r) {
				counts[t]++
			}
		})
		for t, count := range counts {
			e.Teach(t, count)
		}
		return err
	})
	if err != nil {
		return 0, fmt.Errorf("learn from the catalogue: %w", err)
	}
	if changed, err = c.relink(ctx, ids, false); err != nil {
		return changed, err
	}
	_, err = c.db.Exec(ctx, "UPDATE catalog SET linker_version = $1", link.Version)
	return changed, err
}
