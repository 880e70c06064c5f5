package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"vulnfeed/internal/project"
	"vulnfeed/internal/store"
	"vulnfeed/internal/wire"
)

// Subscription is a product that the project watches.
type Subscription struct {
	wire.Product
	Versions     []string  `json:"versions" doc:"The versions in use. Empty means any version."`
	SubscribedAt time.Time `json:"subscribed_at"`
}

// FoundProduct is a result of a product search.
type FoundProduct struct {
	wire.Product
	IsSubscribed bool `json:"is_subscribed"`
	CVECount     int  `json:"cve_count"`
}

// ProductName names a product that may have no CVE yet.
type ProductName struct {
	Vendor string `json:"vendor" minLength:"1" maxLength:"200" example:"Initech"`
	Name   string `json:"name" minLength:"1" maxLength:"200" example:"TPS Portal"`
}

// ProductIDs names products by id.
type ProductIDs struct {
	IDs []int64 `json:"product_ids,omitempty" maxItems:"1000" example:"[1]"`
}

// ProductChoice names products by id or by name.
type ProductChoice struct {
	ProductIDs
	Products []ProductName `json:"products,omitempty" maxItems:"1000"`
}

// Subscribed is the result of subscribing.
type Subscribed struct {
	Added    []int64        `json:"added" doc:"The ids of the products that the project did not have yet."`
	Products []wire.Product `json:"products" doc:"Every product that the request named."`
}

// Unsubscribed is the result of unsubscribing.
type Unsubscribed struct {
	Removed []int64 `json:"removed"`
}

func (s *Server) subscriptionRoutes() {
	for _, name := range []string{"products", "subscriptions"} {
		at := func(verb, method, below, summary string) route {
			return route{id: verb + "-" + name, method: method, path: inProject + "/" + name + below, summary: summary, resource: project.Subscriptions}
		}
		add := at("add", http.MethodPost, "", "Subscribe to products, to all or none")
		add.status = http.StatusCreated
		handle(s, at("list", http.MethodGet, "", "List the subscribed products"), s.listSubscriptions)
		handle(s, add, s.subscribe)
		handle(s, at("remove", http.MethodDelete, "", "Unsubscribe from products"), s.unsubscribe)
		handle(s, at("update", http.MethodPatch, "/{product_id}", "Say which versions of a product are in use"), s.setVersions)
		handle(s, at("search", http.MethodGet, "/search", "Search for products, best match first"), s.searchProducts)
	}
}

// ProjectList is the input of a project's list that has no filters.
type ProjectList struct {
	ProjectPath
	Paging
}

func showSubscription(s project.Subscription) Subscription {
	return Subscription{wire.NewProduct(s.Product), append([]string{}, s.Versions...), s.CreatedAt}
}

// VersionsInUse lists the versions of a product that a project runs.
type VersionsInUse struct {
	Versions []string `json:"versions" example:"[\"3.0.7\"]" doc:"Empty means any version."`
}

func (s *Server) setVersions(ctx context.Context, c call, in *struct {
	ProjectPath
	ProductID int64 `path:"product_id"`
	Body      VersionsInUse
}) (Subscription, error) {
	sub, err := s.Projects.SetVersions(ctx, c.Access, in.ProductID, in.Body.Versions)
	return showSubscription(sub), err
}

func (s *Server) listSubscriptions(ctx context.Context, c call, in *ProjectList) (List[Subscription], error) {
	return list(s, c, in.Paging, showSubscription, func(p store.Page) ([]project.Subscription, int, error) {
		return s.Projects.Subscriptions(ctx, c.Access, p)
	})
}

func (s *Server) subscribe(ctx context.Context, c call, in *struct {
	ProjectPath
	Body ProductChoice
}) (Subscribed, error) {
	names := wire.Map(in.Body.Products, func(n ProductName) project.ProductName { return project.ProductName(n) })
	products, added, err := s.Projects.Subscribe(ctx, c.Access, in.Body.IDs, names)
	return Subscribed{added, wire.Map(products, wire.NewProduct)}, err
}

func (s *Server) unsubscribe(ctx context.Context, c call, in *struct {
	ProjectPath
	Body ProductIDs
}) (Unsubscribed, error) {
	removed, err := s.Projects.Unsubscribe(ctx, c.Access, in.Body.IDs)
	return Unsubscribed{removed}, err
}

func (s *Server) searchProducts(ctx context.Context, c call, in *struct {
	ProjectList
	Q       string `query:"q" maxLength:"200" example:"apache http server"`
	Keyword string `query:"keyword" maxLength:"200" doc:"The same as q."`
}) (List[FoundProduct], error) {
	show := func(f project.Found) FoundProduct {
		return FoundProduct{wire.NewProduct(f.Product), f.Subscribed, f.CVEs}
	}
	return list(s, c, in.Paging, show, func(p store.Page) ([]project.Found, int, error) {
		return s.Projects.SearchProducts(ctx, c.Access, cmp.Or(in.Q, in.Keyword), p)
	})
}
