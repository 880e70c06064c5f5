package notify

import (
	"context"
	"time"

	"vulnfeed/internal/alert"
	"vulnfeed/internal/project"
	"vulnfeed/internal/store"
)

// Attempt is a line of a channel's log.
type Attempt struct {
	Result
	ID         int64
	DeliveryID string
	// DeliveryState is where the whole delivery stands: pending, delivered, failed or skipped.
	DeliveryState string
	AlertID       int64
	CVE           string
	Reason        alert.Reason
	Number        int
	Milliseconds  int64
	CreatedAt     time.Time
}

// Attempts returns a page of a channel's log, newest first, and its length.
func (q *Queue) Attempts(ctx context.Context, a project.Access, channel Channel, page store.Page) ([]Attempt, int, error) {
	policy := channel.Policy()
	if err := a.Require(project.Integrations.Read(), policy.Feature); err != nil {
		return nil, 0, err
	}
	into := func(t *Attempt) []any {
		return []any{&t.ID, &t.DeliveryID, &t.DeliveryState, &t.AlertID, &t.CVE, &t.Reason, &t.Number, &t.StatusCode, &t.Body, &t.Failure, &t.Milliseconds, &t.CreatedAt}
	}
	return store.Paged(ctx, q.db.Querier, page, into,
		"t.id, d.id, d.state, a.id, a.cve, d.reason, t.attempt, t.status_code, t.response_body, t.error, t.duration_ms, t.created_at",
		`delivery_attempts t JOIN deliveries d ON d.id = t.delivery_id JOIN alerts a ON a.id = d.alert_id
			WHERE t.project_id = $1 AND d.channel = $2`, "t.id DESC", a.Project.ID, policy.Name)
}
