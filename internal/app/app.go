// Package app wires the services together, for the command and for tests.
package app

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"runtime/debug"

	"vulnfeed/internal/account"
	"vulnfeed/internal/alert"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/feed"
	"vulnfeed/internal/index"
	"vulnfeed/internal/notify"
	"vulnfeed/internal/notify/webhook"
	"vulnfeed/internal/progress"
	"vulnfeed/internal/project"
	"vulnfeed/internal/search"
	"vulnfeed/internal/store"
)

// Version is the release that was built, or "dev".
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}

// App is an open installation.
type App struct {
	DB       *store.DB
	Log      *slog.Logger
	Accounts *account.Service
	Projects *project.Service
	Alerts   *alert.Service
	Search   *search.Service
	Catalog  *catalog.Catalog
	Feeds    *feed.Feeds
	Queue    *notify.Queue
	Webhooks *webhook.Channel
}

// Open opens an installation. Logs and progress go to out.
func Open(ctx context.Context, cfg store.Config, out io.Writer) (*App, error) {
	db, err := store.Open(ctx, cfg)
	if err != nil {
		return nil, err
	}
	display, userAgent := progress.New(out), "vulnfeed/"+Version()
	a := &App{DB: db, Log: slog.New(slog.NewTextHandler(display, nil))}
	a.Accounts = &account.Service{DB: db, Tiers: account.DefaultTiers()}
	a.Projects = &project.Service{DB: db, Accounts: a.Accounts, Index: index.New(db)}
	a.Search = &search.Service{DB: db, Index: a.Projects.Index}
	a.Alerts = &alert.Service{DB: db}
	a.Webhooks = &webhook.Channel{DB: db, UserAgent: userAgent, Wait: webhook.DefaultWait}
	if a.Queue, err = notify.NewQueue(db, a.Projects, a.Alerts, a.Log, a.Webhooks); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	a.Catalog = catalog.New(db, alert.Raiser(a.Queue.Dispatch))
	a.Projects.Catalog = a.Catalog
	a.Feeds = &feed.Feeds{DB: db, Catalog: a.Catalog, Sources: Sources(""), Client: feed.NewClient(userAgent), Display: display, Log: a.Log}
	return a, nil
}

// Close closes the database.
func (a *App) Close() error { return a.DB.Close() }
