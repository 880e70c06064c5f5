package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/cveql"
	"vulnfeed/internal/project"
	"vulnfeed/internal/store"
	"vulnfeed/internal/wire"
)

// QueryText is a CVEQL query.
type QueryText struct {
	Query string `json:"query" example:"severity = \"critical\" and published after -7d"`
}

// QuerySearch is a query with its page and order. The query string's page and page_size come before the body's.
type QuerySearch struct {
	QueryText
	Page     int    `json:"page,omitempty" minimum:"1" maximum:"1000000"`
	PageSize int    `json:"page_size,omitempty" minimum:"1" maximum:"1000000" doc:"More than 100 counts as 100."`
	OrderBy  string `json:"order_by,omitempty" example:"-epss" doc:"id, severity, or a number or date field. A leading - reverses it. Newest first by default."`
}

// Validation says whether a query can be run.
type Validation struct {
	Valid bool        `json:"valid"`
	Error *QueryError `json:"error"`
}

// QueryError is what is wrong with a query.
type QueryError struct {
	_        struct{} `nullable:"true"`
	Message  string   `json:"message"`
	Position int      `json:"position" doc:"The number of characters before the place."`
}

// QuerySchema describes the language.
type QuerySchema struct {
	Fields   []QueryField `json:"fields"`
	Examples []string     `json:"examples"`
}

// QueryField is something that a query can test.
type QueryField struct {
	Name        string           `json:"name"`
	Aliases     []string         `json:"aliases,omitempty"`
	Type        cveql.Type       `json:"type" enum:"text,enum,number,date,boolean"`
	Operators   []cveql.Operator `json:"operators"`
	Values      []string         `json:"values,omitempty" doc:"Those of an enum."`
	Description string           `json:"description"`
}

func (s *Server) cveqlRoutes() {
	at := func(method, name, summary string) route {
		return route{id: "cveql-" + name, method: method, path: "/api/cveql/" + name, summary: summary, resource: project.Vulnerabilities, budget: cveqlBudget}
	}
	handle(s, at(http.MethodGet, "introspect", "List the fields and operators of CVEQL"), introspect)
	handle(s, at(http.MethodPost, "validate", "Check a CVEQL query without running it"), validate)
	handle(s, at(http.MethodPost, "search", "Run a CVEQL query"), s.runQuery)
}

func introspect(context.Context, call, *struct{}) (QuerySchema, error) {
	show := func(f *cveql.Field) QueryField {
		return QueryField{f.Name, f.Aliases, f.Type, f.Operators(), f.Choices, f.Description}
	}
	return QuerySchema{wire.Map(cveql.Fields, show), cveql.Examples}, nil
}

func validate(_ context.Context, _ call, in *struct{ Body QueryText }) (Validation, error) {
	_, err := cveql.Parse(in.Body.Query, time.Now())
	if wrong, ok := errors.AsType[*cveql.Error](err); ok {
		return Validation{Error: &QueryError{Message: wrong.Message, Position: wrong.Position}}, nil
	}
	return Validation{Valid: true}, err
}

func (s *Server) runQuery(ctx context.Context, c call, in *struct {
	Page     int `query:"page" minimum:"1" maximum:"1000000" doc:"So that the same body can be posted to next."`
	PageSize int `query:"page_size" minimum:"1" maximum:"1000000"`
	Body     QuerySearch
}) (List[wire.Vulnerability], error) {
	paging := Paging{cmp.Or(in.Page, in.Body.Page, 1), cmp.Or(in.PageSize, in.Body.PageSize, defaultPageSize)}
	return list(s, c, paging, s.brief, func(p store.Page) ([]catalog.Entry, int, error) {
		return s.Search.Query(ctx, c.Access, in.Body.Query, in.Body.OrderBy, p)
	})
}
