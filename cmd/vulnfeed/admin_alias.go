package main

import (
	"vulnfeed/internal/app"
	"vulnfeed/internal/link"
	"vulnfeed/internal/wire"
)

type aliasCmd struct {
	Show   aliasShowCmd   `cmd:"" help:"Show what a name stands for, and why."`
	Add    aliasAddCmd    `cmd:"" help:"Say that a name stands for a product."`
	Forbid aliasForbidCmd `cmd:"" help:"Say that a name never stands for a product."`
	Clear  aliasClearCmd  `cmd:"" help:"Take back an add or a forbid."`
}

type aliasShowCmd struct {
	Vendor  string `help:"The vendor, as the CNA writes it. Leave it out for n/a."`
	Product string `required:"" help:"The product, as the CNA writes it."`
}

type aliasRow struct {
	Product string      `json:"product"`
	Linked  bool        `json:"linked"`
	Joined  bool        `json:"joined"`
	Records int         `json:"records"`
	Of      int         `json:"of"`
	Ruling  link.Ruling `json:"ruling"`
}

func (r aliasRow) cells() []any {
	return []any{r.Product, r.Linked, r.Joined, r.Records, r.Of, r.Ruling}
}

func (c *aliasShowCmd) Run(e *env, a *app.App) error {
	aliases, err := a.Catalog.Aliases(e.ctx, c.Vendor, c.Product)
	if err != nil {
		return err
	}
	return printList(e, "PRODUCT LINKED JOINED RECORDS OF RULING", wire.Map(aliases, func(a link.Alias) aliasRow {
		return aliasRow{a.Product.String(), a.Linked, a.Joined, a.Records, a.Of, a.Ruling}
	}))
}

type aliasRuling struct {
	Name aliasShowCmd `embed:""`
	To   string       `required:"" placeholder:"VENDOR/PRODUCT" help:"The slugs of the product in the catalogue."`
}

func (c *aliasRuling) apply(e *env, a *app.App, ruling link.Ruling) error {
	if err := a.Catalog.RuleOnAlias(e.ctx, c.Name.Vendor, c.Name.Product, c.To, ruling); err != nil {
		return err
	}
	if _, err := a.Catalog.Relink(e.ctx, 1<<30, false); err != nil {
		return err
	}
	return c.Name.Run(e, a)
}

type (
	aliasAddCmd    aliasRuling
	aliasForbidCmd aliasRuling
	aliasClearCmd  aliasRuling
)

func (c *aliasAddCmd) Run(e *env, a *app.App) error { return (*aliasRuling)(c).apply(e, a, link.Added) }
func (c *aliasForbidCmd) Run(e *env, a *app.App) error {
	return (*aliasRuling)(c).apply(e, a, link.Forbidden)
}
func (c *aliasClearCmd) Run(e *env, a *app.App) error { return (*aliasRuling)(c).apply(e, a, "") }

type relinkCmd struct{}

func (relinkCmd) Run(e *env, a *app.App) error {
	changed, err := a.Catalog.Relearn(e.ctx)
	if err != nil {
		return err
	}
	return e.print(struct {
		Changed int `json:"changed"`
	}{changed}, "The links of %d CVEs changed.", changed)
}
