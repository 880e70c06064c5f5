package catalog

import (
	"context"
	"fmt"

	"vulnfeed/internal/store"
)

// SaveCWEs stores the names of weaknesses, by ids such as "CWE-79". It removes none.
func (c *Catalog) SaveCWEs(ctx context.Context, names map[string]string) (counts Counts, err error) {
	err = c.Edit(ctx, func(e *Editor) error {
		before, err := AllCWENames(ctx, e.Tx.Querier)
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
		if counts.Unchanged == counts.Records {
			return nil
		}
		if _, err := e.Tx.Exec(ctx, "UPDATE catalog SET cwe_seq = seq"); err != nil {
			return err
		}
		return e.Tx.Insert(ctx, &rows)
	})
	return counts, err
}

// AllCWENames returns the name of every weakness.
func AllCWENames(ctx context.Context, q store.Querier) (map[string]string, error) {
	return cweNames(ctx, q, "")
}

func cweNames(ctx context.Context, q store.Querier, where string, args ...any) (map[string]string, error) {
	names := map[string]string{}
	err := q.Each(ctx, func(r store.Row) error {
		var id, name string
		err := r.Scan(&id, &name)
		names[id] = name
		return err
	}, "SELECT id, name FROM cwes"+where, args...)
	if err != nil {
		return nil, fmt.Errorf("read CWE names: %w", err)
	}
	return names, nil
}
