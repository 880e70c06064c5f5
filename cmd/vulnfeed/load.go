package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"vulnfeed/internal/app"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/fault"
	"vulnfeed/internal/feed"
)

func (e *env) printCounts(c catalog.Counts) error {
	return e.print(c, "%d records: %d created, %d updated, %d unchanged, %d skipped", c.Records, c.Created, c.Updated, c.Unchanged, c.Skipped)
}

type importCmd struct {
	Paths    []string `arg:"" name:"path" help:"Feed files, archives or folders. Each is recognised by its content."`
	Baseline bool     `help:"Raise no alerts, but for CVEs published after the subscription was made."`
}

func (c *importCmd) Run(e *env, a *app.App) error {
	counts, err := a.Feeds.Import(e.ctx, c.Paths, c.Baseline)
	if err != nil && counts.Records == 0 {
		return err
	}
	return errors.Join(err, e.printCounts(counts))
}

type sourceFlags struct {
	Offline      bool          `help:"Fetch no feeds."`
	Source       []string      `placeholder:"NAME=URL" help:"A mirror for one source, NAME=off, or all=off for those not named. Repeatable."`
	NVDAPIKey    string        `name:"nvd-api-key" placeholder:"KEY" help:"A key for NVD's API, which allows ten times the requests."`
	SyncInterval time.Duration `placeholder:"D" help:"One polling interval for all sources (default: each source's own)."`
}

// open opens the installation with its sources set as the flags say.
func (f *sourceFlags) open(e *env) (*app.App, error) {
	sources := app.Sources(f.NVDAPIKey)
	if err := app.SetSources(sources, f.Source, f.SyncInterval); err != nil {
		return nil, err
	}
	for _, s := range sources {
		if f.Offline {
			s.URL = ""
		}
	}
	a, err := e.open()
	if err == nil {
		a.Feeds.Sources = sources
	}
	return a, err
}

type syncCmd struct {
	sourceFlags `embed:""`
	Names       []string `arg:"" optional:"" name:"source" help:"The sources to fetch (default: all that are on)."`
}

func (c *syncCmd) Run(e *env) error {
	a, err := c.open(e)
	if err != nil {
		return err
	}
	sources, err := c.chosen(a.Feeds.Sources)
	if err != nil {
		return err
	}
	var total catalog.Counts
	var failures []error
	for _, source := range sources {
		counts, err := a.Feeds.Sync(e.ctx, source)
		if total.Add(counts); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", source.Name, err))
		}
	}
	return errors.Join(append(failures, e.printCounts(total))...)
}

func (c *syncCmd) chosen(all []*feed.Source) ([]*feed.Source, error) {
	sources := slices.DeleteFunc(slices.Clone(all), func(s *feed.Source) bool { return s.URL == "" || len(c.Names) > 0 })
	for _, name := range c.Names {
		source, err := app.SourceNamed(all, name)
		if err != nil {
			return nil, err
		}
		if source.URL == "" {
			return nil, fault.Field("source", "the source %s is off: see --offline and --source", name)
		}
		sources = append(sources, source)
	}
	if len(sources) == 0 {
		return nil, fault.Field("source", "every source is off: see --offline and --source")
	}
	return sources, nil
}
