package store

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Bulk gathers the rows of one INSERT, to write them in few statements.
type Bulk struct {
	// Query holds "VALUES ..." where the rows go. With ON CONFLICT DO UPDATE, no two rows may share a key.
	Query  string
	width  int
	values []any
}

// Add adds a row.
func (b *Bulk) Add(row ...any) {
	b.width = len(row)
	b.values = append(b.values, row...)
}

// Insert writes the rows of each bulk, in order.
func (tx *Tx) Insert(ctx context.Context, bulks ...*Bulk) error {
	for _, b := range bulks {
		if len(b.values) == 0 {
			continue
		}
		if err := tx.insert(ctx, b); err != nil {
			return fmt.Errorf("%s: %w", strings.Join(strings.Fields(b.Query)[:3], " "), err)
		}
	}
	return nil
}

func (tx *Tx) insert(ctx context.Context, b *Bulk) error {
	values := tx.values(b.values)
	if !tx.sqlite {
		// Each statement is a round trip, so send many rows in one.
		for chunk := range slices.Chunk(values, 250*b.width) {
			if _, err := tx.SQL.ExecContext(ctx, b.sql(len(chunk)), chunk...); err != nil {
				return err
			}
		}
		return nil
	}
	// The SQLite driver starts a goroutine for each statement that can be cancelled.
	// The transaction still ends with its context.
	ctx = context.WithoutCancel(ctx)
	stmt, err := tx.SQL.PrepareContext(ctx, b.sql(b.width)) //nolint:sqlclosecheck // it misses the defer below
	if err != nil {
		return err
	}
	defer stmt.Close()
	for row := range slices.Chunk(values, b.width) {
		if _, err := stmt.ExecContext(ctx, row...); err != nil {
			return err
		}
	}
	return nil
}

func (b *Bulk) sql(values int) string {
	var rows strings.Builder
	rows.WriteString("VALUES (")
	for i := range values {
		if i > 0 && i%b.width == 0 {
			rows.WriteString("), (")
		} else if i > 0 {
			rows.WriteString(", ")
		}
		rows.WriteString("$" + strconv.Itoa(i+1))
	}
	return strings.Replace(b.Query, "VALUES ...", rows.String()+")", 1)
}
