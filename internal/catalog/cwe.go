package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"vulnfeed/internal/store"
)

// SaveCWEs stores the names of weaknesses, by ids such as "CWE-79". It removes none.
func (c *Catalog) SaveCWEs(ctx context.Context, names map[string]string) (counts Counts, err error) {
	err = c.Edit(ctx, func(e *Editor) error {
		before, err := CWENames(ctx, e.Tx.Querier, slices.AppendSeq([]string{}, maps.Keys(names)))
		if err != nil {
			return err
		}
		rows := store.Bulk{Query: "INSERT INTO cwes (id, name) VALUES ... ON CONFLICT (id) DO UPDATE SET name = excluded.name"}
		for id, name := range names {
			switch counts.Records++; before[id] {
			case name:
				counts.Unchanged++
				continue
			case "":
				counts.Created++
			default:
				counts.Updated++
			}
			rows.Add(id, name)
		}
		if _, err := e.Tx.Exec(ctx, "UPDATE catalog SET cwe_seq = seq"); err != nil {
			return err
		}
		return e.Tx.Insert(ctx, &rows)
	})
	return counts, err
}

// CWENames returns the names of those weaknesses that have one.
func CWENames(ctx context.Context, q store.Querier, ids []string) (map[string]string, error) {
	names := map[string]string{}
	if len(ids) == 0 {
		return names, nil
	}
	err := q.Each(ctx, func(r store.Row) error {
		var id, name string
		err := r.Scan(&id, &name)
		names[id] = name
		return err
	}, "SELECT id, name FROM cwes WHERE id = ANY($1)", ids)
	if err != nil {
		return nil, fmt.Errorf("read CWE names: %w", err)
	}
	return names, nil
}
