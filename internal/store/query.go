package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"
)

type connection interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// Querier reads, inside a transaction or outside. Parameters are $1, $2 and on.
// A time.Time is stored as microseconds, and a []string or []int64 goes with "= ANY($1)".
type Querier struct {
	conn   connection
	sqlite bool
}

// Row is one row of a result.
type Row struct{ rows *sql.Rows }

// Scan copies the row's columns into dest.
func (r Row) Scan(dest ...any) error { return r.rows.Scan(scanTargets(dest)...) }

// ErrNoRows is returned by One when the query finds nothing.
var ErrNoRows = sql.ErrNoRows

func (q Querier) exec(ctx context.Context, query string, args []any) (int64, error) {
	result, err := q.conn.ExecContext(ctx, q.translate(query), q.values(args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Each calls fn for every row. fn must not query: the connection is busy.
func (q Querier) Each(ctx context.Context, fn func(Row) error, query string, args ...any) error {
	rows, err := q.conn.QueryContext(ctx, q.translate(query), q.values(args)...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := fn(Row{rows}); err != nil {
			return err
		}
	}
	return errors.Join(rows.Err(), rows.Close())
}

// Single is a query for one row, which runs when it is scanned.
type Single func(dest ...any) error

// Scan runs the query and copies its row into dest, or returns ErrNoRows.
func (s Single) Scan(dest ...any) error { return s(dest...) }

// One prepares a query for one row.
func (q Querier) One(ctx context.Context, query string, args ...any) Single {
	return func(dest ...any) error {
		found := false
		err := q.Each(ctx, func(r Row) error { found = true; return r.Scan(dest...) }, query, args...)
		if err == nil && !found {
			return ErrNoRows
		}
		return err
	}
}

// All returns every row as a T. columns says where in a T each column goes.
func All[T any](ctx context.Context, q Querier, columns func(*T) []any, query string, args ...any) ([]T, error) {
	items := []T{}
	err := q.Each(ctx, func(r Row) error {
		var item T
		if err := r.Scan(columns(&item)...); err != nil {
			return err
		}
		items = append(items, item)
		return nil
	}, query, args...)
	return items, err
}

// Column is the columns function of All for a query with one column.
func Column[T any](value *T) []any { return []any{value} }

// Page selects a part of a list. Number counts from 1.
type Page struct{ Number, Size int }

// Offset is the number of items before the page.
func (p Page) Offset() int { return (p.Number - 1) * p.Size }

// Paged returns one page of "SELECT columns FROM from ORDER BY order", and the number of rows in all.
func Paged[T any](ctx context.Context, q Querier, page Page, into func(*T) []any, columns, from, order string, args ...any) ([]T, int, error) {
	var count int
	if err := q.One(ctx, "SELECT count(*) FROM "+from, args...).Scan(&count); err != nil {
		return nil, 0, err
	}
	query := fmt.Sprintf("SELECT %s FROM %s ORDER BY %s LIMIT $%d OFFSET $%d", columns, from, order, len(args)+1, len(args)+2)
	items, err := All(ctx, q, into, query, append(args, page.Size, page.Offset())...)
	return items, count, err
}

// Where collects the conditions of a query with optional filters.
type Where struct {
	conditions []string
	Args       []any
}

// Add adds a condition in which "?" stands for arg.
func (w *Where) Add(condition string, arg any) {
	w.Args = append(w.Args, arg)
	w.conditions = append(w.conditions, strings.ReplaceAll(condition, "?", fmt.Sprintf("$%d", len(w.Args))))
}

// AddText adds a condition unless text is empty.
func (w *Where) AddText(condition, text string) {
	if text != "" {
		w.Add(condition, text)
	}
}

// AddSpan keeps a column from one time up to, but without, another. A zero time is no bound.
func (w *Where) AddSpan(column string, from, until time.Time) {
	if !from.IsZero() {
		w.Add(column+" >= ?", from)
	}
	if !until.IsZero() {
		w.Add(column+" < ?", until)
	}
}

// String is the WHERE clause.
func (w *Where) String() string { return " WHERE " + strings.Join(w.conditions, " AND ") }

// Cut returns a page of a list that is in memory.
func Cut[T any](items []T, p Page) []T {
	start := min(p.Offset(), len(items))
	return items[start:min(start+p.Size, len(items))]
}
