package main

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"vulnfeed/internal/app"
	"vulnfeed/internal/fault"
	"vulnfeed/internal/project"
	"vulnfeed/internal/store"
	"vulnfeed/internal/wire"
)

type tokenCmd struct {
	Create tokenCreateCmd `cmd:"" help:"Create a token, and print it this once."`
	List   tokenListCmd   `cmd:"" help:"List tokens, revoked ones too."`
	Revoke tokenRevokeCmd `cmd:"" help:"Revoke a token."`
}

type tokenRow struct {
	ID         int64           `json:"id"`
	ProjectID  int64           `json:"project_id"`
	Name       string          `json:"name"`
	Prefix     string          `json:"prefix"`
	Scopes     []project.Scope `json:"scopes"`
	MCP        bool            `json:"is_mcp_enabled"`
	ExpiresAt  *time.Time      `json:"expires_at"`
	LastUsedAt *time.Time      `json:"last_used_at"`
	RevokedAt  *time.Time      `json:"revoked_at"`
	Token      string          `json:"token,omitempty"`
}

func newTokenRow(t project.Token) tokenRow {
	return tokenRow{t.ID, t.ProjectID, t.Name, t.Prefix, t.Scopes, t.MCP, wire.Time(t.ExpiresAt), wire.Time(t.LastUsedAt), wire.Time(t.RevokedAt), ""}
}

func (t tokenRow) cells() []any {
	return []any{t.ID, t.ProjectID, t.Name, t.Prefix, t.MCP, t.ExpiresAt, t.LastUsedAt, t.RevokedAt, t.Scopes}
}

type tokenCreateCmd struct {
	Project    int64    `required:"" placeholder:"ID" help:"The project that it is for."`
	Name       string   `required:"" help:"Its name."`
	Scope      []string `required:"" placeholder:"RESOURCE:LEVEL" help:"vulnerabilities, subscriptions, alerts, integrations, activity_log or project, with read or write. Repeatable."`
	MoreScopes []string `arg:"" optional:"" name:"scope" help:"More scopes."`
	MCP        bool     `name:"mcp" help:"Enable it for the MCP server (Pro and Enterprise)."`
	Expires    string   `placeholder:"WHEN" help:"When it stops working: a date, an RFC 3339 time, or a span such as 90d or 12h."`
}

func (c *tokenCreateCmd) expiry() (time.Time, error) {
	if c.Expires == "" {
		return time.Time{}, nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(c.Expires, "d"), 10, 16); err == nil && strings.HasSuffix(c.Expires, "d") {
		return store.Now().AddDate(0, 0, int(days)), nil
	}
	if span, err := time.ParseDuration(c.Expires); err == nil {
		return store.Now().Add(span), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, c.Expires); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fault.Field("expires", "--expires: %q is not a date, a time or a span: use a value such as 2027-01-31 or 90d", c.Expires)
}

func (c *tokenCreateCmd) Run(e *env, a *app.App) error {
	scopes, scopesErr := project.ParseScopes(append(c.Scope, c.MoreScopes...))
	expiry, expiryErr := c.expiry()
	access, accessErr := a.Projects.AsSystem(e.ctx, c.Project)
	if err := cmp.Or(scopesErr, expiryErr, accessErr); err != nil {
		return err
	}
	t, raw, err := a.Projects.CreateToken(e.ctx, access, project.Token{Name: c.Name, Scopes: scopes, MCP: c.MCP, ExpiresAt: expiry})
	if err != nil {
		return err
	}
	row := newTokenRow(t)
	row.Token = raw
	return e.print(row, "%s", raw)
}

type tokenListCmd struct {
	Project int64 `placeholder:"ID" help:"Only this project's."`
}

func (c *tokenListCmd) Run(e *env, a *app.App) error {
	tokens, err := a.Projects.Tokens(e.ctx, c.Project)
	if err != nil {
		return err
	}
	return printList(e, "ID PROJECT NAME PREFIX MCP EXPIRES LAST_USED REVOKED SCOPES", wire.Map(tokens, newTokenRow))
}

type tokenRevokeCmd struct {
	Token   string `arg:"" optional:"" help:"The token's id or prefix."`
	ID      string `help:"The token's id, in place of the argument."`
	Prefix  string `help:"The token's prefix, in place of the argument."`
	Project int64  `placeholder:"ID" help:"Revoke it only if it is this project's."`
}

func (c *tokenRevokeCmd) Run(e *env, a *app.App) error {
	which := cmp.Or(c.Token, c.ID, c.Prefix)
	if which == "" {
		return fault.Field("token", "name the token by its id or prefix, as \"admin token list\" shows them")
	}
	tokens, err := a.Projects.Tokens(e.ctx, c.Project)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(tokens, func(t project.Token) bool {
		return strconv.FormatInt(t.ID, 10) == which || strings.HasPrefix(which, t.Prefix)
	})
	if i < 0 { // the argument may be a whole token, so it is not repeated
		return fault.New(fault.NotFound, "there is no such token: \"admin token list\" shows their ids and prefixes")
	}
	access, err := a.Projects.AsSystem(e.ctx, tokens[i].ProjectID)
	if err != nil {
		return err
	}
	t, err := a.Projects.RevokeToken(e.ctx, access, tokens[i].ID)
	if err != nil {
		return err
	}
	return e.print(newTokenRow(t), "Token %d, %s, is revoked.", t.ID, t.Prefix)
}
