package project

import (
	"context"
	"slices"
	"strings"
	"time"

	"vulnfeed/internal/account"
	"vulnfeed/internal/fault"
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

// Action names a kind of change.
type Action string

var actions []Action

func action(name Action) Action {
	actions = append(actions, name)
	return name
}

// The actions.
var (
	ProjectCreated      = action("project.created")
	ProjectUpdated      = action("project.updated")
	TokenCreated        = action("token.created")
	TokenRevoked        = action("token.revoked")
	SubscriptionCreated = action("subscription.created")
	SubscriptionUpdated = action("subscription.updated")
	SubscriptionDeleted = action("subscription.deleted")
	AlertRead           = action("alert.read")
	AlertUnread         = action("alert.unread")
	WebhookCreated      = action("webhook.created")
	WebhookUpdated      = action("webhook.updated")
	WebhookDeleted      = action("webhook.deleted")
	MemberCreated       = action("member.created")
	MemberUpdated       = action("member.updated")
	MemberDeleted       = action("member.deleted")
)

// Deed is a change of state in a project.
type Deed struct {
	Action   Action
	Target   string
	Old, New string
}

// Record writes deeds to the project's activity log, in the transaction that does them.
func (a Access) Record(ctx context.Context, tx *store.Tx, deeds ...Deed) error {
	rows := store.Bulk{Query: `INSERT INTO activity (project_id, action, actor_type, actor_email, token_name, token_prefix,
		ip_address, target, old, new, created_at) VALUES ...`}
	now, by := store.Now(), a.Actor
	for _, d := range deeds {
		rows.Add(a.Project.ID, string(d.Action), by.Type, by.Email, by.TokenName, by.TokenPrefix, by.Address, d.Target, d.Old, d.New, now)
	}
	return tx.Insert(ctx, &rows)
}

// LogEntry is a line of the activity log.
type LogEntry struct {
	ID int64
	Actor
	Deed
	CreatedAt time.Time
}

// LogFilter selects lines of the activity log. Its zero value selects all.
type LogFilter struct {
	Action                      Action
	ActorEmail, ActorType       string
	CreatedAfter, CreatedBefore time.Time
}

// Log returns a page of the project's activity, newest first, and its length.
func (s *Service) Log(ctx context.Context, a Access, f LogFilter, page store.Page) ([]LogEntry, int, error) {
	if err := a.Require(Activity.Read(), account.ActivityLog); err != nil {
		return nil, 0, err
	}
	if f.Action != "" && !slices.Contains(actions, f.Action) {
		return nil, 0, fault.Field("action", "%.40q is not an action: use one of %v", f.Action, actions)
	}
	var w store.Where
	w.Add("project_id = ?", a.Project.ID)
	w.AddText("action = ?", string(f.Action))
	w.AddText("actor_email = ?", strings.ToLower(f.ActorEmail))
	w.AddText("actor_type = ?", f.ActorType)
	w.AddSpan("created_at", f.CreatedAfter, f.CreatedBefore)
	into := func(e *LogEntry) []any {
		return []any{&e.ID, &e.Action, &e.Type, &e.Email, &e.TokenName, &e.TokenPrefix, &e.Address, &e.Target, &e.Old, &e.New, &e.CreatedAt}
	}
	return store.Paged(ctx, s.DB.Querier, page, into,
		"id, action, actor_type, actor_email, token_name, token_prefix, ip_address, target, old, new, created_at", "activity"+w.String(), "id DESC", w.Args...)
}
