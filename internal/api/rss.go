package api

import (
	"html"
	"io"
	"net/http"
	"strings"

	"github.com/gorilla/feeds"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/cveql"
	"vulnfeed/internal/index"
	"vulnfeed/internal/project"
	"vulnfeed/internal/store"
	"vulnfeed/internal/vuln"
)

const feedLength = 50

func (s *Server) feedRoutes() {
	for name, kind := range map[string]struct {
		title      string
		severities []string
	}{
		"latest":            {"Latest CVEs", nil},
		"severity/high":     {"Latest CVEs of high or critical severity", []string{"high", "critical"}},
		"severity/critical": {"Latest CVEs of critical severity", []string{"critical"}},
	} {
		query := cveql.And{cveql.Not{Query: cveql.OneOf("status", vuln.StatusRejected)}}
		if kind.severities != nil {
			query = append(query, cveql.OneOf("severity", kind.severities...))
		}
		s.mux.Handle("GET /rssfeed/"+name+".xml", s.feed(kind.title, query, "application/rss+xml", (*feeds.Feed).WriteRss))
		s.mux.Handle("GET /rssfeed/"+name+".atom", s.feed(kind.title, query, "application/atom+xml", (*feeds.Feed).WriteAtom))
	}
}

func (s *Server) feed(title string, query cveql.Query, mediaType string, write func(*feeds.Feed, io.Writer) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var entries []catalog.Entry
		access, err := s.check(w, route{method: http.MethodGet, resource: project.Vulnerabilities, public: true}, r)
		if err == nil {
			entries, _, err = s.Search.Select(r.Context(), access, index.Selection{Query: query, Order: index.Newest}, store.Page{Number: 1, Size: feedLength})
		}
		if err != nil {
			writeProblem(w, s.problem(r, err))
			return
		}
		feed := &feeds.Feed{
			Title: "vulnfeed: " + title, Link: &feeds.Link{Href: string(s.Site) + r.URL.Path}, Author: &feeds.Author{Name: "vulnfeed"}, Updated: store.Now(),
			Description: "This product uses data from the NVD API but is not endorsed or certified by the NVD.",
		}
		for _, e := range entries {
			page := s.Site.Page(e.ID)
			feed.Add(&feeds.Item{
				// Readers take a description for HTML, and many a title too.
				Title: e.ID + ": " + strings.NewReplacer("<", "‹", ">", "›").Replace(e.Headline()), Id: page, Link: &feeds.Link{Href: page},
				Description: html.EscapeString("Severity: " + e.Severity().String() + ". " + vuln.Clip(e.Description, 4000)),
				Created:     e.Published, Updated: e.Modified,
			})
		}
		w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
		_ = write(feed, w) // fails only if the client has gone
	}
}
