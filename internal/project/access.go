package project

import (
	"slices"
	"strings"

	"vulnfeed/internal/account"
	"vulnfeed/internal/fault"
)

// Resource is a group of routes that a scope opens.
type Resource string

// The resources.
const (
	Vulnerabilities Resource = "vulnerabilities"
	Subscriptions   Resource = "subscriptions"
	Alerts          Resource = "alerts"
	Integrations    Resource = "integrations"
	Activity        Resource = "activity_log"
	Settings        Resource = "project"
)

// Resources lists them all.
var Resources = []Resource{Vulnerabilities, Subscriptions, Alerts, Integrations, Activity, Settings}

// Scope is a level of access to a resource, such as "alerts:write".
type Scope string

// Read is the scope for reading r.
func (r Resource) Read() Scope { return Scope(r + ":read") }

// Write is the scope for changing r. It implies Read.
func (r Resource) Write() Scope { return Scope(r + ":write") }

// ParseScopes reads scopes, and keeps the higher level of each resource.
func ParseScopes(texts []string) ([]Scope, error) {
	given := map[Scope]bool{}
	for _, text := range texts {
		scope := Scope(strings.ToLower(strings.TrimSpace(text)))
		if !slices.ContainsFunc(Resources, func(r Resource) bool { return scope == r.Read() || scope == r.Write() }) {
			return nil, fault.Field("scope", "%.60q is not a scope: use RESOURCE:read or RESOURCE:write, with one of %v", text, Resources)
		}
		given[scope] = true
	}
	scopes := []Scope{}
	for _, r := range Resources {
		if given[r.Write()] {
			scopes = append(scopes, r.Write())
		} else if given[r.Read()] {
			scopes = append(scopes, r.Read())
		}
	}
	return scopes, nil
}

// Access is a caller's standing in a project. Every service method that acts for a caller takes one.
type Access struct {
	Project Project
	Tier    account.Tier
	Actor   Actor
	// Token is nil unless the caller came with one.
	Token *Token

	tiers account.Tiers
}

// Require returns a fault unless the caller has the scope, and the owner's tier has the features.
func (a Access) Require(scope Scope, features ...account.Feature) error {
	if a.Token != nil {
		resource, _, _ := strings.Cut(string(scope), ":")
		if !slices.Contains(a.Token.Scopes, scope) && !slices.Contains(a.Token.Scopes, Resource(resource).Write()) {
			err := fault.New(fault.Forbidden, "the token lacks the scope %s", scope)
			err.Scope = string(scope)
			return err
		}
		if a.Token.MCP { // such a token is dormant while the tier lacks MCP
			features = append(slices.Clip(features), account.MCP)
		}
	}
	for _, f := range features {
		if err := a.tiers.Require(a.Tier, f); err != nil {
			return err
		}
	}
	return nil
}
