// Package apptest runs the whole service inside a test, and makes up records for it.
package apptest

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"vulnfeed/internal/account"
	"vulnfeed/internal/app"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/notify"
	"vulnfeed/internal/project"
	"vulnfeed/internal/store"
	"vulnfeed/internal/store/storetest"
)

// Server is a running service with every source off.
type Server struct {
	*app.App
	T      testing.TB
	URL    string
	Config store.Config
	Output *Buffer

	users atomic.Int32
}

// Buffer collects output from several goroutines.
type Buffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// Option changes a server before it starts.
type Option func(*app.App, *app.ServeConfig)

// Each runs test against a server on each kind of database.
func Each(t *testing.T, test func(*testing.T, *Server), options ...Option) {
	t.Helper()
	storetest.Each(t, func(t *testing.T, cfg store.Config) { test(t, Start(t, cfg, options...)) })
}

// Start starts a server that may reach loopback, retries at once and has no rate limits.
func Start(t testing.TB, cfg store.Config, options ...Option) *Server {
	t.Helper()
	s := &Server{T: t, Config: cfg, Output: &Buffer{}}
	var err error
	s.App, err = app.Open(t.Context(), cfg, s.Output)
	Must(t, err)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	Must(t, err)
	s.URL, s.Webhooks.Wait = "http://"+listener.Addr().String(), time.Millisecond
	Must(t, app.SetSources(s.Feeds.Sources, []string{"all=off"}, 0))
	serve := app.ServeConfig{Listener: listener, KeyFile: filepath.Join(cfg.Dir, "key"), AllowTargets: notify.Guard{netip.MustParsePrefix("127.0.0.0/8")}}
	serve.API.NoRateLimits = true
	for _, option := range options {
		option(s.App, &serve)
	}
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- s.Serve(ctx, serve) }()
	t.Cleanup(func() {
		stop()
		Must(t, <-stopped)
		Must(t, s.Close())
		if t.Failed() {
			t.Logf("the server's log:\n%s", s.Output)
		}
	})
	Eventually(t, "the server is ready", func() bool { return (&Client{T: t, URL: s.URL}).Do("GET", "/readyz", nil).Status == 200 })
	return s
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until done reports true. Its patience is far beyond any expected wait.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline, pause := time.Now().Add(3*time.Minute), time.Millisecond; !done(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		time.Sleep(pause)
	}
}

// Project makes an account on a tier with one project, and returns a client with every scope.
func (s *Server) Project(tier string) *Client {
	s.T.Helper()
	email := fmt.Sprintf("owner%d@example.org", s.users.Add(1))
	_, err := s.Accounts.Create(s.T.Context(), account.NewUser{Email: email, Tier: tier})
	Must(s.T, err)
	p, err := s.Projects.Create(s.T.Context(), project.System, email, "Production")
	Must(s.T, err)
	token := project.Token{Name: "everything"}
	for _, r := range project.Resources {
		token.Scopes = append(token.Scopes, r.Write())
	}
	return s.WithToken(&Client{T: s.T, URL: s.URL, ProjectID: p.ID, Owner: email}, token)
}

// WithToken returns a client of the same project with a new token.
func (s *Server) WithToken(c *Client, token project.Token) *Client {
	s.T.Helper()
	access, err := s.Projects.AsSystem(s.T.Context(), c.ProjectID)
	Must(s.T, err)
	other := *c
	token, other.Token, err = s.Projects.CreateToken(s.T.Context(), access, token)
	Must(s.T, err)
	other.TokenID = token.ID
	return &other
}

// File writes a file in a new folder, and returns its path.
func File(t testing.TB, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Must(t, os.WriteFile(path, content, 0o600))
	return path
}

// Import imports a file with the given content.
func (s *Server) Import(content []byte) catalog.Counts {
	s.T.Helper()
	counts, err := s.Feeds.Import(s.T.Context(), []string{File(s.T, "feed", content)}, false)
	Must(s.T, err)
	Must(s.T, s.Search.Index.Refresh(s.T.Context()))
	return counts
}

// Load imports records as one NVD page. With none, it only ends NVD's baseline.
func (s *Server) Load(records ...fmt.Stringer) catalog.Counts {
	s.T.Helper()
	return s.Import(Page(time.Time{}, records...))
}

// Settled waits until no delivery is pending.
func (s *Server) Settled() {
	s.T.Helper()
	Eventually(s.T, "all deliveries have ended", func() bool {
		var pending int
		Must(s.T, s.DB.One(s.T.Context(), "SELECT count(*) FROM deliveries WHERE state = 'pending'").Scan(&pending))
		return pending == 0
	})
}
