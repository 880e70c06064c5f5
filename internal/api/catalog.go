package api

import (
	"context"
	"time"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/store"
	"vulnfeed/internal/vuln"
	"vulnfeed/internal/wire"
)

// CVEPath names a CVE.
type CVEPath struct {
	CVE string `path:"cve_id" example:"CVE-2024-3094" doc:"In any letter case."`
}

// Change is a line of a CVE's history.
type Change struct {
	CreatedAt time.Time       `json:"created_at"`
	Source    string          `json:"source" example:"nvd"`
	Type      vuln.ChangeType `json:"type" example:"severity"`
	Old       string          `json:"old" doc:"For a list: the items that left, one a line."`
	New       string          `json:"new" doc:"For a list: the items that came, one a line."`
}

func (s *Server) catalogRoutes() {
	handle(s, catalogRoute("get-vulnerability", "/api/vulnerability/{cve_id}", "Get a CVE"), s.getVulnerability)
	handle(s, catalogRoute("list-changes", "/api/vulnerability/{cve_id}/change-history", "List a CVE's changes, newest first"), s.listChanges)
	handle(s, catalogRoute("list-sources", "/api/sources", "List the sources and their health"), s.listSources)
}

func (s *Server) getVulnerability(ctx context.Context, _ call, in *CVEPath) (wire.Vulnerability, error) {
	entry, err := s.Catalog.Get(ctx, in.CVE)
	if err != nil {
		return wire.Vulnerability{}, err
	}
	return s.Site.Vulnerability(entry, wire.Full), nil
}

func (s *Server) listChanges(ctx context.Context, c call, in *struct {
	CVEPath
	Paging
}) (List[Change], error) {
	show := func(e catalog.Event) Change { return Change{e.CreatedAt, e.Source, e.Type, e.Old, e.New} }
	return list(s, c, in.Paging, show, func(p store.Page) ([]catalog.Event, int, error) { return s.Catalog.History(ctx, in.CVE, p) })
}
