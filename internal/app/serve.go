package app

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"vulnfeed/internal/api"
	"vulnfeed/internal/notify"
	"vulnfeed/internal/secret"
	"vulnfeed/internal/wire"
)

// ServeConfig is what a server needs beyond its database.
type ServeConfig struct {
	Listener net.Listener
	// BaseURL may be empty, for the listener's own address.
	BaseURL      string
	KeyFile      string
	AllowTargets notify.Guard
	API          api.Options
}

func (c ServeConfig) site() wire.Site {
	if c.BaseURL != "" {
		return wire.Site(strings.TrimRight(c.BaseURL, "/"))
	}
	host, port, _ := net.SplitHostPort(c.Listener.Addr().String())
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return wire.Site("http://" + net.JoinHostPort(host, port))
}

// Serve runs the API, the feeds and the deliveries until ctx ends.
func (a *App) Serve(ctx context.Context, cfg ServeConfig) error {
	defer cfg.Listener.Close()
	key, err := secret.Load(ctx, a.DB, cfg.KeyFile)
	if err != nil {
		return err
	}
	a.Webhooks.Key, a.Webhooks.Client, a.Webhooks.Site = key, cfg.AllowTargets.Client(), cfg.site()
	handler := api.New(api.Services{
		DB: a.DB, Catalog: a.Catalog, Feeds: a.Feeds, Projects: a.Projects, Search: a.Search,
		Alerts: a.Alerts, Queue: a.Queue, Webhooks: a.Webhooks, Site: cfg.site(), Log: a.Log,
	}, cfg.API)
	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(a.Log.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 30 * time.Second, WriteTimeout: 90 * time.Second, IdleTimeout: 2 * time.Minute,
	}
	a.Log.Info("serving", "url", cfg.site(), "version", Version())
	if none, err := a.Accounts.None(ctx); err == nil && none {
		a.Log.Info("there is no account yet: make one with `vulnfeed admin user create --email you@example.com`")
	}

	group, running := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := server.Serve(cfg.Listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-running.Done()
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		if server.Shutdown(grace) != nil {
			return server.Close()
		}
		return nil
	})
	group.Go(func() error { return a.Queue.Run(running) })
	group.Go(func() error {
		a.Search.Index.Follow(running, a.Log)
		return nil
	})
	group.Go(func() error {
		if err := a.Catalog.Upgrade(running); err != nil {
			return err
		}
		a.Feeds.Run(running)
		return nil
	})
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	return nil
}
