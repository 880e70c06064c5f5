package api

import (
	"context"
	"net/http"
	"time"

	"vulnfeed/internal/account"
	"vulnfeed/internal/project"
	"vulnfeed/internal/wire"
)

// Project is a project with its tier, and the token that asks.
type Project struct {
	ID                   int64  `json:"id"`
	Name                 string `json:"name"`
	Slug                 string `json:"slug"`
	Tier                 Tier   `json:"tier"`
	Token                *Token `json:"token"`
	ProductSubscriptions int    `json:"product_subscriptions" doc:"The number of products that the project subscribes to."`
}

// Tier is what the project's owner may do.
type Tier struct {
	Name     string                      `json:"name" enum:"free,starter,pro,enterprise"`
	Features map[account.Feature]Feature `json:"features"`
	Limits   Limits                      `json:"limits"`
}

// Feature says whether a tier has a feature.
type Feature struct {
	Enabled bool `json:"enabled"`
}

// Limits holds a tier's numbers. Null means no limit.
type Limits struct {
	Requests      *int `json:"requests_per_minute"`
	CVEQLRequests *int `json:"cveql_requests_per_minute"`
	Projects      *int `json:"projects"`
	Subscriptions *int `json:"subscriptions"`
	MemberSlots   *int `json:"member_slots"`
}

// Token is an API token, without its secret.
type Token struct {
	_         struct{}        `nullable:"true"`
	Name      string          `json:"name"`
	Prefix    string          `json:"prefix"`
	Scopes    []project.Scope `json:"scopes"`
	MCP       bool            `json:"is_mcp_enabled"`
	ExpiresAt *time.Time      `json:"expires_at"`
}

func (s *Server) projectRoutes() {
	handle(s, route{id: "get-project", method: http.MethodGet, path: inProject, summary: "Get the project, its tier and the calling token"}, s.getProject)
	handle(s, route{id: "update-project", method: http.MethodPatch, path: inProject, summary: "Change the project's settings", resource: project.Settings}, s.updateProject)
}

// ProjectSettings holds the settings to change.
type ProjectSettings struct {
	Name *string `json:"name,omitempty" example:"Production"`
}

func (s *Server) updateProject(ctx context.Context, c call, in *struct {
	ProjectPath
	Body ProjectSettings
}) (_ Project, err error) {
	if in.Body.Name != nil {
		if c.Project.Name, err = s.Projects.Rename(ctx, c.Access, *in.Body.Name); err != nil {
			return Project{}, err
		}
	}
	return s.getProject(ctx, c, nil)
}

func (s *Server) getProject(ctx context.Context, c call, _ *ProjectPath) (Project, error) {
	limit := func(l account.Limit) *int {
		if l == account.NoLimit {
			return nil
		}
		return new(int(l))
	}
	t := c.Tier
	p := Project{ID: c.Project.ID, Name: c.Project.Name, Slug: c.Project.Slug, Tier: Tier{
		t.Name, map[account.Feature]Feature{},
		Limits{limit(t.Requests), limit(t.CVEQLRequests), limit(t.Projects), limit(t.Subscriptions), limit(t.MemberSlots)},
	}}
	for _, f := range s.Projects.Accounts.Tiers.Top().Features {
		p.Tier.Features[f] = Feature{t.Has(f)}
	}
	if token := c.Token; token != nil {
		p.Token = &Token{Name: token.Name, Prefix: token.Prefix, Scopes: token.Scopes, MCP: token.MCP, ExpiresAt: wire.Time(token.ExpiresAt)}
	}
	var err error
	p.ProductSubscriptions, err = s.Projects.CountSubscriptions(ctx, c.Access)
	return p, err
}
