package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"vulnfeed/internal/store"
	"vulnfeed/internal/vuln"
)

// state is a source's row.
type state struct {
	baseline, cursor, lastError                string
	lastAttempt, lastSuccess, newest, snapshot time.Time
}

// The stages of a source's first load.
const (
	baselineOpen = "open"
	baselineDone = "done"
)

func (s *Source) baselineName() string { return cmp.Or(s.Mirrors, s.Name) }

func (f *Feeds) state(ctx context.Context, name string) (state, error) {
	var s state
	err := f.DB.One(ctx, "SELECT baseline, cursor, last_error, last_attempt, last_success, newest_record, snapshot_at FROM sources WHERE name = $1", name).
		Scan(&s.baseline, &s.cursor, &s.lastError, &s.lastAttempt, &s.lastSuccess, &s.newest, &s.snapshot)
	if err != nil && !errors.Is(err, store.ErrNoRows) {
		return s, fmt.Errorf("read the state of %s: %w", name, err)
	}
	return s, nil
}

// update runs "UPDATE sources SET" + set on a source's row. In set, the arguments start at $2.
func (f *Feeds) update(ctx context.Context, name, set string, args ...any) error {
	err := f.DB.Write(ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(ctx, "INSERT INTO sources (name) VALUES ($1) ON CONFLICT DO NOTHING", name)
		if err == nil {
			_, err = tx.Exec(ctx, "UPDATE sources SET "+set+" WHERE name = $1", append([]any{name}, args...)...)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("save the state of %s: %w", name, err)
	}
	return nil
}

func (f *Feeds) openBaseline(ctx context.Context, source *Source) error {
	return f.update(ctx, source.baselineName(), "baseline = CASE baseline WHEN '' THEN $2 ELSE baseline END", baselineOpen)
}

func (f *Feeds) closeBaseline(ctx context.Context, source *Source) error {
	return f.update(ctx, source.baselineName(), "baseline = $2", baselineDone)
}

func (f *Feeds) anyBaselineOpen(ctx context.Context) (open bool, err error) {
	err = f.DB.One(ctx, "SELECT count(*) > 0 FROM sources WHERE baseline = $1", baselineOpen).Scan(&open)
	return open, err
}

const newerRecord = "newest_record = CASE WHEN newest_record < $2 THEN $2 ELSE newest_record END"

// noteResult records the end of a round: cause is nil for a success.
func (f *Feeds) noteResult(ctx context.Context, source *Source, newest time.Time, cause error) error {
	const always = newerRecord + ", last_attempt = $3, "
	set, text := always+"last_error = $4", ""
	if cause != nil {
		text = vuln.Clip(cause.Error(), 2000)
	}
	if succeeded(cause) {
		set += ", last_success = $3"
	}
	return f.update(ctx, source.Name, set, newest, store.Now(), text)
}
