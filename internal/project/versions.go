package project

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/fault"
	"vulnfeed/internal/store"
)

// Versions lists the versions of a product that a project runs. Empty means any version.
type Versions []string

// Scan reads the stored form, one version a line.
func (v *Versions) Scan(value any) error {
	text, _ := value.(string) // NULL where there is no subscription
	*v = strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
	return nil
}

func cleanVersions(versions []string) (Versions, error) {
	clean := Versions{}
	for _, v := range versions {
		if v = strings.TrimSpace(v); v == "" || len(v) > 100 || strings.ContainsFunc(v, unicode.IsControl) || len(versions) > 100 {
			return nil, fault.Field("versions", "must be at most 100 versions, each of 1 to 100 characters on one line")
		}
		if !slices.Contains(clean, v) {
			clean = append(clean, v)
		}
	}
	return clean, nil
}

// SetVersions says which versions of a subscribed product are in use.
func (s *Service) SetVersions(ctx context.Context, a Access, productID int64, versions []string) (sub Subscription, err error) {
	if err := a.Require(Subscriptions.Write()); err != nil {
		return sub, err
	}
	clean, err := cleanVersions(versions)
	if err != nil {
		return sub, err
	}
	err = s.DB.Write(ctx, func(tx *store.Tx) error {
		err := tx.One(ctx, "SELECT "+subscriptionColumns+" FROM "+catalog.ProductTables+` JOIN subscriptions s ON s.product_id = p.id
			WHERE s.project_id = $1 AND p.group_id = (SELECT group_id FROM products WHERE id = $2) ORDER BY p.id <> $2, p.id LIMIT 1`,
			a.Project.ID, productID).Scan(sub.columns()...)
		if errors.Is(err, store.ErrNoRows) {
			return fault.New(fault.NotFound, "the project does not subscribe to product %d", productID)
		}
		if err != nil || slices.Equal(sub.Versions, clean) {
			return err
		}
		if _, err := tx.Exec(ctx, "UPDATE subscriptions SET versions = $1 WHERE project_id = $2 AND product_id = $3", strings.Join(clean, "\n"), a.Project.ID, sub.ID); err != nil {
			return fmt.Errorf("save the versions: %w", err)
		}
		return a.Record(ctx, tx, Deed{Action: SubscriptionUpdated, Target: sub.Key().String(), Old: strings.Join(sub.Versions, ", "), New: strings.Join(clean, ", ")})
	})
	sub.Versions = clean
	return sub, err
}
