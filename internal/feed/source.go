// Package feed loads sources into the catalogue, from files and from the
// network. Each source has a folder below this one; import and sync share its parser.
package feed

import (
	"context"
	"log/slog"
	"time"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/progress"
	"vulnfeed/internal/store"
)

// Source is a place that records come from.
type Source struct {
	Name string
	// Mirrors names another source that holds the same records, and whose baseline this one shares.
	Mirrors string
	// URL is where Sync fetches from. It is empty when the source is off.
	URL        string
	Interval   time.Duration
	StaleAfter time.Duration

	// Recognize reports whether a file that starts with head is this source's.
	Recognize func(head *Head) bool
	// Parse reads such a file, and hands its records to f.Load.
	Parse func(ctx context.Context, f *File) error
	// Sync fetches what is new since the round's cursor.
	Sync func(ctx context.Context, r *Round) error
}

// Feeds loads sources.
type Feeds struct {
	DB      *store.DB
	Catalog *catalog.Catalog
	Sources []*Source
	Client  *Client
	Display *progress.Display
	Log     *slog.Logger
}
