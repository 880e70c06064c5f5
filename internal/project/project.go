// Package project holds projects with their tokens, subscriptions and activity,
// and decides what a caller may do in one.
package project

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"vulnfeed/internal/account"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/fault"
	"vulnfeed/internal/index"
	"vulnfeed/internal/link"
	"vulnfeed/internal/store"
)

// Project is a set of subscriptions with its own alerts, tokens and channels.
type Project struct {
	ID         int64
	Slug, Name string
	OwnerID    int64
	OwnerEmail string
	TierName   string
	CreatedAt  time.Time
}

const (
	projectColumns = "pr.id, pr.slug, pr.name, pr.owner_id, u.email, u.tier, pr.created_at"
	projectTables  = "projects pr JOIN users u ON u.id = pr.owner_id"
)

func (p *Project) columns() []any {
	return []any{&p.ID, &p.Slug, &p.Name, &p.OwnerID, &p.OwnerEmail, &p.TierName, &p.CreatedAt}
}

// Service manages projects.
type Service struct {
	DB       *store.DB
	Accounts *account.Service
	Catalog  *catalog.Catalog
	Index    *index.Index

	touching sync.Map // the ids of tokens whose last use is being written
}

func cleanName(name string) (string, error) {
	name = strings.TrimSpace(name)
	if name == "" || utf8.RuneCountInString(name) > 100 || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return "", fault.Field("name", "a name must have 1 to 100 characters, on one line")
	}
	return name, nil
}

// slugFor never gives a number: pages address a project by slug, and the API by id.
func slugFor(name string) string {
	words := strings.FieldsFunc(link.Fold(name), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	slug := strings.Join(words, "-")
	if strings.Trim(slug, "0123456789") == "" {
		slug = "project-" + slug
	}
	return strings.TrimRight(slug[:min(len(slug), 50)], "-")
}

// Create makes a project for the account with the given address.
func (s *Service) Create(ctx context.Context, actor Actor, ownerEmail, name string) (Project, error) {
	name, err := cleanName(name)
	if err != nil {
		return Project{}, err
	}
	owner, err := s.Accounts.ByEmail(ctx, ownerEmail)
	if err != nil {
		return Project{}, err
	}
	p := Project{Name: name, OwnerID: owner.ID, OwnerEmail: owner.Email, TierName: owner.Tier, CreatedAt: store.Now()}
	err = s.DB.Write(ctx, func(tx *store.Tx) error {
		tier, err := s.Accounts.LockTier(ctx, tx, owner.ID)
		if err != nil {
			return err
		}
		var owned int
		if err := tx.One(ctx, "SELECT count(*) FROM projects WHERE owner_id = $1", owner.ID).Scan(&owned); err != nil {
			return err
		}
		if err := s.Accounts.Tiers.RequireRoom(tier, func(t account.Tier) account.Limit { return t.Projects }, owned+1, "projects"); err != nil {
			return err
		}
		for n := 1; p.ID == 0; n++ {
			if p.Slug = slugFor(name); n > 1 {
				p.Slug = fmt.Sprintf("%s-%d", p.Slug, n)
			}
			err := tx.One(ctx, `INSERT INTO projects (owner_id, slug, name, created_at) VALUES ($1, $2, $3, $4)
				ON CONFLICT (slug) DO NOTHING RETURNING id`, owner.ID, p.Slug, name, p.CreatedAt).Scan(&p.ID)
			if err != nil && !errors.Is(err, store.ErrNoRows) {
				return fmt.Errorf("create the project: %w", err)
			}
		}
		return Access{Project: p, Actor: actor}.Record(ctx, tx, Deed{Action: ProjectCreated, Target: p.Slug, New: name})
	})
	return p, err
}

// Rename changes the project's name. Its slug stays, as links hold it.
func (s *Service) Rename(ctx context.Context, a Access, name string) (string, error) {
	if err := a.Require(Settings.Write()); err != nil {
		return "", err
	}
	name, err := cleanName(name)
	if err != nil {
		return "", err
	}
	return name, s.DB.Write(ctx, func(tx *store.Tx) error {
		var old string
		if err := tx.One(ctx, "SELECT name FROM projects WHERE id = $1 FOR UPDATE", a.Project.ID).Scan(&old); err != nil || old == name {
			return err
		}
		if _, err := tx.Exec(ctx, "UPDATE projects SET name = $1 WHERE id = $2", name, a.Project.ID); err != nil {
			return fmt.Errorf("rename the project: %w", err)
		}
		return a.Record(ctx, tx, Deed{Action: ProjectUpdated, Target: a.Project.Slug, Old: old, New: name})
	})
}

// List returns every project.
func (s *Service) List(ctx context.Context) ([]Project, error) {
	return store.All(ctx, s.DB.Querier, (*Project).columns, "SELECT "+projectColumns+" FROM "+projectTables+" ORDER BY pr.id")
}

// AsSystem gives the service itself, or its operator, access to a project. The tier still applies.
func (s *Service) AsSystem(ctx context.Context, id int64) (Access, error) {
	var p Project
	err := s.DB.One(ctx, "SELECT "+projectColumns+" FROM "+projectTables+" WHERE pr.id = $1", id).Scan(p.columns()...)
	if errors.Is(err, store.ErrNoRows) {
		return Access{}, fault.New(fault.NotFound, "there is no project %d", id)
	} else if err != nil {
		return Access{}, fmt.Errorf("read project %d: %w", id, err)
	}
	return s.access(p, System, nil)
}

func (s *Service) access(p Project, actor Actor, token *Token) (Access, error) {
	tier, err := s.Accounts.Tiers.Find(p.TierName)
	return Access{Project: p, Tier: tier, Actor: actor, Token: token, tiers: s.Accounts.Tiers}, err
}
