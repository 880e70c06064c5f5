package api

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"vulnfeed/internal/account"
	"vulnfeed/internal/fault"
	"vulnfeed/internal/project"
)

// inProject is the path of a project's own routes.
const inProject = "/api/projects/{project_id}"

// ProjectPath is the part of the input that all of a project's routes have.
type ProjectPath struct {
	ProjectID int64 `path:"project_id" doc:"The project that the token belongs to."`
}

// route describes an operation.
type route struct {
	id, method, path, summary string
	// resource is what the token needs a scope for: read for GET, and write for
	// any other method. If it is empty, any token of the project will do.
	resource project.Resource
	features []account.Feature
	status   int    // of a success, if not 200
	budget   budget // the project's, if empty
	// public is set if --public-catalog opens the route to callers with no token.
	public bool
}

func (r route) scope() project.Scope {
	if r.method == http.MethodGet {
		return r.resource.Read()
	}
	return r.resource.Write()
}

// call is a request that has passed its checks.
type call struct {
	project.Access
	request *http.Request
}

type callKey struct{}

type reply[T any] struct{ Body T }

// handle adds a route.
func handle[In, Out any](s *Server, r route, handler func(context.Context, call, *In) (Out, error)) {
	op := s.describe(r)
	op.Middlewares = huma.Middlewares{s.admit(r)}
	huma.Register(s.api, op, func(ctx context.Context, in *In) (*reply[Out], error) {
		c := ctx.Value(callKey{}).(call)
		out, err := handler(ctx, c, in)
		if err != nil {
			return nil, s.problem(c.request, err)
		}
		return &reply[Out]{out}, nil
	})
}

// admit runs a route's checks before its input is read.
func (s *Server) admit(r route) func(huma.Context, func(huma.Context)) {
	return func(ctx huma.Context, next func(huma.Context)) {
		request, w := humago.Unwrap(ctx)
		access, err := s.check(w, r, request)
		if err == nil {
			err = checkInput(w, request, ctx.Operation().Parameters)
		}
		if err != nil {
			writeProblem(w, s.problem(request, err))
			return
		}
		next(huma.WithValue(ctx, callKey{}, call{access, request}))
	}
}

// check asks, in this order, for credentials, the project, the rate budget, the scope and the tier.
func (s *Server) check(w http.ResponseWriter, r route, request *http.Request) (project.Access, error) {
	from := s.clientAddress(request)
	if r.public && s.PublicCatalog && request.Header.Get("Authorization") == "" {
		return project.Access{}, s.spend(w, addressBudget, project.Access{}, from)
	}
	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return project.Access{}, fault.New(fault.Unauthenticated, "send an API token in the header Authorization: Bearer <token>")
	}
	access, err := s.Projects.Authenticate(request.Context(), strings.TrimSpace(token), from.String())
	if err != nil {
		return access, err
	}
	if id := request.PathValue("project_id"); id != "" && id != strconv.FormatInt(access.Project.ID, 10) {
		return access, fault.New(fault.NotFound, "there is no such project, or the token is not one of its own")
	}
	if err := s.spend(w, r.budget, access, from); err != nil || r.resource == "" {
		return access, err
	}
	return access, access.Require(r.scope(), r.features...)
}
