package api

import (
	"context"
	"net/http"
	"time"

	"vulnfeed/internal/account"
	"vulnfeed/internal/project"
	"vulnfeed/internal/store"
)

// Activity is a change of state in a project.
type Activity struct {
	ID          int64          `json:"id"`
	Action      project.Action `json:"action" example:"subscription.created"`
	ActorType   string         `json:"actor_type" enum:"user,api_token,system"`
	ActorEmail  string         `json:"actor_email" doc:"Empty unless a user acted."`
	TokenName   string         `json:"token_name"`
	TokenPrefix string         `json:"token_prefix"`
	IPAddress   string         `json:"ip_address"`
	Target      string         `json:"target" example:"apache/tomcat"`
	Old         string         `json:"old"`
	New         string         `json:"new"`
	CreatedAt   time.Time      `json:"created_at"`
}

func (s *Server) activityRoutes() {
	handle(s, route{
		id: "list-activity", method: http.MethodGet, path: inProject + "/activity-log", summary: "List the project's changes of state, newest first",
		resource: project.Activity, features: []account.Feature{account.ActivityLog},
	}, s.listActivity)
}

func (s *Server) listActivity(ctx context.Context, c call, in *struct {
	ProjectList
	CreatedRange
	Action     string `query:"action" example:"subscription.created"`
	ActorEmail string `query:"actor_email"`
	ActorType  string `query:"actor_type" enum:"user,api_token,system"`
}) (List[Activity], error) {
	var f filters
	filter := project.LogFilter{
		Action: project.Action(in.Action), ActorEmail: in.ActorEmail, ActorType: in.ActorType,
		CreatedAfter: f.time("created_after", in.CreatedAfter), CreatedBefore: f.time("created_before", in.CreatedBefore),
	}
	show := func(e project.LogEntry) Activity {
		return Activity{e.ID, e.Action, e.Type, e.Email, e.TokenName, e.TokenPrefix, e.Address, e.Target, e.Old, e.New, e.CreatedAt}
	}
	return filtered(s, c, f, in.Paging, show, func(p store.Page) ([]project.LogEntry, int, error) { return s.Projects.Log(ctx, c.Access, filter, p) })
}
