package feed

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"vulnfeed/internal/catalog"
)

// Find returns the source with the given name, or nil.
func (f *Feeds) Find(name string) *Source {
	if i := slices.IndexFunc(f.Sources, func(s *Source) bool { return s.Name == name }); i >= 0 {
		return f.Sources[i]
	}
	return nil
}

// Sync runs one round of a source, and notes its result in the source's health.
func (f *Feeds) Sync(ctx context.Context, source *Source) (catalog.Counts, error) {
	return f.sync(ctx, source, time.Now().Add(time.Hour))
}

// sync runs a round, unless another process has ended one after the given time.
func (f *Feeds) sync(ctx context.Context, source *Source, unlessAfter time.Time) (catalog.Counts, error) {
	unlock, err := f.DB.Lock(ctx, "sync-"+source.Name)
	if err != nil {
		return catalog.Counts{}, err
	}
	defer unlock()
	own, err := f.state(ctx, source.Name)
	if err != nil || own.lastAttempt.After(unlessAfter) && own.lastAttempt.Before(time.Now()) {
		return catalog.Counts{}, err
	}
	shared, err := f.state(ctx, source.baselineName())
	if err == nil {
		err = f.Catalog.Upgrade(ctx)
	}
	if err != nil {
		return catalog.Counts{}, err
	}
	r := &Round{Load: f.newLoad(ctx), Source: source, Baseline: shared.baseline != baselineDone, Newest: shared.newest, cursor: own.cursor}
	r.source, r.Quiet.All, r.live = source, r.Baseline, true
	cause := source.Sync(ctx, r)
	if err := r.close(); err != nil {
		cause = err
	} else if err := r.relink(ctx, r.Baseline); err != nil {
		cause = errors.Join(cause, err)
	}
	if ctx.Err() != nil {
		return r.counts, ctx.Err()
	}
	if err := f.noteResult(ctx, source, r.newest[source], cause); err != nil {
		return r.counts, errors.Join(cause, err)
	}
	return r.counts, cause
}

// Run keeps every source that is on up to date, each at its own pace, until ctx ends.
func (f *Feeds) Run(ctx context.Context) {
	var sources sync.WaitGroup
	for _, source := range f.Sources {
		if source.URL != "" {
			sources.Go(func() { f.follow(ctx, source) })
		}
	}
	sources.Wait()
}

func (f *Feeds) follow(ctx context.Context, source *Source) {
	failures := 0
	for last := time.Now(); ; {
		counts, err := f.sync(ctx, source, last)
		if last = time.Now(); ctx.Err() != nil {
			return
		}
		wait := source.Interval
		if failures++; succeeded(err) {
			failures = 0
		} else {
			wait = backoff(source.Interval, failures, err)
		}
		if err != nil {
			f.Log.Error("sync failed", "source", source.Name, "error", err, "retry_in", wait)
		}
		if counts.Created+counts.Updated > 0 {
			f.Log.Info("synced", "source", source.Name, "created", counts.Created, "updated", counts.Updated, "skipped", counts.Skipped)
		}
		if !Sleep(ctx, wait) {
			return
		}
	}
}

// backoff is the wait after a run of failures: a minute or the interval if that
// is shorter, doubled each time up to 32 times that, and at least what the server asked for.
func backoff(interval time.Duration, failures int, cause error) time.Duration {
	wait := min(interval, time.Minute) << min(failures-1, 5)
	if status, ok := errors.AsType[*StatusError](cause); ok {
		return max(wait, status.RetryAfter)
	}
	return wait
}

// Sleep waits, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
