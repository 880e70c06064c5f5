package nvd

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"vulnfeed/internal/feed"
)

// RateWindow is the time over which NVD counts requests: 5 in it, or 50 with a key.
const RateWindow = 30 * time.Second

const (
	longestSpan = 119 * 24 * time.Hour // NVD allows 120 days between the two dates of a request
	// overlap is how far each round reaches back into the last, for records that NVD shows late.
	overlap = 15 * time.Minute
	apiTime = "2006-01-02T15:04:05.000"
)

// API is NVD's CVE API, which is up to two hours ahead of the feed files. key may be empty.
func API(key string, rateWindow time.Duration) *feed.Source {
	a := &api{key: key, window: rateWindow, sent: make([]time.Time, 5)}
	if key != "" {
		a.sent = make([]time.Time, 50)
	}
	return &feed.Source{
		Name: "nvd-api", Mirrors: "nvd", URL: "https://services.nvd.nist.gov/rest/json/cves/2.0",
		Interval: 10 * time.Minute, StaleAfter: 6 * time.Hour, Sync: a.sync,
	}
}

type api struct {
	key    string
	window time.Duration
	sent   []time.Time // when the last requests ended, oldest first
}

type apiCursor struct {
	// Through is the time up to which every change is stored.
	Through time.Time `json:"through"`
	// Stamp is the timestamp of the newest reply.
	Stamp time.Time `json:"stamp"`
	// Began and Index say how far a load of all records has come.
	Began time.Time `json:"began"`
	Index int       `json:"index"`
}

// sync follows the changes. It loads all records only if there are no feed files to do that.
func (a *api) sync(ctx context.Context, r *feed.Round) error {
	var c apiCursor
	if err := r.Cursor(&c); err != nil {
		return err
	}
	now := time.Now().UTC()
	if r.Baseline && r.Find("nvd").URL == "" {
		return a.loadAll(ctx, r, &c, now)
	}
	if c.Through.IsZero() {
		if c.Through = now.Add(-24 * time.Hour); !r.Baseline && !r.Newest.IsZero() && r.Newest.Before(c.Through) {
			c.Through = r.Newest
		}
	}
	for more := true; more; {
		start, end := c.Through.Add(-overlap), now
		if more = end.Sub(start) > longestSpan; more {
			end = start.Add(longestSpan)
		}
		query := url.Values{"lastModStartDate": {start.Format(apiTime)}, "lastModEndDate": {end.Format(apiTime)}}
		if err := a.pages(ctx, r, &c, query, 0, func(int) error { return nil }); err != nil {
			return err
		}
		// Our clock may be ahead of NVD's.
		if c.Through = end; !c.Stamp.IsZero() && c.Stamp.Before(end) {
			c.Through, more = c.Stamp, false
		}
		if err := r.SaveCursor(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

func (a *api) loadAll(ctx context.Context, r *feed.Round, c *apiCursor, now time.Time) error {
	if c.Began.IsZero() {
		c.Began = now
	}
	err := a.pages(ctx, r, c, url.Values{}, c.Index, func(next int) error {
		c.Index = next
		return r.SaveCursor(ctx, c)
	})
	if err == nil && c.Index == 0 {
		err = fmt.Errorf("%s: %w", feed.Redact(r.Source.URL), feed.ErrNoEntries)
	}
	if c.Through = c.Began; err == nil {
		err = r.SaveCursor(ctx, c)
	}
	if err != nil {
		return err
	}
	return r.CompleteBaseline(ctx)
}

// pages loads every page of a query from an index on, and calls done after each.
func (a *api) pages(ctx context.Context, r *feed.Round, c *apiCursor, query url.Values, index int, done func(next int) error) error {
	for total := 0; ; {
		query.Set("startIndex", strconv.Itoa(index))
		query.Set("resultsPerPage", "2000")
		p, err := a.page(ctx, r, r.Source.URL+"?"+query.Encode())
		switch where := feed.Redact(r.Source.URL); {
		case err != nil:
			return err
		case feed.GoesBack(p.timestamp, c.Stamp.Add(-overlap)):
			return fmt.Errorf("%s: it goes back in time, from %s to %s", where, c.Stamp.Format(time.RFC3339), p.timestamp.Format(time.RFC3339))
		case p.records == 0 && (index < p.total || index > 0 && p.total == 0):
			return fmt.Errorf("%s: the page from record %d on is empty, though there are more", where, index)
		}
		c.Stamp = p.timestamp
		if p.total < total {
			// Records that changed again have left the list, and moved later ones up past our place.
			index = max(0, index-(total-p.total))
		} else if index += p.records; index >= p.total {
			return done(index)
		}
		total = p.total
		if err := done(index); err != nil {
			return err
		}
	}
}

func (a *api) page(ctx context.Context, r *feed.Round, address string) (p page, err error) {
	file, err := a.download(ctx, r, address)
	if err != nil {
		return p, err
	}
	defer file.Close()
	err = r.Read(ctx, address, file.Content(), func(f *feed.File) (err error) {
		p, err = parse(f, time.UTC)
		return err
	})
	return p, err
}

// download keeps to the rate limit, and tries three times when it is throttled all the same.
func (a *api) download(ctx context.Context, r *feed.Round, address string) (*feed.TempFile, error) {
	header := http.Header{}
	if a.key != "" {
		header.Set("apiKey", a.key)
	}
	var pause time.Duration
	for attempt := 1; ; attempt++ {
		if !feed.Sleep(ctx, max(pause, time.Until(a.sent[0].Add(a.window)))) {
			return nil, ctx.Err()
		}
		file, _, err := r.Download(ctx, address, header)
		a.sent = append(a.sent[1:], time.Now())
		status, ok := errors.AsType[*feed.StatusError](err)
		if !ok {
			return file, err
		}
		if status.Header.Get("message") == "Invalid apiKey." {
			return nil, fmt.Errorf("%w: NVD does not accept the key in --nvd-api-key", err)
		}
		throttled := status.Code == http.StatusForbidden || status.Code == http.StatusTooManyRequests || status.Code == http.StatusServiceUnavailable
		if pause = max(status.RetryAfter, a.window*time.Duration(attempt)/3); !throttled || attempt == 3 || pause > 2*a.window {
			return nil, err
		}
	}
}
