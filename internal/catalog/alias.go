package catalog

import (
	"context"
	"strings"

	"vulnfeed/internal/fault"
	"vulnfeed/internal/link"
)

func aliasName(vendor, product string) (link.Name, error) {
	name, ok := link.NewName(vendor, product)
	if !ok {
		return name, fault.Field("product", "%.60q does not name a product", product)
	}
	return name, nil
}

// Aliases says what a CNA's name for a product stands for.
func (c *Catalog) Aliases(ctx context.Context, vendor, product string) (aliases []link.Alias, err error) {
	name, err := aliasName(vendor, product)
	if err != nil {
		return nil, err
	}
	err = c.Edit(ctx, func(e *Editor) error {
		aliases = e.knowledge.Aliases(name.Key)
		return nil
	})
	return aliases, err
}

// RuleOnAlias records an operator's ruling on whether a name stands for a
// product, given as "vendor/product". Existing CVEs follow when they are linked again.
func (c *Catalog) RuleOnAlias(ctx context.Context, vendor, product, target string, ruling link.Ruling) error {
	name, err := aliasName(vendor, product)
	if err != nil {
		return err
	}
	var key link.Key
	key.Vendor, key.Product, _ = strings.Cut(strings.ToLower(strings.TrimSpace(target)), "/")
	return c.Edit(ctx, func(e *Editor) error {
		if e.directory.byKey[key] == nil {
			return fault.New(fault.NotFound, "there is no product %.80q: give its two slugs, as in microsoft/windows_11_24h2", target)
		}
		for _, r := range []link.Ruling{link.Added, link.Forbidden} {
			e.Teach(link.Ruled(name.Key, key, r), map[bool]int{true: 1}[r == ruling])
		}
		e.regroupFamily(name.Key, true)
		return nil
	})
}
