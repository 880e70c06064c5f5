package api

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"vulnfeed/internal/fault"
	"vulnfeed/internal/vuln"
)

// Problem is the body of every error.
type Problem struct {
	Detail string         `json:"detail"`
	Errors []FieldProblem `json:"errors,omitempty" doc:"With 400: what is wrong with each input."`

	status int
	header http.Header
}

// FieldProblem is what is wrong with one input.
type FieldProblem struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus is for huma.
func (p *Problem) GetStatus() int { return p.status }

// GetHeaders is for huma.
func (p *Problem) GetHeaders() http.Header { return p.header }

func init() {
	huma.NewError = inputProblem
	huma.DefaultArrayNullable = false
}

var missingField = regexp.MustCompile(`^expected required property (\S+) to be present`)

var unfitNumber = regexp.MustCompile(`cannot unmarshal number .*\.([a-z_]+)(?:\.\d+)? of type`)

// inputProblem puts what huma finds wrong with a request in our shape.
func inputProblem(status int, message string, causes ...error) huma.StatusError {
	if status != http.StatusBadRequest && status != http.StatusUnprocessableEntity {
		return &Problem{status: status, Detail: message}
	}
	var fields []FieldProblem
	for _, cause := range causes {
		detail, ok := errors.AsType[*huma.ErrorDetail](cause)
		if !ok {
			continue
		}
		place, field, _ := strings.Cut(detail.Location, ".")
		if place == "path" {
			return &Problem{status: http.StatusNotFound, Detail: "the path's " + field + " names nothing that exists"}
		}
		if m := missingField.FindStringSubmatch(detail.Message); m != nil {
			field, detail.Message = strings.TrimPrefix(field+"."+m[1], "."), "is required"
		}
		if m := unfitNumber.FindStringSubmatch(detail.Message); m != nil {
			field, detail.Message = m[1], "must be a whole number, written without a point, that fits in 64 bits"
		}
		if field == "" {
			field = "body"
		}
		fields = append(fields, FieldProblem{vuln.Clip(field, 100), vuln.Clip(detail.Message, 300)})
	}
	if len(fields) == 0 {
		fields = []FieldProblem{{"body", message}}
	}
	return invalid(fields[:min(len(fields), 20)]...)
}

func invalid(fields ...FieldProblem) *Problem {
	return &Problem{status: http.StatusBadRequest, Detail: fields[0].Field + ": " + fields[0].Message, Errors: fields}
}

// problem is the one place where errors become status codes.
func (s *Server) problem(r *http.Request, err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	f, ok := errors.AsType[*fault.Error](err)
	if !ok {
		if r.Context().Err() == nil {
			s.Log.Error("request failed", "method", r.Method, "route", r.Pattern, "error", err)
		}
		return &Problem{status: http.StatusInternalServerError, Detail: "the server failed; its log has the cause"}
	}
	p := &Problem{Detail: f.Message, header: http.Header{}}
	switch f.Kind {
	case fault.Invalid:
		return invalid(FieldProblem{f.Field, f.Message})
	case fault.Unauthenticated:
		p.status = http.StatusUnauthorized
		p.header.Set("WWW-Authenticate", "Bearer")
	case fault.Forbidden:
		if p.status = http.StatusForbidden; f.Scope != "" {
			p.header.Set("X-Required-Scope", f.Scope)
		} else if f.Tier != "" {
			p.header.Set("X-Required-Tier", f.Tier)
		}
	case fault.NotFound:
		p.status = http.StatusNotFound
	case fault.Conflict:
		p.status = http.StatusConflict
	}
	return p
}

func writeProblem(w http.ResponseWriter, p *Problem) {
	maps.Copy(w.Header(), p.header)
	writeJSON(w, p.status, p)
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has gone
}
