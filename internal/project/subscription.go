package project

import (
	"context"
	"fmt"
	"slices"
	"time"

	"vulnfeed/internal/account"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/fault"
	"vulnfeed/internal/store"
)

// Subscription is a product that a project watches. It covers the product's whole group.
type Subscription struct {
	catalog.Product
	Versions  Versions
	CreatedAt time.Time
}

const subscriptionColumns = catalog.ProductColumns + ", s.versions, s.created_at"

func (s *Subscription) columns() []any { return append(s.Columns(), &s.Versions, &s.CreatedAt) }

// SubscribedGroups returns the groups of the products that a project subscribes to.
func SubscribedGroups(ctx context.Context, q store.Querier, projectID int64) ([]int64, error) {
	return store.All(ctx, q, store.Column[int64], "SELECT p.group_id FROM subscriptions s JOIN products p ON p.id = s.product_id WHERE s.project_id = $1", projectID)
}

// ProductName names a product that may have no CVE yet.
type ProductName struct{ Vendor, Name string }

// Subscriptions returns a page of the project's subscriptions, and their number.
func (s *Service) Subscriptions(ctx context.Context, a Access, page store.Page) ([]Subscription, int, error) {
	if err := a.Require(Subscriptions.Read()); err != nil {
		return nil, 0, err
	}
	return store.Paged(ctx, s.DB.Querier, page, (*Subscription).columns, subscriptionColumns,
		catalog.ProductTables+" JOIN subscriptions s ON s.product_id = p.id WHERE s.project_id = $1", "v.slug, p.slug", a.Project.ID)
}

// CountSubscriptions is the number of the project's subscriptions, which any of its tokens may see.
func (s *Service) CountSubscriptions(ctx context.Context, a Access) (n int, err error) {
	err = s.DB.One(ctx, "SELECT count(*) FROM subscriptions WHERE project_id = $1", a.Project.ID).Scan(&n)
	return n, err
}

// Subscribe subscribes the project to all the products, or to none. It returns them, and the ids of those that are new to it.
func (s *Service) Subscribe(ctx context.Context, a Access, ids []int64, names []ProductName) (products []catalog.Product, added []int64, err error) {
	if err := a.Require(Subscriptions.Write()); err != nil {
		return nil, nil, err
	}
	if len(ids)+len(names) == 0 {
		return nil, nil, fault.Field("product_ids", "name at least one product, in product_ids or in products")
	}
	subscribe := func(tx *store.Tx) error {
		if products, err = knownProducts(ctx, tx, ids); err == nil {
			added, err = s.subscribe(ctx, tx, a, products)
		}
		return err
	}
	if len(names) == 0 {
		err = s.DB.Write(ctx, subscribe)
		return products, added, err
	}
	err = s.Catalog.Edit(ctx, func(e *catalog.Editor) error {
		for i, name := range names {
			p, ok := e.Product(name.Vendor, name.Name)
			if !ok {
				return fault.Field(fmt.Sprintf("products[%d].name", i), "%.60q does not name a product", name.Name)
			}
			ids = append(ids, p.ID)
		}
		if err := e.SaveProducts(ctx); err != nil {
			return err
		}
		return subscribe(e.Tx)
	})
	return products, added, err
}

func knownProducts(ctx context.Context, tx *store.Tx, ids []int64) ([]catalog.Product, error) {
	products, err := catalog.Products(ctx, tx.Querier, ids)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if !slices.ContainsFunc(products, func(p catalog.Product) bool { return p.ID == id }) {
			return nil, fault.Field("product_ids", "there is no product %d", id)
		}
	}
	return products, nil
}

func (s *Service) subscribe(ctx context.Context, tx *store.Tx, a Access, products []catalog.Product) ([]int64, error) {
	tier, err := s.Accounts.LockTier(ctx, tx, a.Project.OwnerID)
	if err != nil {
		return nil, err
	}
	added, now := []int64{}, store.Now()
	var deeds []Deed
	for _, p := range products {
		n, err := tx.Exec(ctx, "INSERT INTO subscriptions (project_id, product_id, created_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", a.Project.ID, p.ID, now)
		if err != nil {
			return nil, fmt.Errorf("subscribe to %s: %w", p.Key(), err)
		}
		if n > 0 {
			added, deeds = append(added, p.ID), append(deeds, Deed{Action: SubscriptionCreated, Target: p.Key().String(), New: "subscribed"})
		}
	}
	if len(added) == 0 {
		return added, nil
	}
	var total int
	err = tx.One(ctx, "SELECT count(*) FROM subscriptions s JOIN projects pr ON pr.id = s.project_id WHERE pr.owner_id = $1", a.Project.OwnerID).Scan(&total)
	if err == nil {
		err = s.Accounts.Tiers.RequireRoom(tier, func(t account.Tier) account.Limit { return t.Subscriptions }, total, "subscriptions, over all the owner's projects,")
	}
	if err != nil {
		return nil, err
	}
	return added, a.Record(ctx, tx, deeds...)
}

// Unsubscribe ends the subscriptions that cover the given products, and returns their products' ids. Alerts are kept.
func (s *Service) Unsubscribe(ctx context.Context, a Access, ids []int64) (removed []int64, err error) {
	if err := a.Require(Subscriptions.Write()); err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		return nil, fault.Field("product_ids", "name at least one product")
	}
	err = s.DB.Write(ctx, func(tx *store.Tx) error {
		products, err := knownProducts(ctx, tx, ids)
		if err != nil {
			return err
		}
		removed, err = store.All(ctx, tx.Querier, store.Column[int64], `DELETE FROM subscriptions WHERE project_id = $1
			AND product_id IN (SELECT id FROM products WHERE group_id = ANY($2)) RETURNING product_id`, a.Project.ID, groupsOf(products))
		if err != nil {
			return fmt.Errorf("unsubscribe: %w", err)
		}
		slices.Sort(removed)
		if products, err = catalog.Products(ctx, tx.Querier, removed); err != nil {
			return err
		}
		deeds := make([]Deed, len(products))
		for i, p := range products {
			deeds[i] = Deed{Action: SubscriptionDeleted, Target: p.Key().String(), Old: "subscribed"}
		}
		return a.Record(ctx, tx, deeds...)
	})
	return removed, err
}

func groupsOf(products []catalog.Product) []int64 {
	groups := make([]int64, len(products))
	for i, p := range products {
		groups[i] = p.GroupID
	}
	return groups
}

// Found is a result of a product search.
type Found struct {
	catalog.Product
	Subscribed bool
	CVEs       int
}

// SearchProducts returns a page of the products that match what a person typed, best first, and their number.
func (s *Service) SearchProducts(ctx context.Context, a Access, query string, page store.Page) ([]Found, int, error) {
	if err := a.Require(Subscriptions.Read()); err != nil {
		return nil, 0, err
	}
	products, count, err := s.Index.SearchProducts(ctx, query, page)
	if err != nil {
		return nil, 0, err
	}
	cves, err := catalog.CountCVEs(ctx, s.DB.Querier, groupsOf(products))
	if err != nil {
		return nil, 0, err
	}
	subscribed, err := SubscribedGroups(ctx, s.DB.Querier, a.Project.ID)
	found := make([]Found, len(products))
	for i, p := range products {
		found[i] = Found{p, slices.Contains(subscribed, p.GroupID), cves[p.GroupID]}
	}
	return found, count, err
}
