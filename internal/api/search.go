package api

import (
	"context"
	"net/http"
	"strings"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/project"
	"vulnfeed/internal/search"
	"vulnfeed/internal/store"
	"vulnfeed/internal/wire"
)

// SearchFilters is the input of a search by form fields.
type SearchFilters struct {
	Paging
	Q               string `query:"q" maxLength:"500" example:"log4j" doc:"Words, and phrases in double quotes. Each must be in the id, the title, the description or a product's name."`
	Severity        string `query:"severity" example:"critical,high"`
	CVSSMin         string `query:"cvss_min" example:"7" doc:"From 0 to 10."`
	CVSSMax         string `query:"cvss_max" doc:"From 0 to 10."`
	PublishedAfter  string `query:"published_after" example:"2026-01-31" doc:"A date or an RFC 3339 time, which is included."`
	PublishedBefore string `query:"published_before" doc:"A date or an RFC 3339 time, which is left out."`
	Vendor          string `query:"vendor" example:"apache" doc:"A slug."`
	Product         string `query:"product" example:"log4j" doc:"A slug."`
	OrderBy         string `query:"order_by" example:"-cvss_score" doc:"published, last_modified, cvss_score, severity, epss or id. A leading - reverses it. Newest first by default."`
}

func (in SearchFilters) filter() (search.Filter, error) {
	var f filters
	filter := search.Filter{
		Text: in.Q, Severities: f.severities("severity", in.Severity), MinScore: f.number("cvss_min", in.CVSSMin, 10), MaxScore: f.number("cvss_max", in.CVSSMax, 10),
		PublishedAfter: f.time("published_after", in.PublishedAfter), PublishedBefore: f.time("published_before", in.PublishedBefore),
		Vendor: in.Vendor, Product: in.Product, OrderBy: in.OrderBy,
	}
	return filter, f.err()
}

// catalogRoute is a route that reads the catalogue.
func catalogRoute(id, path, summary string) route {
	return route{id: id, method: http.MethodGet, path: path, summary: summary, resource: project.Vulnerabilities}
}

func (s *Server) searchRoutes() {
	advanced := catalogRoute("advanced-search", "/api/vulnerability/advanced-search", "Search the catalogue by words and filters")
	advanced.budget, advanced.public = addressBudget, true
	handle(s, advanced, s.advancedSearch)
	handle(s, catalogRoute("quick-search", "/api/vulnerability/quick-search", "Search the catalogue by words, an exact id first"), s.quickSearch)
	for _, name := range []string{"vulnerabilities", "vulns"} {
		handle(s, catalogRoute("list-project-"+name, inProject+"/"+name, "Search the CVEs of the subscribed products"), s.projectVulnerabilities)
	}
}

func (s *Server) brief(e catalog.Entry) wire.Vulnerability {
	return s.Site.Vulnerability(e, wire.Brief)
}

type finder func(context.Context, project.Access, search.Filter, store.Page) ([]catalog.Entry, int, error)

func (s *Server) find(ctx context.Context, c call, in SearchFilters, first string, find finder) (List[wire.Vulnerability], error) {
	filter, err := in.filter()
	if err != nil {
		return List[wire.Vulnerability]{}, err
	}
	filter.First = first
	return list(s, c, in.Paging, s.brief, func(p store.Page) ([]catalog.Entry, int, error) { return find(ctx, c.Access, filter, p) })
}

func (s *Server) advancedSearch(ctx context.Context, c call, in *SearchFilters) (List[wire.Vulnerability], error) {
	return s.find(ctx, c, *in, "", s.Search.Find)
}

func (s *Server) quickSearch(ctx context.Context, c call, in *SearchFilters) (List[wire.Vulnerability], error) {
	return s.find(ctx, c, *in, strings.TrimSpace(in.Q), s.Search.Find)
}

func (s *Server) projectVulnerabilities(ctx context.Context, c call, in *struct {
	ProjectPath
	SearchFilters
}) (List[wire.Vulnerability], error) {
	return s.find(ctx, c, in.SearchFilters, "", s.Search.OfProject)
}
