package store

import (
	"context"
	"database/sql"
	"sync"
)

// prepared is a pool that parses each query once, as PostgreSQL's driver does
// by itself. On SQLite, parsing takes longer than most reads. Queries hold no values, so they are few.
type prepared struct {
	*sql.DB
	statements sync.Map // query → *sql.Stmt, which the pool closes
}

func (p *prepared) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	stmt, known := p.statements.Load(query)
	if !known {
		fresh, err := p.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		if stmt, known = p.statements.LoadOrStore(query, fresh); known {
			defer fresh.Close() // another caller was first
		}
	}
	return stmt.(*sql.Stmt).QueryContext(ctx, args...) //nolint:sqlclosecheck // the caller closes the rows
}
