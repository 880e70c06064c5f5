package api_test

import (
	"fmt"
	"net/http"
	"net/netip"
	"strconv"
	"strings"
	"testing"

	"vulnfeed/internal/app"
	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/project"
)

const advancedSearch = "/api/vulnerability/advanced-search"

// spendAll checks that a budget has exactly n requests left.
func spendAll(t *testing.T, c *Client, path string, n int) {
	t.Helper()
	for left := n - 1; left >= 0; left-- {
		if r := c.Do("GET", path, nil); r.Status != 200 || r.Header.Get("RateLimit-Remaining") != strconv.Itoa(left) {
			t.Fatalf("%s with %d left = %d %v", path, left, r.Status, r.Header)
		}
	}
	r := c.Do("GET", path, nil)
	if wait, _ := strconv.Atoi(r.Header.Get("Retry-After")); r.Status != 429 || wait < 1 || wait > 60 || !strings.Contains(r.Body, "detail") {
		t.Errorf("%s past its budget = %+v", path, r)
	}
}

func TestEachRequestSpendsOneBudget(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c, other := s.Project("free"), s.Project("pro")
		sibling := s.WithToken(c, project.Token{Name: "no scopes"})
		spendAll(t, c, "/api/cveql/introspect/", 10)
		spendAll(t, c, advancedSearch, 30)
		if r := sibling.Do("GET", "P/alerts/", nil); r.Status != 403 || r.Header.Get("RateLimit-Limit") != "30" {
			t.Errorf("without the scope: %+v", r)
		}
		spendAll(t, c, "P/alerts/", 29)
		other.Header = http.Header{"X-Forwarded-For": {"203.0.113.9"}}
		got := fmt.Sprint(sibling.Do("GET", "P/alerts/", nil).Status, c.Do("GET", fmt.Sprint("/api/projects/", other.ProjectID), nil).Status,
			other.Do("GET", advancedSearch, nil).Status, (&Client{T: t, URL: s.URL}).Do("GET", advancedSearch, nil).Status)
		if got != "429 404 429 401" {
			t.Errorf("another token, another project's path, another project from the same address, and no token get %s", got)
		}
		spendAll(t, other, "/api/cveql/introspect/", 30)
		_, err := s.Accounts.SetTier(t.Context(), c.Owner, "starter")
		Must(t, err)
		spendAll(t, c, "P/", 60)
	}, func(_ *app.App, cfg *app.ServeConfig) { cfg.API.NoRateLimits = false })
}

func TestPublicCatalogueBehindAProxy(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		from := func(c *Client, hops string) *Client {
			c.Header = http.Header{"X-Forwarded-For": {hops}}
			return c
		}
		nobody := &Client{T: t, URL: s.URL}
		if r := from(s.Project("pro"), "2001:db8::1").Do("GET", advancedSearch, nil); r.Status != 200 {
			t.Errorf("with a token: %+v", r)
		}
		from(nobody, "2001:db8::2").Do("GET", "/rssfeed/latest.xml", nil)
		spendAll(t, from(nobody, "198.51.100.7, 2001:db8::3, 127.0.0.5"), advancedSearch, 28)
		spendAll(t, from(nobody, "198.51.100.7"), advancedSearch, 30)
		if r := nobody.Do("GET", "/api/vulnerability/quick-search?q=a", nil); r.Status != 401 {
			t.Errorf("quick search with no token: %+v", r)
		}
	}, func(_ *app.App, cfg *app.ServeConfig) {
		cfg.API.NoRateLimits, cfg.API.PublicCatalog, cfg.API.TrustedProxies = false, true, []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}
	})
}
