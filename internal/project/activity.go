package project

import (
	"context"

	"vulnfeed/internal/store"
)

// Actor is who acts, and from where.
type Actor struct {
	Type                   string // user, api_token or system
	Email                  string
	TokenName, TokenPrefix string
	Address                string
}

// System is the service itself, or its operator at the command line.
var System = Actor{Type: "system"}

// Deed is a change of state in a project.
type Deed struct {
	Action   string
	Target   string
	Old, New string
}

// Record writes deeds to the project's activity log, in the transaction that does them.
func (a Access) Record(ctx context.Context, tx *store.Tx, deeds ...Deed) error {
	rows := store.Bulk{Query: `INSERT INTO activity (project_id, action, actor_type, actor_email, token_name, token_prefix,
		ip_address, target, old, new, created_at) VALUES ...`}
	now, by := store.Now(), a.Actor
	for _, d := range deeds {
		rows.Add(a.Project.ID, d.Action, by.Type, by.Email, by.TokenName, by.TokenPrefix, by.Address, d.Target, d.Old, d.New, now)
	}
	return tx.Insert(ctx, &rows)
}
