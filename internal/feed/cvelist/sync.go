package cvelist

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"vulnfeed/internal/feed"
	"vulnfeed/internal/feed/cvejson"
	"vulnfeed/internal/vuln"
)

const (
	repository = "https://github.com/CVEProject/cvelistV5"
	rawFiles   = "https://raw.githubusercontent.com/CVEProject/cvelistV5/main"

	// mostRecords is how many changed records are fetched one by one before the archive is the cheaper way.
	mostRecords = 10_000
	// patience is how long a record may lag behind the log, as caches do, before that is reported.
	patience = 15 * time.Minute
	// giveUp is how long after its change a missing or broken record is still tried. Its next change brings it back.
	giveUp = 45 * 24 * time.Hour
)

type cursor struct {
	// Through is the time up to which the log's changes are stored or in Pending.
	Through time.Time `json:"through"`
	// Logged is the newest entry that the log has had.
	Logged time.Time `json:"logged"`
	ETag   string    `json:"etag"`
	// Pending holds the records that are still to be fetched, with the dateUpdated that the log gave.
	Pending map[string]time.Time `json:"pending"`
}

// address locates a file of the repository. A mirror has those and the releases under one address.
func address(r *feed.Round, path ...string) string {
	if r.Source.URL == repository {
		return rawFiles + "/" + strings.Join(path, "/")
	}
	return r.Address(path...)
}

// sync follows the delta log. Where that does not reach back to the cursor, it loads the day's archive first.
func sync(ctx context.Context, r *feed.Round) error {
	c := cursor{Pending: map[string]time.Time{}}
	if err := r.Cursor(&c); err != nil {
		return err
	}
	log, err := readLog(ctx, r, c)
	if err != nil {
		return err
	}
	if c.Through.IsZero() || !log.reaches || len(log.changed) > mostRecords && log.newest.Sub(c.Through) > 48*time.Hour {
		if err := loadArchive(ctx, r, &c, log.newest); err != nil {
			return err
		}
		if log, err = readLog(ctx, r, c); err != nil {
			return err
		}
	}
	maps.Copy(c.Pending, log.changed)
	if c.Logged, c.ETag = log.newest, log.etag; log.newest.After(c.Through) {
		c.Through = log.newest
	}
	if now := time.Now(); c.Through.After(now.Add(24 * time.Hour)) {
		c.Through = now // an entry from the future must not hide all those until then
	}
	fetchErr := fetchRecords(ctx, r, c.Pending)
	if err := r.SaveCursor(ctx, c); err != nil {
		return err
	}
	return cmp.Or(r.CompleteBaseline(ctx), fetchErr)
}

// changes is the part of the log that is newer than the cursor.
type changes struct {
	changed map[string]time.Time
	newest  time.Time
	reaches bool // whether the log goes back as far as the cursor
	etag    string
}

var errEnough = errors.New("the rest of the log is known")

func readLog(ctx context.Context, r *feed.Round, c cursor) (changes, error) {
	log := changes{changed: map[string]time.Time{}}
	err := r.Client.Get(ctx, address(r, "cves", "deltaLog.json"), feed.IfChanged(c.ETag), func(reply *http.Response) error {
		log.etag = reply.Header.Get("ETag")
		// The log is newest first and some 20 MB long, so reading stops at the cursor.
		err := feed.NewJSONStream(reply.Body).Items(func(raw []byte) error { return log.add(raw, c.Through) })
		switch {
		case err != nil && !errors.Is(err, errEnough):
			return err
		case log.newest.IsZero():
			return feed.ErrNoEntries
		case feed.GoesBack(log.newest, c.Logged):
			return fmt.Errorf("it goes back in time, from %s to %s", c.Logged.Format(time.RFC3339), log.newest.Format(time.RFC3339))
		}
		return nil
	})
	if feed.IsStatus(err, http.StatusNotModified) {
		return changes{newest: c.Logged, reaches: true, etag: c.ETag}, nil
	}
	return log, err
}

func (log *changes) add(raw []byte, through time.Time) error {
	type item struct {
		ID      string `json:"cveId"`
		Updated string `json:"dateUpdated"`
	}
	var entry struct {
		FetchTime string `json:"fetchTime"`
		New       []item `json:"new"`
		Updated   []item `json:"updated"`
	}
	if err := feed.Unmarshal(raw, &entry); err != nil {
		return err
	}
	at := cvejson.Date(entry.FetchTime)
	if at.IsZero() {
		return errors.New("an entry has no fetchTime")
	}
	if at.After(log.newest) {
		log.newest = at
	}
	if log.reaches = !at.After(through); log.reaches || through.IsZero() {
		return errEnough
	}
	for _, changed := range slices.Concat(entry.New, entry.Updated) {
		if id, ok := vuln.ParseID(changed.ID); ok && !cvejson.Date(changed.Updated).Before(log.changed[id]) {
			log.changed[id] = cvejson.Date(changed.Updated)
		}
	}
	return nil
}

// loadArchive loads the newest archive of all records. Releases are hourly and often late, so it looks back two days.
func loadArchive(ctx context.Context, r *feed.Round, c *cursor, from time.Time) error {
	quiet := r.Quiet
	defer func() { r.Quiet = quiet }()
	if c.Through.IsZero() {
		r.Quiet.NewBefore = r.Newest // after an import of some records, the rest are no news
	}
	for back := range 48 {
		hour := from.Add(-time.Duration(back) * time.Hour)
		day := hour.Format(time.DateOnly)
		archive := r.Address("releases", "download", "cve_"+day+hour.Format("_15")+"00Z", day+"_all_CVEs_at_midnight.zip.zip")
		file, _, err := r.Download(ctx, archive, nil)
		if feed.IsStatus(err, http.StatusNotFound) {
			continue
		} else if err != nil {
			return err
		}
		if err := errors.Join(r.Read(ctx, archive, file.Content(), nil), file.Close()); err != nil {
			return err
		}
		// An hour before the archive's midnight leaves room for changes that were under way.
		c.Through, c.ETag = hour.Truncate(24*time.Hour).Add(-time.Hour), ""
		return r.SaveCursor(ctx, c)
	}
	return fmt.Errorf("%s: no archive of all records in the two days before %s", feed.Redact(r.Address("releases")), from.Format(time.RFC3339))
}
