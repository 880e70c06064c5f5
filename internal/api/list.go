package api

import (
	"strconv"

	"vulnfeed/internal/fault"
	"vulnfeed/internal/store"
	"vulnfeed/internal/wire"
)

const (
	defaultPageSize = 25
	maxPageSize     = 100
)

// Paging is the part of the input that every list has.
type Paging struct {
	Page     int `query:"page" default:"1" minimum:"1" maximum:"1000000"`
	PageSize int `query:"page_size" default:"25" minimum:"1" maximum:"1000000" doc:"More than 100 counts as 100."`
}

func (p Paging) page() store.Page {
	return store.Page{Number: p.Page, Size: min(p.PageSize, maxPageSize)}
}

// List is one page of a list.
type List[T any] struct {
	Count    int     `json:"count"`
	Next     *string `json:"next"`
	Previous *string `json:"previous"`
	Results  []T     `json:"results"`
}

// list fetches a page and puts it in the envelope.
func list[From, To any](s *Server, c call, paging Paging, show func(From) To, fetch func(store.Page) ([]From, int, error)) (List[To], error) {
	page := paging.page()
	items, count, err := fetch(page)
	if err != nil {
		return List[To]{}, err
	}
	if page.Number > 1 && page.Offset() >= count {
		return List[To]{}, fault.New(fault.NotFound, "page %d is past the end of the list", page.Number)
	}
	l := List[To]{Count: count, Results: wire.Map(items, show)}
	if page.Offset()+page.Size < count {
		l.Next = s.pageURL(c, page.Number+1)
	}
	if page.Number > 1 {
		l.Previous = s.pageURL(c, page.Number-1)
	}
	return l, nil
}

// filtered is list, unless a filter was wrong.
func filtered[From, To any](s *Server, c call, f filters, paging Paging, show func(From) To, fetch func(store.Page) ([]From, int, error)) (List[To], error) {
	if err := f.err(); err != nil {
		return List[To]{}, err
	}
	return list(s, c, paging, show, fetch)
}

// whole pages through a list that a service gave all at once.
func whole[T any](items []T, err error) func(store.Page) ([]T, int, error) {
	return func(p store.Page) ([]T, int, error) { return store.Cut(items, p), len(items), err }
}

func (s *Server) pageURL(c call, number int) *string {
	query := c.request.URL.Query()
	query.Set("page", strconv.Itoa(number))
	return new(string(s.Site) + c.request.Context().Value(originalPathKey{}).(string) + "?" + query.Encode())
}
