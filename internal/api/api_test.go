package api_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"vulnfeed/internal/account"
	"vulnfeed/internal/api"
	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/project"
)

func TestProjectDetail(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		owner := s.Project("pro")
		owner.Subscribe("apache/tomcat")
		c := s.WithToken(owner, project.Token{Name: "agent", MCP: true, Scopes: []project.Scope{"alerts:read"}})
		if !regexp.MustCompile(`^vf_[a-z0-9]{8}_[a-z0-9]{40}$`).MatchString(c.Token) {
			t.Errorf("token = %q", c.Token)
		}
		for _, form := range []string{"/api/projects/%d/", "/api/projects/%d", "/api/v1/projects/%d/", "/api/v1//projects/%d"} {
			p := Get[api.Project](c, fmt.Sprintf(form, c.ProjectID))
			if p.Tier.Name != "pro" || !p.Tier.Features[account.MCP].Enabled || p.Tier.Features[account.Slack].Enabled || *p.Tier.Limits.Subscriptions != 100 ||
				!p.Token.MCP || p.Token.Prefix != c.Token[:11] || p.ProductSubscriptions != 1 {
				t.Errorf("%s = %s", form, Quote(p))
			}
		}
		tokens, err := s.Projects.Tokens(t.Context(), c.ProjectID)
		Must(t, err)
		var stored string
		Must(t, s.DB.One(t.Context(), "SELECT hash FROM tokens WHERE id = $1", c.TokenID).Scan(&stored))
		if len(tokens) != 2 || len(stored) != 64 || strings.Contains(stored, c.Token[12:]) {
			t.Errorf("tokens = %+v, stored as %q", tokens, stored)
		}
	})
}

func TestErrors(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c, free := s.Project("pro"), s.Project("free")
		reader := s.WithToken(free, project.Token{Name: "reader", Scopes: []project.Scope{"alerts:read"}})
		expired := s.WithToken(c, project.Token{Name: "expired", ExpiresAt: time.Now().Add(time.Hour)})
		_, err := s.DB.Exec(t.Context(), "UPDATE tokens SET expires_at = $1 WHERE id = $2", time.Now(), expired.TokenID)
		Must(t, err)
		disabled := s.Project("pro")
		_, err = s.Accounts.SetDisabled(t.Context(), disabled.Owner, true)
		Must(t, err)
		nobody := &Client{T: t, URL: s.URL, ProjectID: c.ProjectID}
		for _, tc := range []struct {
			client        *Client
			request, body string
			status        int
			want          string // in the body or the headers
		}{
			{nobody, "GET P/?token=" + c.Token, "", 401, "Bearer"},
			{expired, "GET P/", "", 401, "expired"},
			{disabled, "GET P/", "", 401, "disabled"},
			{reader, fmt.Sprintf("PUT /api/projects/%d/webhooks/", c.ProjectID), "{", 404, "no such project"},
			{reader, "PUT P/webhooks/", "{", 403, "X-Required-Scope:[integrations:write]"},
			{free, "PUT P/webhooks/", "{", 403, "X-Required-Tier:[pro]"},
			{c, "PUT P/webhooks/", `{"url":"https://example.org","payload_format":"adaptive_card"}`, 403, "X-Required-Tier:[enterprise]"},
			{c, "PUT P/webhooks/", "{", 400, `"field":"body"`},
			{c, "PUT P/webhooks/", "", 400, `"field":"body"`},
			{c, "PUT P/webhooks/", "[]", 400, `"field":"body"`},
			{c, "PUT P/webhooks/", "{}", 400, `"field":"url"`},
			{c, "PUT P/webhooks/", `{"url":"ftp://example.org"}`, 400, `"field":"url"`},
			{c, "PUT P/webhooks/", `{"url":"https://example.org/\u0000"}`, 400, `"field":"url"`},
			{c, "PUT P/webhooks/", "{\"url\":\"https://example.org/\xff\"}", 400, `"field":"url"`},
			{c, "PUT P/webhooks/", `{"url":"https://example.org","enabled":"yes"}`, 400, `"field":"enabled"`},
			{c, "PUT P/webhooks/", strings.Repeat("[", 100), 400, "nested"},
			{c, "PUT P/webhooks/", strings.Repeat(" ", 1<<20+1), 413, "1 MB"},
			{c, "GET P/webhooks/", "", 404, "no webhook"},
			{c, "POST P/products/", `{"product_ids":["7"]}`, 400, `"field":"product_ids[0]"`},
			{c, "POST P/products/", `{"product_ids":[1e30]}`, 400, `"field":"product_ids`},
			{c, "POST /api/cveql/search/", `{"query":"id=x","page":1.0}`, 400, `"field":"page"`},
			{c, "POST P/products/", `{}`, 400, `"field":"product_ids"`},
			{c, "POST P/products/", `{"products":[{"vendor":"n/a","name":"n/a"}]}`, 400, `"field":"products[0].name"`},
			{c, "GET P/alerts/?page=0", "", 400, `"field":"page"`},
			{c, "GET P/alerts/?page=99999999999999999999", "", 400, `"field":"page"`},
			{c, "GET P/alerts/?page_size=-1", "", 400, `"field":"page_size"`},
			{c, "GET P/alerts/?page=2", "", 404, "past the end"},
			{c, "GET P/alerts/?is_read=maybe", "", 400, `"field":"is_read"`},
			{c, "GET P/alerts/?severity=awful", "", 400, `"field":"severity"`},
			{c, "GET P/alerts/?status=lost", "", 400, `"field":"status"`},
			{c, "GET P/alerts/?order_by=id%3B--", "", 400, `"field":"order_by"`},
			{c, "GET P/alerts/?created_after=soon", "", 400, `"field":"created_after"`},
			{c, "GET P/products/search/?q=%00", "", 400, `"field":"q"`},
			{c, "GET P/products/search/?q=%zz", "", 400, `"field":"q"`},
			{c, "POST P/alerts/7/mark-as-read/", "", 404, "no alert 7"},
			{c, "POST P/alerts/seven/mark-as-read/", "", 404, "alert_id"},
			{c, "GET /api/vulnerability/CVE-2030-0001/", "", 404, "not in the catalogue"},
			{c, "GET /api/vulnerability/%00/", "", 404, "not a CVE id"},
			{c, "GET /api/nothing/", "", 404, "no such route"},
			{c, "DELETE P/alerts/", "", 405, "Allow:[GET]"},
		} {
			method, path, _ := strings.Cut(tc.request, " ")
			reply := tc.client.Do(method, path, tc.body)
			var problem api.Problem
			err := json.Unmarshal([]byte(reply.Body), &problem)
			if reply.Status != tc.status || !strings.Contains(fmt.Sprint(reply.Body, reply.Header), tc.want) || err != nil ||
				problem.Detail == "" || (len(problem.Errors) > 0) != (tc.status == 400) || reply.Header.Get("Content-Type") != "application/json" {
				t.Errorf("%s %.40q = %d %s %v, want %d with %s", tc.request, tc.body, reply.Status, reply.Body, reply.Header, tc.status, tc.want)
			}
		}
	})
}
