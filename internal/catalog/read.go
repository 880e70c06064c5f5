package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"vulnfeed/internal/fault"
	"vulnfeed/internal/link"
	"vulnfeed/internal/store"
	"vulnfeed/internal/vuln"
)

// Link is a stored link.
type Link struct {
	link.Link
	Product   Product
	CreatedAt time.Time
}

// Entry is a CVE with its links, in the order of their products' keys.
type Entry struct {
	*vuln.Record
	Links []Link
	// EPSS and CWENames are set by Entries, and not in an Update.
	EPSS     *EPSS
	CWENames map[string]string
}

// Shown returns the links that are not hidden.
func (e Entry) Shown() []Link {
	return slices.DeleteFunc(slices.Clone(e.Links), func(l Link) bool { return l.Hidden })
}

// ClaimsOn returns what the CVE's authors say of the versions of a group of products.
func (e Entry) ClaimsOn(group int64) (claims []vuln.Claim) {
	links := slices.DeleteFunc(slices.Clone(e.Links), func(l Link) bool { return l.Product.GroupID != group })
	for _, c := range e.Claims {
		if slices.ContainsFunc(links, func(l Link) bool { return l.Covers(c) }) {
			claims = append(claims, c)
		}
	}
	return claims
}

// Get returns a CVE, by an id in any letter case.
func (c *Catalog) Get(ctx context.Context, id string) (Entry, error) {
	id, valid := vuln.ParseID(id)
	if !valid {
		return Entry{}, fault.New(fault.NotFound, "%.40q is not a CVE id: one looks like CVE-2024-3094", id)
	}
	entries, err := Entries(ctx, c.db.Querier, []string{id})
	if err == nil && entries[id].Record == nil {
		err = fault.New(fault.NotFound, "%s is not in the catalogue", id)
	}
	return entries[id], err
}

// Entries returns those of the given CVEs that are in the catalogue.
func Entries(ctx context.Context, q store.Querier, ids []string) (map[string]Entry, error) {
	statements, err := readStatements(ctx, q, ids)
	if err != nil {
		return nil, err
	}
	links, err := readLinks(ctx, q, ids)
	if err != nil {
		return nil, err
	}
	entries := make(map[string]Entry, len(ids))
	cwes := []string{}
	for id, all := range statements {
		if r := vuln.Merge(all); r != nil {
			entries[id], cwes = Entry{Record: r, Links: links[id]}, append(cwes, r.CWEs...)
		}
	}
	names, err := cweNames(ctx, q, " WHERE id = ANY($1)", cwes)
	if err != nil {
		return nil, err
	}
	scores, err := readEPSS(ctx, q, ids)
	if err != nil {
		return nil, err
	}
	for id, e := range entries {
		e.EPSS, e.CWENames = scores[id], names
		entries[id] = e
	}
	return entries, nil
}

func readStatements(ctx context.Context, q store.Querier, ids []string) (map[string][]*vuln.Statement, error) {
	return decodeStatements(ctx, q, ids, decodeWhole)
}

func decodeStatements(ctx context.Context, q store.Querier, ids []string, decode func([]byte, *vuln.Statement) error) (map[string][]*vuln.Statement, error) {
	statements := make(map[string][]*vuln.Statement, len(ids))
	if len(ids) == 0 {
		return statements, nil
	}
	err := q.Each(ctx, func(r store.Row) error {
		var id string
		var source vuln.Source
		var body sql.RawBytes
		if err := r.Scan(&id, &source, &body); err != nil {
			return err
		}
		s, err := unpack(id, source, body, decode)
		statements[id] = append(statements[id], s)
		return err
	}, "SELECT cve, source, body FROM statements WHERE cve = ANY($1)", ids)
	if err != nil {
		return nil, fmt.Errorf("read statements: %w", err)
	}
	return statements, nil
}

func readLinks(ctx context.Context, q store.Querier, ids []string) (map[string][]Link, error) {
	links := map[string][]Link{}
	if len(ids) == 0 {
		return links, nil
	}
	err := q.Each(ctx, func(r store.Row) error {
		var id string
		var l Link
		err := r.Scan(append(l.Product.Columns(), &id, &l.By, &l.Hidden, EvidenceColumn(&l.Evidence), &l.CreatedAt)...)
		l.Name.Key = l.Product.Key()
		links[id] = append(links[id], l)
		return err
	}, "SELECT "+ProductColumns+", l.cve, l.linked_by, l.hidden, l.evidence, l.created_at FROM "+ProductTables+
		" JOIN links l ON l.product_id = p.id WHERE l.cve = ANY($1)", ids)
	if err != nil {
		return nil, fmt.Errorf("read links: %w", err)
	}
	for _, all := range links {
		slices.SortFunc(all, func(a, b Link) int { return a.Name.Compare(b.Name.Key) })
	}
	return links, nil
}

// Event is a stored change of a CVE.
type Event struct {
	vuln.Change
	Source    string
	CreatedAt time.Time
}

// History returns a page of a CVE's changes, newest first, and their number.
func (c *Catalog) History(ctx context.Context, id string, page store.Page) ([]Event, int, error) {
	entry, err := c.Get(ctx, id)
	if err != nil {
		return nil, 0, err
	}
	return store.Paged(ctx, c.db.Querier, page, func(e *Event) []any { return []any{&e.Type, &e.Old, &e.New, &e.Source, &e.CreatedAt} },
		"type, old, new, source, created_at", "changes WHERE cve = $1", "seq DESC, type", entry.ID)
}

// EachRecord calls fn with every CVE, merged and with no links, in the order of their ids.
func EachRecord(ctx context.Context, q store.Querier, fn func(*vuln.Record)) error {
	ids, err := Changed(ctx, q, 0)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(ids, 1000) {
		statements, err := readStatements(ctx, q, batch)
		if err != nil {
			return err
		}
		for _, id := range batch {
			fn(vuln.Merge(statements[id]))
		}
	}
	return nil
}
