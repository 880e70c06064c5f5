// Package api is the REST API. A handler reads the request, calls one service and answers.
package api

import (
	"context"
	"log/slog"
	"net/http"
	"net/netip"
	"path"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"vulnfeed/internal/alert"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/feed"
	"vulnfeed/internal/notify"
	"vulnfeed/internal/notify/webhook"
	"vulnfeed/internal/project"
	"vulnfeed/internal/ratelimit"
	"vulnfeed/internal/search"
	"vulnfeed/internal/store"
	"vulnfeed/internal/wire"
)

// Services is what the API calls.
type Services struct {
	DB       *store.DB
	Catalog  *catalog.Catalog
	Feeds    *feed.Feeds
	Projects *project.Service
	Search   *search.Service
	Alerts   *alert.Service
	Queue    *notify.Queue
	Webhooks *webhook.Channel
	Site     wire.Site
	Log      *slog.Logger
}

// Options is how the operator has set the API up.
type Options struct {
	NoRateLimits   bool
	PublicCatalog  bool
	TrustedProxies []netip.Prefix
}

// Server serves the API.
type Server struct {
	Services
	Options

	mux     *http.ServeMux
	api     huma.API
	limiter *ratelimit.Limiter
}

// New returns the API with all its routes.
func New(services Services, options Options) *Server {
	s := &Server{Services: services, Options: options, mux: http.NewServeMux(), limiter: ratelimit.New(mostBudgets)}
	config := huma.DefaultConfig("vulnfeed", "1")
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "", "", "", nil
	config.Info.Description = apiDescription
	config.AllowAdditionalPropertiesByDefault = true
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	s.api = humago.New(s.mux, config)

	s.mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, health{"ok"}) })
	s.mux.HandleFunc("GET /readyz", s.ready)
	s.mux.HandleFunc("/", s.noRoute)
	s.catalogRoutes()
	s.searchRoutes()
	s.cveqlRoutes()
	s.lookupRoutes()
	s.intelRoutes()
	s.feedRoutes()
	s.projectRoutes()
	s.memberRoutes()
	s.activityRoutes()
	s.subscriptionRoutes()
	s.alertRoutes()
	s.webhookRoutes()
	return s
}

type health struct {
	Status string `json:"status"`
}

func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	if !s.Search.Index.Ready() {
		writeProblem(w, &Problem{status: http.StatusServiceUnavailable, Detail: "the search index is still loading"})
	} else if _, err := catalog.Seq(r.Context(), s.DB.Querier); err != nil {
		writeProblem(w, &Problem{status: http.StatusServiceUnavailable, Detail: "the database does not answer"})
	} else {
		writeJSON(w, http.StatusOK, health{"ready"})
	}
}

type originalPathKey struct{}

// ServeHTTP answers each route under /api/ and /api/v1/, with and without its last slash, and never redirects.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	routed := r.WithContext(context.WithValue(r.Context(), originalPathKey{}, r.URL.EscapedPath()))
	address := *r.URL
	address.Path, address.RawPath = path.Clean("/"+address.Path), ""
	if rest, versioned := strings.CutPrefix(address.Path, "/api/v1/"); versioned {
		address.Path = "/api/" + rest
	}
	routed.URL = &address
	s.mux.ServeHTTP(w, routed)
}

func (s *Server) noRoute(w http.ResponseWriter, r *http.Request) {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		probe := *r
		probe.Method = method
		if _, pattern := s.mux.Handler(&probe); pattern != "/" && pattern != "" {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		writeProblem(w, &Problem{status: http.StatusNotFound, Detail: "there is no such route"})
		return
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	writeProblem(w, &Problem{status: http.StatusMethodNotAllowed, Detail: "this route takes only " + strings.Join(allowed, ", ")})
}
