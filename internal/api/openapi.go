package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// OpenAPI returns the document that describes every route.
func (s *Server) OpenAPI() ([]byte, error) { return json.MarshalIndent(s.api.OpenAPI(), "", "  ") }

const apiDescription = "Every route also answers under /api/v1/, and with a slash at its end. " +
	"x-feature names what the owner's tier must have, and x-budget the rate budget that a request spends."

// describe gives the operation of a route, with its scope, its tier and its errors.
func (s *Server) describe(r route) huma.Operation {
	op := huma.Operation{
		OperationID: r.id, Method: r.method, Path: r.path, Summary: r.summary, DefaultStatus: r.status, MaxBodyBytes: maxBody + 1,
		Tags:       []string{strings.ReplaceAll(string(cmp.Or(r.resource, "project")), "_", " ")},
		Security:   []map[string][]string{{"token": {}}},
		Extensions: map[string]any{"x-budget": cmp.Or(r.budget, projectBudget)},
		Responses:  map[string]*huma.Response{},
	}
	failures := map[int]string{
		http.StatusBadRequest:      "An input is wrong.",
		http.StatusUnauthorized:    "The token is missing, unknown, expired or revoked.",
		http.StatusNotFound:        "The project is not the token's, or the object or page does not exist.",
		http.StatusTooManyRequests: "The rate budget is spent.",
	}
	if r.resource != "" {
		op.Security[0]["token"] = []string{string(r.scope())}
		failures[http.StatusForbidden] = "The token lacks the scope, or the owner's tier a feature or room."
	}
	if r.method != http.MethodGet {
		failures[http.StatusRequestEntityTooLarge] = "The body is larger than 1 MB."
	}
	if r.public {
		op.Description = "With --public-catalog, this needs no token."
	}
	if len(r.features) > 0 {
		op.Extensions["x-feature"] = r.features[0]
	}
	problem := s.api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Problem](), true, "")
	for status, text := range failures {
		response := &huma.Response{Description: text, Content: map[string]*huma.MediaType{"application/json": {Schema: problem}}, Headers: map[string]*huma.Param{}}
		for _, name := range errorHeaders[status] {
			response.Headers[name] = &huma.Param{Schema: &huma.Schema{Type: huma.TypeString}}
		}
		op.Responses[strconv.Itoa(status)] = response
	}
	return op
}

var errorHeaders = map[int][]string{
	http.StatusForbidden:       {"X-Required-Scope", "X-Required-Tier"},
	http.StatusTooManyRequests: {"Retry-After"},
}
