package api_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"vulnfeed/internal/account"
	"vulnfeed/internal/api"
	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/project"
	"vulnfeed/internal/testenv"
	"vulnfeed/internal/wire"
)

var update = flag.Bool("update", false, "rewrite docs/openapi.json")

func document(t *testing.T) []byte {
	text, err := api.New(api.Services{}, api.Options{}).OpenAPI()
	Must(t, err)
	return append(text, '\n')
}

func TestOpenAPIDocumentIsCommitted(t *testing.T) {
	path := filepath.Join(testenv.Root(), "docs", "openapi.json")
	if *update {
		Must(t, os.WriteFile(path, document(t), 0o644))
	}
	committed, err := os.ReadFile(path)
	if Must(t, err); !bytes.Equal(committed, document(t)) {
		t.Error("the API has changed: run `go test ./internal/api -run Committed -update`, and check that the difference only adds")
	}
}

type operation struct {
	method, path string
	Security     []struct{ Token []string }
	Feature      account.Feature `json:"x-feature"`
	Parameters   []struct {
		Name, In string
		Required bool
		Schema   struct{ Examples []json.RawMessage }
	}
}

func operations(t *testing.T) (all []operation) {
	var doc struct {
		Paths map[string]map[string]operation
	}
	Must(t, json.Unmarshal(document(t), &doc))
	for path, methods := range doc.Paths {
		for method, op := range methods {
			op.method, op.path = strings.ToUpper(method), path
			all = append(all, op)
		}
	}
	// What deletes comes last.
	slices.SortFunc(all, func(a, b operation) int { return strings.Compare(b.method+b.path, a.method+a.path) })
	return all
}

// tenant is a project with one of each object.
type tenant struct {
	*Client
	objects map[string]any // by the name of the path parameter
}

func newTenant(s *Server, name string) tenant {
	c := s.Project("enterprise")
	product := c.Subscribe("acme/" + name)[0]
	c.Receive(nil)
	s.Load(New("CVE-2030-0001").CPE("acme:mine").CPE("acme:" + name).At(Day(0)))
	return tenant{c, map[string]any{
		"project_id": c.ProjectID, "product_id": product, "cve_id": "CVE-2030-0001", "alert_id": All[wire.Alert](c, "P/alerts/")[0].ID,
		"member_id": Call[api.Member](c, 201, "POST", "P/members/", api.NewMember{Email: "colleague@example.org"}).ID,
	}}
}

// address fills in a route's path and its required parameters.
func (tn tenant) address(t *testing.T, op operation, prefix string) string {
	path, query := prefix+strings.TrimPrefix(op.path, "/api/"), "/?"
	for _, p := range op.Parameters {
		switch {
		case p.In == "path" && tn.objects[p.Name] == nil:
			t.Fatalf("%s: the test has no %s", op.path, p.Name)
		case p.In == "path":
			path = strings.Replace(path, "{"+p.Name+"}", fmt.Sprint(tn.objects[p.Name]), 1)
		case p.Required:
			query += p.Name + "=" + strings.Trim(string(p.Schema.Examples[0]), `"`)
		}
	}
	return path + query
}

// The contract's own words, which the routes are held to.
var (
	resourceByPath = []struct {
		part     string
		resource project.Resource
	}{
		{"}/products", "subscriptions"}, {"}/subscriptions", "subscriptions"}, {"}/alerts", "alerts"}, {"}/webhooks", "integrations"},
		{"}/activity-log", "activity_log"}, {"}/members", "project"}, {"}/vuln", "vulnerabilities"}, {"/projects/", "project"}, {"/", "vulnerabilities"},
	}
	lowestTier = map[string]string{"list-by-cpe": "pro", "exploit-intel": "pro", "webhooks": "pro", "activity-log": "enterprise"}
	tierOrder  = []string{"free", "starter", "pro", "enterprise"}
)

// needs is the scope, which may be empty, and the tier that the contract gives a route.
func (op operation) needs() (scope project.Scope, tier string) {
	for _, r := range slices.Backward(resourceByPath) {
		if strings.Contains(op.path, r.part) {
			scope = map[bool]project.Scope{true: r.resource.Read(), false: r.resource.Write()}[op.method == "GET"]
		}
	}
	if op.method == "GET" && strings.HasSuffix(op.path, "{project_id}") {
		scope = ""
	}
	tier = "free"
	for part, lowest := range lowestTier {
		if strings.Contains(op.path, part) && op.method != "DELETE" { // what is dormant can still be removed
			tier = lowest
		}
	}
	return scope, tier
}

// TestEveryRouteChecksItsCaller walks the OpenAPI document, so no new route escapes it.
func TestEveryRouteChecksItsCaller(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		s.Load()
		mine, theirs := newTenant(s, "mine"), newTenant(s, "theirs")
		revoked := s.WithToken(mine.Client, project.Token{Name: "revoked", Scopes: []project.Scope{"alerts:write"}})
		access, err := s.Projects.AsSystem(t.Context(), mine.ProjectID)
		Must(t, err)
		_, err = s.Projects.RevokeToken(t.Context(), access, revoked.TokenID)
		Must(t, err)
		scoped, agentToken := map[project.Scope]*Client{}, project.Token{Name: "agent", MCP: true}
		for _, r := range project.Resources {
			agentToken.Scopes = append(agentToken.Scopes, r.Write())
			for _, scope := range []project.Scope{r.Read(), r.Write()} {
				scoped[scope] = s.WithToken(mine.Client, project.Token{Name: "one scope", Scopes: []project.Scope{scope}})
			}
		}
		agent := s.WithToken(mine.Client, agentToken)
		const body = `{"url":"http://127.0.0.1:1/","query":"id = x","role":"admin","versions":[],"product_ids":[1]}`
		for _, op := range operations(t) {
			scope, lowest := op.needs()
			if documented := op.Security[0].Token; strings.Join(documented, "") != string(scope) || (op.Feature == "") != (lowest == "free") {
				t.Errorf("%s %s documents %v and %q, want %s and the tier %s", op.method, op.path, documented, op.Feature, scope, lowest)
			}
			for _, prefix := range []string{"/api/", "/api/v1/"} {
				path := mine.address(t, op, prefix)
				// want is a status, or 0 for any that lets the caller in. Their broken body changes nothing.
				try := func(who string, c *Client, want int, header, value string) {
					r := c.Do(op.method, path, "{")
					admitted := r.Status == 200 || r.Status == 400 && op.method != "GET" || r.Status == 404 && op.method == "DELETE"
					if want == 0 && !admitted || want != 0 && (r.Status != want || r.Header.Get(header) != value) || !strings.HasPrefix(r.Body, "{") {
						t.Errorf("%s %s with %s = %d %s %v, want %d", op.method, path, who, r.Status, r.Body, r.Header, want)
					}
				}
				try("no token", &Client{T: t, URL: s.URL}, 401, "", "")
				try("a revoked token", revoked, 401, "", "")
				if strings.Contains(op.path, "{project_id}") {
					try("another project's token", theirs.Client, 404, "", "")
				}
				if strings.Count(op.path, "{") > 1 {
					foreign := theirs
					foreign.objects["project_id"] = mine.ProjectID
					if r := mine.Do(op.method, foreign.address(t, op, prefix), body); r.Status != 404 {
						t.Errorf("%s %s with another project's object = %d %s", op.method, op.path, r.Status, r.Body)
					}
				}
				for has, c := range scoped {
					enough := scope == "" || has == scope || strings.Replace(string(has), ":write", ":read", 1) == string(scope)
					try(string(has), c, map[bool]int{false: 403}[enough], "X-Required-Scope", string(scope))
				}
				for rank, tier := range tierOrder {
					_, err := s.Accounts.SetTier(t.Context(), mine.Owner, tier)
					Must(t, err)
					needed := slices.Index(tierOrder, lowest)
					try(tier, mine.Client, map[bool]int{true: 403}[rank < needed], "X-Required-Tier", lowest)
					if scope != "" {
						needed = max(needed, slices.Index(tierOrder, "pro"))
					}
					try("an MCP token on "+tier, agent, map[bool]int{true: 403}[rank < needed], "X-Required-Tier", tierOrder[needed])
				}
			}
		}
	})
}
