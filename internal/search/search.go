package search

import (
	"context"
	"errors"
	"strings"
	"time"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/cveql"
	"vulnfeed/internal/fault"
	"vulnfeed/internal/index"
	"vulnfeed/internal/project"
	"vulnfeed/internal/store"
)

// Service searches the catalogue.
type Service struct {
	DB    *store.DB
	Index *index.Index
}

// patience bounds the work of one query, which could hold hundreds of text tests.
const patience = 3 * time.Second

// Select returns a page of the selected CVEs, and their number.
func (s *Service) Select(ctx context.Context, a project.Access, sel index.Selection, page store.Page) ([]catalog.Entry, int, error) {
	if err := a.Require(project.Vulnerabilities.Read()); err != nil {
		return nil, 0, err
	}
	limited := ctx
	if s.Index.Ready() {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	ids, count, err := s.Index.Search(limited, sel, page)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return nil, 0, fault.Field("query", "takes longer than %s: narrow it, or use fewer text tests", patience)
	} else if err != nil {
		return nil, 0, err
	}
	entries, err := s.entries(ctx, ids)
	return entries, count, err
}

func (s *Service) entries(ctx context.Context, ids []string) ([]catalog.Entry, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	byID, err := catalog.Entries(ctx, s.DB.Querier, ids)
	entries := make([]catalog.Entry, len(ids))
	for i, id := range ids {
		entries[i] = byID[id]
	}
	return entries, err
}

func (s *Service) selection(ctx context.Context, f Filter) (sel index.Selection, err error) {
	if sel.Query, err = f.query(); err != nil {
		return sel, err
	}
	if sel.Order, err = ParseOrder(f.OrderBy); err != nil {
		return sel, err
	}
	if sel.Order.First = f.First; f.Vendor != "" || f.Product != "" {
		sel.Linked = make([][]int64, 1)
		sel.Linked[0], err = s.Index.GroupsOf(ctx, strings.ToLower(f.Vendor), strings.ToLower(f.Product))
	}
	return sel, err
}

// Find searches by form fields.
func (s *Service) Find(ctx context.Context, a project.Access, f Filter, page store.Page) ([]catalog.Entry, int, error) {
	sel, err := s.selection(ctx, f)
	if err != nil {
		return nil, 0, err
	}
	return s.Select(ctx, a, sel, page)
}

// OfProject searches the CVEs of the products that the project subscribes to.
func (s *Service) OfProject(ctx context.Context, a project.Access, f Filter, page store.Page) ([]catalog.Entry, int, error) {
	sel, err := s.selection(ctx, f)
	if err != nil {
		return nil, 0, err
	}
	groups, err := project.SubscribedGroups(ctx, s.DB.Querier, a.Project.ID)
	if err != nil {
		return nil, 0, err
	}
	sel.Linked = append(sel.Linked, groups)
	return s.Select(ctx, a, sel, page)
}

// Query runs a CVEQL query.
func (s *Service) Query(ctx context.Context, a project.Access, text, orderBy string, page store.Page) ([]catalog.Entry, int, error) {
	query, err := cveql.Parse(text, time.Now())
	if err != nil {
		return nil, 0, fault.Field("query", "%v", err)
	}
	order, err := ParseOrder(orderBy)
	if err != nil {
		return nil, 0, err
	}
	return s.Select(ctx, a, index.Selection{Query: query, Order: order}, page)
}
