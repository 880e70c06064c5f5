package catalog

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"vulnfeed/internal/link"
	"vulnfeed/internal/store"
	"vulnfeed/internal/vuln"
)

// Update is a change to one CVE.
type Update struct {
	// Before has a nil Record for a CVE that is new to the catalogue.
	Before, After Entry
	Source        vuln.Source
	// At is when the source made the change.
	At       time.Time
	Baseline bool
}

// Linker is the source of the changes that come from linking again.
const Linker vuln.Source = "linker"

// revision replaces, or with no statement removes, what one source says of a CVE.
type revision struct {
	id        string
	known     bool // whether anything is stored about the CVE
	source    vuln.Source
	statement *vuln.Statement
	at        time.Time
	baseline  bool
}

// revise merges, links and stores the revised CVEs. The caller stores their statements afterwards.
func (e *Editor) revise(ctx context.Context, revisions []revision) error {
	updates, err := e.merge(ctx, revisions)
	if err != nil {
		return err
	}
	// The whole batch teaches before any of it is linked: a record that brings a
	// CNA's name together with its CPE joins the two before its alerts are decided.
	e.learn(updates)
	for i := range updates {
		u := &updates[i]
		for _, l := range e.knowledge.Links(u.After.Record) {
			p := e.directory.ensure(l.Name)
			e.directory.unsure[p] = true
			u.After.Links = append(u.After.Links, Link{Link: l, Product: *p, CreatedAt: e.now})
		}
	}
	e.regroupUnsure()
	return e.write(ctx, updates)
}

func (e *Editor) merge(ctx context.Context, revisions []revision) ([]Update, error) {
	var known []string
	for _, rev := range revisions {
		if rev.known {
			known = append(known, rev.id)
		}
	}
	statements, err := readStatements(ctx, e.Tx.Querier, known)
	if err != nil {
		return nil, err
	}
	links, err := readLinks(ctx, e.Tx.Querier, known)
	if err != nil {
		return nil, err
	}
	var updates []Update
	for _, rev := range revisions {
		before := vuln.Merge(statements[rev.id])
		after := before
		if rev.source != Linker {
			all := without(statements[rev.id], rev.source)
			if rev.statement != nil {
				all = append(all, rev.statement)
			}
			after = vuln.Merge(all)
		}
		if after != nil {
			updates = append(updates, Update{Entry{Record: before, Links: links[rev.id]}, Entry{Record: after}, rev.source, cmp.Or(rev.at, e.now), rev.baseline})
		}
	}
	return updates, nil
}

// learn counts the lessons of the new records in place of the old.
func (e *Editor) learn(updates []Update) {
	deltas := map[link.Tally]int{}
	for _, u := range updates {
		if u.Before.Record == u.After.Record {
			continue
		}
		for _, t := range link.Lessons(u.Before.Record) {
			deltas[t]--
		}
		for _, t := range link.Lessons(u.After.Record) {
			deltas[t]++
		}
	}
	for t, delta := range deltas {
		before := e.knowledge.Count(t)
		e.Teach(t, max(0, before+delta))
		if before == 0 && t.IsProduct() {
			e.regroupFamily(t.Product, false)
		}
	}
}

func (e *Editor) write(ctx context.Context, updates []Update) error {
	vulns := store.Bulk{Query: `INSERT INTO vulns (cve, seq, published, severity, inferred) VALUES ...
		ON CONFLICT (cve) DO UPDATE SET seq = excluded.seq, published = excluded.published,
			severity = excluded.severity, inferred = excluded.inferred`}
	links := store.Bulk{Query: "INSERT INTO links (cve, product_id, linked_by, hidden, evidence, created_at) VALUES ..."}
	changes := store.Bulk{Query: "INSERT INTO changes (cve, seq, type, source, old, new, created_at) VALUES ..."}
	var relinked []string
	for _, u := range updates {
		r := u.After.Record
		same := e.carryOver(u)
		if same && u.Source == Linker {
			continue
		}
		e.updates = append(e.updates, u)
		vulns.Add(r.ID, e.seq, r.Published, int(r.Severity()), link.Inferred(r))
		var diff []vuln.Change
		if u.Source != Linker {
			diff = vuln.Diff(u.Before.Record, r)
		}
		if !same && u.Before.Record != nil {
			relinked = append(relinked, r.ID)
			diff = vuln.DiffList(diff, vuln.ProductsChanged, u.Before.Shown(), u.After.Shown(), func(l Link) string { return l.Name.String() })
		}
		for _, c := range diff {
			changes.Add(r.ID, e.seq, string(c.Type), string(u.Source), c.Old, c.New, e.now)
		}
		if !same {
			e.count(u.Before.Links, -1)
			e.count(u.After.Links, 1)
			for _, l := range u.After.Links {
				links.Add(r.ID, l.Product.ID, string(l.By), l.Hidden, EncodeEvidence(l.Evidence), l.CreatedAt)
			}
		}
	}
	if len(relinked) > 0 {
		if _, err := e.Tx.Exec(ctx, "DELETE FROM links WHERE cve = ANY($1)", relinked); err != nil {
			return fmt.Errorf("remove old links: %w", err)
		}
	}
	return e.Tx.Insert(ctx, &vulns, &links, &changes)
}

// carryOver gives the update's links their products' present groups, and the
// new ones the age of those they continue. It reports whether the links are unchanged.
func (e *Editor) carryOver(u Update) (same bool) {
	same = len(u.Before.Links) == len(u.After.Links)
	before := make(map[int64]Link, len(u.Before.Links))
	for i, l := range u.Before.Links {
		u.Before.Links[i].Product = *e.directory.byID[l.Product.ID]
		before[l.Product.ID] = l
	}
	for i := range u.After.Links {
		l := &u.After.Links[i]
		l.Product = *e.directory.byID[l.Product.ID]
		old, existed := before[l.Product.ID]
		if existed {
			l.CreatedAt = old.CreatedAt
		}
		same = same && existed && old.By == l.By && old.Hidden == l.Hidden && EncodeEvidence(old.Evidence) == EncodeEvidence(l.Evidence)
	}
	return same
}

func (e *Editor) count(links []Link, delta int) {
	for _, l := range links {
		if !l.Hidden {
			p := e.directory.byID[l.Product.ID]
			p.LinkCount += delta
			e.directory.touch(p)
		}
	}
}
