package api

import (
	"context"
	"time"

	"vulnfeed/internal/feed"
	"vulnfeed/internal/wire"
)

// Source is the health of a source.
type Source struct {
	Name         string     `json:"name" example:"cvelist"`
	Enabled      bool       `json:"enabled" doc:"Whether this server fetches it."`
	LastAttempt  *time.Time `json:"last_attempt"`
	LastSuccess  *time.Time `json:"last_success"`
	LastError    *string    `json:"last_error" doc:"Null unless the last attempt failed."`
	NewestRecord *time.Time `json:"newest_record"`
	Stale        bool       `json:"stale" doc:"Whether it has gone too long without a success, or never had one."`
}

func (s *Server) listSources(ctx context.Context, c call, in *Paging) (List[Source], error) {
	show := func(h feed.Health) Source {
		source := Source{h.Name, h.Enabled, wire.Time(h.LastAttempt), wire.Time(h.LastSuccess), nil, wire.Time(h.NewestRecord), h.Stale}
		if h.LastError != "" {
			source.LastError = &h.LastError
		}
		return source
	}
	return list(s, c, *in, show, whole(s.Feeds.Health(ctx)))
}
