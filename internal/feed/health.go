package feed

import (
	"context"
	"time"
)

// Health is how a source is doing.
type Health struct {
	Name                                   string
	Enabled                                bool
	LastAttempt, LastSuccess, NewestRecord time.Time
	LastError                              string
	Stale                                  bool
}

// Health reports on every source. One that has never succeeded is stale.
func (f *Feeds) Health(ctx context.Context) ([]Health, error) {
	all := make([]Health, len(f.Sources))
	for i, source := range f.Sources {
		s, err := f.state(ctx, source.Name)
		if err != nil {
			return nil, err
		}
		all[i] = Health{source.Name, source.URL != "", s.lastAttempt, s.lastSuccess, s.newest, s.lastError, time.Since(s.lastSuccess) > source.StaleAfter}
	}
	return all, nil
}
