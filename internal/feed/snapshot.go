package feed

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/vuln"
)

// Daily returns a source that publishes one whole file, at most once a day.
func Daily(name, address string, recognize func(*Head) bool, parse func(context.Context, *File) error) *Source {
	return &Source{Name: name, URL: address, Interval: 6 * time.Hour, StaleAfter: 72 * time.Hour, Recognize: recognize, Parse: parse, Sync: syncFile}
}

// syncFile fetches the source's one file, and loads it if it has changed.
func syncFile(ctx context.Context, r *Round) error {
	var cursor struct {
		ETag   string `json:"etag"`
		SHA256 []byte `json:"sha256"`
	}
	if err := r.Cursor(&cursor); err != nil {
		return err
	}
	file, reply, err := r.Download(ctx, r.Source.URL, IfChanged(cursor.ETag))
	if IsStatus(err, http.StatusNotModified) {
		return r.CompleteBaseline(ctx)
	} else if err != nil {
		return err
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file.Content()); err != nil {
		return err
	}
	if !slices.Equal(sum.Sum(nil), cursor.SHA256) {
		if err := r.Read(ctx, r.Source.URL, file.Content(), nil); err != nil {
			return err
		}
	}
	cursor.ETag, cursor.SHA256 = reply.Get("ETag"), sum.Sum(nil)
	if err := r.SaveCursor(ctx, cursor); err != nil {
		return err
	}
	return r.CompleteBaseline(ctx)
}

// IfChanged is the header that asks for 304 in place of the content with this ETag, which may be empty.
func IfChanged(etag string) http.Header {
	if etag == "" {
		return nil
	}
	return http.Header{"If-None-Match": {etag}}
}

// ErrNoEntries is the cause when a list that is never empty is.
var ErrNoEntries = errors.New("it has no entries that can be read; nothing was removed")

// Doubt reports something wrong with a file that was read without harm. From a
// live source that is a failure; for a file that a user chose it is a warning.
func (f *File) Doubt(format string, args ...any) error {
	if f.Load.live {
		return fmt.Errorf(format, args...)
	}
	f.Load.Log.Warn(fmt.Sprintf(format, args...), "file", f.Name)
	return nil
}

// WentBack is the doubt about a file that is older than one already loaded.
func (f *File) WentBack(made, loaded time.Time) error {
	return f.Doubt("it goes back in time, from %s to %s; nothing was changed", loaded.Format(time.RFC3339), made.Format(time.RFC3339))
}

// Direct runs save, for a source whose records are not statements, once all that came before is stored.
func (l *Load) Direct(newest time.Time, save func() (catalog.Counts, error)) error {
	if err := l.Flush(); err != nil {
		return err
	}
	counts, err := save()
	l.counts.Add(counts)
	l.sawRecordOf(l.source, newest)
	return err
}

// CheckDate refuses a file from the future, which no later one could replace. A user's own file may be up to a year ahead.
func (f *File) CheckDate(made time.Time) error {
	if days := map[bool]int{true: 30, false: 365}[f.Load.live]; made.After(time.Now().AddDate(0, 0, days)) {
		return fmt.Errorf("it is dated %s, which is in the future: check the file, and this machine's clock", made.Format(time.DateOnly))
	}
	return nil
}

// Outdated reports whether a whole copy that was made later is loaded already.
// The file's records then count as unchanged. made is zero if the file does not say.
func (f *File) Outdated(ctx context.Context, made time.Time, records int) (bool, error) {
	if err := f.CheckDate(made); err != nil {
		return false, err
	}
	state, err := f.Load.state(ctx, f.Load.source.Name)
	if err != nil || made.IsZero() || !made.Before(state.snapshot) {
		return false, err
	}
	err = f.Load.Direct(time.Time{}, func() (catalog.Counts, error) { return catalog.Counts{Records: records, Unchanged: records}, nil })
	return true, errors.Join(err, f.WentBack(made, state.snapshot))
}

// NoteMade records when the whole copy that was just loaded was made, for Outdated.
func (f *File) NoteMade(ctx context.Context, made time.Time) error {
	if made.IsZero() {
		return nil
	}
	return f.Load.update(ctx, f.Load.source.Name, "snapshot_at = $2", made)
}

// Snapshot is the whole of what a source says at one time.
type Snapshot struct {
	Source vuln.Source
	// Made is zero if the file does not say. Newest is the date of its newest entry.
	Made, Newest time.Time
	// Slack is how far Made may lie before the truth, where it is only a guess.
	Slack      time.Duration
	Statements []*vuln.Statement
	// Unreadable holds the CVEs whose entries were skipped, and so are not gone.
	Unreadable []string
}

// Replace stores a snapshot, and retracts what the source no longer says. A
// snapshot that lacks more than a twentieth of what is stored retracts nothing.
func (f *File) Replace(ctx context.Context, s Snapshot) error {
	l := f.Load
	if len(s.Statements) == 0 {
		return ErrNoEntries
	}
	if old, err := f.Outdated(ctx, s.Made.Add(s.Slack), len(s.Statements)); old || err != nil {
		return err
	}
	observed := s.Made
	if s.Slack > 0 {
		observed = time.Time{}
	}
	listed := map[string]bool{}
	for _, id := range s.Unreadable {
		listed[id] = true
	}
	for _, statement := range s.Statements {
		statement.Source, statement.Observed, listed[statement.ID] = s.Source, observed, true
		if err := l.Put(statement); err != nil {
			return err
		}
	}
	return l.Direct(s.Newest, func() (catalog.Counts, error) {
		stored, err := l.Catalog.Stated(ctx, s.Source)
		if err != nil {
			return catalog.Counts{}, err
		}
		total := len(stored)
		gone := slices.DeleteFunc(stored, func(id string) bool { return listed[id] })
		if len(gone) > max(total/20, min(3, total/3)) {
			return catalog.Counts{}, f.Doubt("it is much smaller than the last one: %d of %d CVEs are missing; nothing was removed", len(gone), total)
		}
		if err := l.Catalog.Retract(ctx, s.Source, gone); err != nil {
			return catalog.Counts{}, err
		}
		return catalog.Counts{}, f.NoteMade(ctx, s.Made)
	})
}

// SkipEntry counts and names a broken entry of a snapshot, and keeps its CVEs from being retracted.
func (f *File) SkipEntry(s *Snapshot, where string, raw []byte, cause error) error {
	for _, id := range anyID.FindAll(raw, 100) {
		s.Unreadable = append(s.Unreadable, string(id))
	}
	return f.Load.Add(f.Name+": "+where, raw, func([]byte) (*vuln.Statement, error) { return nil, cause })
}

// Gatherer collects a source that comes in many files, and must be seen whole.
type Gatherer interface {
	Store(ctx context.Context, l *Load) error
}

// Gather returns the load's gatherer for the file's source. It is stored once all files are read, if none failed.
func Gather[T Gatherer](f *File, create func() T) T {
	l := f.Load
	if l.gathered[l.source] == nil {
		l.gathered[l.source] = create()
	}
	return l.gathered[l.source].(T)
}

func (l *Load) storeGathered(ctx context.Context) error {
	defer clear(l.gathered)
	for source, g := range l.gathered {
		l.source = source
		if err := g.Store(ctx, l); err != nil {
			return err
		}
	}
	return nil
}
