package main

import (
	"vulnfeed/internal/app"
	"vulnfeed/internal/project"
	"vulnfeed/internal/wire"
)

type adminCmd struct {
	User    userCmd    `cmd:"" help:"Manage accounts."`
	Project projectCmd `cmd:"" help:"Manage projects."`
	Token   tokenCmd   `cmd:"" help:"Manage API tokens."`
	Alias   aliasCmd   `cmd:"" help:"Show and correct what a CNA's name for a product stands for."`
	Relink  relinkCmd  `cmd:"" help:"Learn from every record afresh, and link every CVE again."`
}

type projectCmd struct {
	Create projectCreateCmd `cmd:"" help:"Create a project."`
	List   projectListCmd   `cmd:"" help:"List the projects."`
}

type projectRow struct {
	ID    int64  `json:"id"`
	Slug  string `json:"slug"`
	Name  string `json:"name"`
	Owner string `json:"owner"`
	Tier  string `json:"tier"`
}

func newProjectRow(p project.Project) projectRow {
	return projectRow{p.ID, p.Slug, p.Name, p.OwnerEmail, p.TierName}
}

func (p projectRow) cells() []any { return []any{p.ID, p.Slug, p.Name, p.Owner, p.Tier} }

type projectCreateCmd struct {
	Owner string `required:"" placeholder:"EMAIL" help:"The account that owns it, whose tier governs it."`
	Name  string `required:"" help:"Its name."`
}

func (c *projectCreateCmd) Run(e *env, a *app.App) error {
	p, err := a.Projects.Create(e.ctx, project.System, c.Owner, c.Name)
	if err != nil {
		return err
	}
	return e.print(newProjectRow(p), "Created project %d, %s.", p.ID, p.Slug)
}

type projectListCmd struct{}

func (projectListCmd) Run(e *env, a *app.App) error {
	projects, err := a.Projects.List(e.ctx)
	if err != nil {
		return err
	}
	return printList(e, "ID SLUG NAME OWNER TIER", wire.Map(projects, newProjectRow))
}
