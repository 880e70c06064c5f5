package apptest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"vulnfeed/internal/api"
	"vulnfeed/internal/notify/webhook"
)

// Receiver is the far end of a webhook.
type Receiver struct {
	URL, Secret string

	mu    sync.Mutex
	posts []Post
}

// Post is a request that a Receiver got.
type Post struct {
	webhook.Payload
	Header http.Header
	Body   []byte
}

// Receive points the project's webhook at a new receiver. answer, which may be nil, gets each post and its number from 1.
func (c *Client) Receive(answer func(w http.ResponseWriter, p Post, n int)) *Receiver {
	c.T.Helper()
	r := &Receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		p := Post{Header: request.Header}
		var err error
		if p.Body, err = io.ReadAll(request.Body); err != nil {
			return // the sender died
		}
		if err := json.Unmarshal(p.Body, &p.Payload); err != nil {
			c.T.Errorf("the webhook's body is not JSON: %v", err)
		}
		r.mu.Lock()
		r.posts = append(r.posts, p)
		n := len(r.posts)
		r.mu.Unlock()
		if answer != nil {
			answer(w, p, n)
		}
	}))
	c.T.Cleanup(server.Close)
	r.URL = server.URL + "/hook?sig=a-secret-signature"
	r.Secret = Call[api.Webhook](c, http.StatusOK, http.MethodPut, "P/webhooks/", api.WebhookSettings{URL: r.URL}).SigningSecret
	return r
}

// Posts returns what has come so far.
func (r *Receiver) Posts() []Post {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.posts)
}

// Host is a feed host, whose files a test can swap.
type Host struct {
	URL string

	mu       sync.Mutex
	routes   map[string]http.HandlerFunc
	requests []string
}

// NewHost starts a host on which every path is 404.
func NewHost(t testing.TB) *Host {
	h := &Host{routes: map[string]http.HandlerFunc{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		handler := h.routes[r.URL.Path]
		h.requests = append(h.requests, r.URL.Path)
		h.mu.Unlock()
		if handler == nil {
			handler = http.NotFound
		}
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	h.URL = server.URL
	return h
}

// Handle sets what answers a path. nil makes it 404 again.
func (h *Host) Handle(path string, handler http.HandlerFunc) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.routes[path] = handler
}

// Put serves content at a path.
func (h *Host) Put(path string, content []byte) {
	h.Handle(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		_, _ = w.Write(content)
	})
}

// Requests returns the paths asked for since the last call.
func (h *Host) Requests() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	requests := h.requests
	h.requests = nil
	return requests
}

// PutNVD serves one of NVD's feed files, such as "2024" or "modified", with its .meta.
func (h *Host) PutNVD(name string, made time.Time, records ...fmt.Stringer) {
	page := Page(made, records...)
	h.Put("/nvdcve-2.0-"+name+".json.gz", Gzip(page))
	h.Put("/nvdcve-2.0-"+name+".meta", Meta(made, page))
}

// PutEmptyNVD serves all of NVD's feed files with no records.
func (h *Host) PutEmptyNVD(made time.Time) {
	for year := 2002; year <= time.Now().Year()+1; year++ {
		h.PutNVD(strconv.Itoa(year), made)
	}
	h.PutNVD("modified", made)
}

// Sync runs one round of a source against an address.
func (s *Server) Sync(name, address string) error {
	source := *s.Feeds.Find(name)
	source.URL = address
	_, err := s.Feeds.Sync(s.T.Context(), &source)
	return err
}
