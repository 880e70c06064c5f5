package feed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"time"
)

// Round is one turn of fetching from a source.
type Round struct {
	*Load
	Source *Source
	// Baseline is set until the source's first load has completed.
	Baseline bool
	// Newest is the date of the newest record that was loaded before this round.
	Newest time.Time

	cursor string
	opened bool
}

// Cursor decodes the cursor that the source last saved. It leaves into alone if there is none.
func (r *Round) Cursor(into any) error {
	if r.cursor == "" {
		return nil
	}
	if err := json.Unmarshal([]byte(r.cursor), into); err != nil {
		return fmt.Errorf("read the cursor: %w", err)
	}
	return nil
}

// SaveCursor moves the cursor, once the records that were read so far are stored.
func (r *Round) SaveCursor(ctx context.Context, cursor any) error {
	text, err := json.Marshal(cursor)
	if err == nil {
		err = r.Flush()
	}
	if err != nil || string(text) == r.cursor {
		return err
	}
	r.cursor = string(text)
	return r.update(ctx, r.Source.Name, "cursor = $2", r.cursor)
}

// CompleteBaseline says that the source's first load is whole. Records from here on can raise any alert.
func (r *Round) CompleteBaseline(ctx context.Context) error {
	if !r.Baseline {
		return nil
	}
	err := r.Flush()
	if err == nil {
		err = r.relink(ctx, true)
	}
	if err != nil {
		return err
	}
	r.Baseline, r.Quiet.All = false, false
	return r.closeBaseline(ctx, r.Source)
}

// Address joins the source's URL and a path below it.
func (r *Round) Address(elements ...string) string {
	address, err := url.JoinPath(r.Source.URL, elements...)
	if err != nil {
		return r.Source.URL // the request reports what is wrong with it
	}
	return address
}

// Download fetches a whole file, so that nothing of one that is cut off is loaded.
func (r *Round) Download(ctx context.Context, address string, header http.Header) (file *TempFile, reply http.Header, err error) {
	err = r.Client.Get(ctx, address, header, func(response *http.Response) (err error) {
		task := r.Display.Start("download "+path.Base(Redact(address)), response.ContentLength)
		defer task.End()
		reply = response.Header
		file, err = Spool(task.Reader(response.Body))
		return err
	})
	return file, reply, err
}

// Read loads a download with parse, or with the source's own parser if parse is nil.
func (r *Round) Read(ctx context.Context, address string, content io.Reader, parse func(*File) error) error {
	if r.Baseline && !r.opened {
		if err := r.openBaseline(ctx, r.Source); err != nil {
			return err
		}
		r.opened = true
	}
	recognised := 0
	files := unpacker{display: r.Display, visit: func(f *File) error {
		if !r.reader().Recognize(&f.Head) {
			if f.OneOfMany {
				return nil
			}
			return f.implausible()
		}
		recognised++
		if r.source, f.Load = r.Source, r.Load; parse != nil {
			return parse(f)
		}
		return r.reader().Parse(ctx, f)
	}}
	err := files.unpack(Redact(address), content, 0, false)
	if err == nil && recognised == 0 {
		err = errors.New("it is not in this source's format")
	}
	if err == nil {
		err = r.storeGathered(ctx)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", Redact(address), describe(err))
	}
	return nil
}

// reader is the source that knows this one's format.
func (r *Round) reader() *Source { return r.Find(r.Source.baselineName()) }

// GoesBack reports whether a source's date is before one that it gave earlier.
// An earlier date that lies in the future was a mistake, and binds nobody.
func GoesBack(date, earlier time.Time) bool {
	return date.Before(earlier) && time.Until(earlier) < 24*time.Hour
}

// Partial marks the failure of a few records in a round that otherwise succeeded.
// It shows in the source's health, and neither slows the source down nor makes it stale.
type Partial struct{ error }

// Partly wraps an error in Partial.
func Partly(err error) error { return Partial{err} }

func succeeded(cause error) bool {
	_, partial := cause.(Partial) //nolint:errorlint // joined with any other failure, it is no longer partial
	return cause == nil || partial
}

// Fatal reports whether err ends the round, where another file could otherwise still be tried.
func Fatal(ctx context.Context, err error) bool { return ctx.Err() != nil || errors.Is(err, errStore) }
