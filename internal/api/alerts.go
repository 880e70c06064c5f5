package api

import (
	"context"
	"net/http"

	"vulnfeed/internal/alert"
	"vulnfeed/internal/project"
	"vulnfeed/internal/store"
	"vulnfeed/internal/wire"
)

// AlertPath names an alert.
type AlertPath struct {
	ProjectPath
	AlertID int64 `path:"alert_id"`
}

// Marked is the result of marking all alerts.
type Marked struct {
	Marked int `json:"marked" doc:"How many alerts were unread."`
}

func (s *Server) alertRoutes() {
	at := func(id, method, below, summary string) route {
		return route{id: id, method: method, path: inProject + "/alerts" + below, summary: summary, resource: project.Alerts}
	}
	handle(s, at("list-alerts", http.MethodGet, "", "List alerts"), s.listAlerts)
	handle(s, at("get-alert", http.MethodGet, "/{alert_id}", "Get an alert"), s.getAlert)
	handle(s, at("mark-alert-read", http.MethodPost, "/{alert_id}/mark-as-read", "Mark an alert as read"), s.markAlert(true))
	handle(s, at("mark-alert-unread", http.MethodPost, "/{alert_id}/mark-as-unread", "Mark an alert as unread"), s.markAlert(false))
	handle(s, at("mark-all-alerts-read", http.MethodPost, "/mark-all-as-read", "Mark all alerts as read"), s.markAllRead)
}

// CreatedRange selects by time of creation.
type CreatedRange struct {
	CreatedAfter  string `query:"created_after" example:"2026-01-31" doc:"A date or an RFC 3339 time, which is included."`
	CreatedBefore string `query:"created_before" doc:"A date or an RFC 3339 time, which is left out."`
}

func (s *Server) listAlerts(ctx context.Context, c call, in *struct {
	ProjectList
	CreatedRange
	IsRead   string `query:"is_read" example:"false"`
	Severity string `query:"severity" example:"critical,high"`
	Status   string `query:"status" enum:"new,investigating,affected,not_affected,accepted,resolved"`
	State    string `query:"state" enum:"active,withdrawn,outdated"`
	OrderBy  string `query:"order_by" default:"-created_at" doc:"created_at, severity or is_read. A leading - reverses it."`
}) (List[wire.Alert], error) {
	var f filters
	filter := alert.Filter{
		Read: f.boolean("is_read", in.IsRead), Severities: f.severities("severity", in.Severity), Status: in.Status, State: alert.State(in.State),
		CreatedAfter: f.time("created_after", in.CreatedAfter), CreatedBefore: f.time("created_before", in.CreatedBefore), OrderBy: in.OrderBy,
	}
	show := func(a alert.Alert) wire.Alert { return s.Site.Alert(a, wire.Brief) }
	return filtered(s, c, f, in.Paging, show, func(p store.Page) ([]alert.Alert, int, error) { return s.Alerts.List(ctx, c.Access, filter, p) })
}

func (s *Server) oneAlert(a alert.Alert, err error) (wire.Alert, error) {
	if err != nil {
		return wire.Alert{}, err
	}
	return s.Site.Alert(a, wire.Full), nil
}

func (s *Server) getAlert(ctx context.Context, c call, in *AlertPath) (wire.Alert, error) {
	return s.oneAlert(s.Alerts.Get(ctx, c.Access, in.AlertID))
}

func (s *Server) markAlert(read bool) func(context.Context, call, *AlertPath) (wire.Alert, error) {
	return func(ctx context.Context, c call, in *AlertPath) (wire.Alert, error) {
		return s.oneAlert(s.Alerts.Mark(ctx, c.Access, in.AlertID, read))
	}
}

func (s *Server) markAllRead(ctx context.Context, c call, _ *ProjectPath) (Marked, error) {
	n, err := s.Alerts.MarkAllRead(ctx, c.Access)
	return Marked{n}, err
}
