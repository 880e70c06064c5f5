package api

import (
	"context"

	"vulnfeed/internal/account"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/search"
	"vulnfeed/internal/store"
	"vulnfeed/internal/wire"
)

// CPEQuery is the input of a lookup by CPE.
type CPEQuery struct {
	Paging
	CPE string `query:"cpe" required:"true" maxLength:"1000" example:"cpe:2.3:a:apache:log4j:2.14.1:*:*:*:*:*:*:*" doc:"A CPE 2.3 string or a 2.2 URI."`
}

// Match is a CVE of the product that a CPE names.
type Match struct {
	wire.Vulnerability
	Verdict string        `json:"verdict,omitempty" enum:"affected,unknown" doc:"Left out if the CPE has no version."`
	Finding *wire.Finding `json:"verdict_detail,omitempty"`
}

func (s *Server) lookupRoutes() {
	at := func(kind, summary string) route {
		r := catalogRoute("list-"+kind+"-by-cpe", "/api/"+kind+"/list-by-cpe", summary)
		r.features = []account.Feature{account.CPELookup}
		return r
	}
	handle(s, at("vulnerability", "List the CVEs that may affect a CPE, newest first"), s.vulnerabilitiesByCPE)
	handle(s, at("product", "Find the product of a CPE"), productsByCPE(s, wire.NewProduct))
	handle(s, at("vendor", "Find the vendor of a CPE"), productsByCPE(s, func(p catalog.Product) wire.Vendor { return wire.NewVendor(p.Vendor) }))
}

func (s *Server) vulnerabilitiesByCPE(ctx context.Context, c call, in *CPEQuery) (List[Match], error) {
	show := func(m search.Match) Match {
		if m.Finding == nil {
			return Match{Vulnerability: s.brief(m.Entry)}
		}
		return Match{s.brief(m.Entry), string(m.Finding.Verdict), wire.NewFinding(*m.Finding)}
	}
	return list(s, c, in.Paging, show, func(p store.Page) ([]search.Match, int, error) { return s.Search.ByCPE(ctx, c.Access, in.CPE, p) })
}

func productsByCPE[T any](s *Server, show func(catalog.Product) T) func(context.Context, call, *CPEQuery) (List[T], error) {
	return func(ctx context.Context, c call, in *CPEQuery) (List[T], error) {
		return list(s, c, in.Paging, show, whole(s.Search.ProductsByCPE(ctx, c.Access, in.CPE)))
	}
}
