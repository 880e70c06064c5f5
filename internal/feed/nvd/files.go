package nvd

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"vulnfeed/internal/feed"
)

const (
	firstYear = 2002
	// reach is how far back the modified feed is trusted to go. NVD keeps eight days in it.
	reach = 7 * 24 * time.Hour
)

type filesCursor struct {
	// Modified is the modified feed as it was last loaded.
	Modified feed.Meta `json:"modified"`
	// Filled is set once the modified feed has held a record.
	Filled bool `json:"filled"`
	// Covered is the time up to which nothing was missed, but for the years in Due.
	Covered time.Time `json:"covered"`
	// Years holds the checksum of each year file that was loaded.
	Years map[int]string `json:"years"`
	// Due lists the years that are still to be fetched.
	Due []int `json:"due"`
	// LastOld is the last year of the first load. A later year is all news.
	LastOld int `json:"last_old"`
	// Imported is the newest record that an import had brought before the first sync.
	Imported time.Time `json:"imported"`
}

// syncFiles loads the year files once, and again after a gap that the modified
// feed cannot bridge. Otherwise it follows the modified feed.
func syncFiles(ctx context.Context, r *feed.Round) error {
	cursor := filesCursor{Years: map[int]string{}}
	if err := r.Cursor(&cursor); err != nil {
		return err
	}
	meta, err := fetchMeta(ctx, r, "modified")
	if err != nil {
		return err
	}
	if feed.GoesBack(meta.Modified, cursor.Modified.Modified) {
		return fmt.Errorf("the modified feed went back in time: it is from %s, and one from %s is already loaded",
			meta.Modified.UTC().Format(time.RFC3339), cursor.Modified.Modified.UTC().Format(time.RFC3339))
	}
	if cursor.Covered.IsZero() {
		if cursor.LastOld = meta.Modified.Year(); !r.Baseline {
			cursor.Imported = r.Newest
		}
	}
	if meta.Modified.Sub(cursor.Covered) > reach {
		cursor.Covered, cursor.Due = meta.Modified, nil
		for year := firstYear; year <= meta.Modified.Year(); year++ {
			cursor.Due = append(cursor.Due, year)
		}
	}
	whole, yearsErr := syncYears(ctx, r, &cursor)
	if feed.Fatal(ctx, yearsErr) {
		return yearsErr
	}
	err = syncModified(ctx, r, &cursor, meta)
	if err == nil && whole {
		err = r.CompleteBaseline(ctx)
	}
	return errors.Join(err, yearsErr)
}

// syncYears loads the years that are due. It reports whether it got all that the server has.
func syncYears(ctx context.Context, r *feed.Round, cursor *filesCursor) (whole bool, err error) {
	task := r.Display.Start("nvd: year files", int64(len(cursor.Due)))
	defer task.End()
	quiet := r.Quiet
	defer func() { r.Quiet = quiet }()
	var failed, missing []int
	var firstFailure error
	for todo := cursor.Due; len(todo) > 0; todo = todo[1:] {
		year := todo[0]
		// The first copy of a year is old news, unless an import came first and this is catching up.
		if r.Quiet = quiet; cursor.Years[year] == "" && year <= cursor.LastOld {
			r.Quiet.All, r.Quiet.NewBefore = quiet.All || cursor.Imported.IsZero(), cursor.Imported
		}
		err := syncYear(ctx, r, cursor, year)
		if err == nil {
			cursor.Due = append(append([]int{}, failed...), todo[1:]...)
			err = r.SaveCursor(ctx, cursor)
		}
		if feed.Fatal(ctx, err) || feed.IsStatus(err, http.StatusTooManyRequests) {
			return false, err
		}
		if err != nil {
			if failed = append(failed, year); feed.IsStatus(err, http.StatusNotFound) {
				missing = append(missing, year)
			}
			if firstFailure == nil {
				firstFailure = err
			}
		}
		task.Add(1)
	}
	if len(failed) > 1 {
		firstFailure = fmt.Errorf("%w (the years %v failed, and will be tried again)", firstFailure, failed)
	}
	return len(failed) == len(missing), firstFailure
}

func syncYear(ctx context.Context, r *feed.Round, cursor *filesCursor, year int) error {
	meta, err := fetchMeta(ctx, r, strconv.Itoa(year))
	if err != nil || meta.SHA256 == cursor.Years[year] {
		return err
	}
	if _, err = loadFile(ctx, r, strconv.Itoa(year), meta); err == nil {
		cursor.Years[year] = meta.SHA256
	}
	return err
}

func syncModified(ctx context.Context, r *feed.Round, cursor *filesCursor, meta feed.Meta) error {
	if meta.SHA256 != cursor.Modified.SHA256 {
		p, err := loadFile(ctx, r, "modified", meta)
		if err != nil {
			return err
		}
		if p.records == 0 && cursor.Filled {
			return errors.New("the modified feed holds no records, which eight days of NVD never do")
		}
		cursor.Filled = p.records > 0
	}
	cursor.Modified, cursor.Covered = meta, meta.Modified
	return r.SaveCursor(ctx, cursor)
}

func fetchMeta(ctx context.Context, r *feed.Round, name string) (meta feed.Meta, err error) {
	err = r.Client.Get(ctx, r.Address("nvdcve-2.0-"+name+".meta"), nil, func(reply *http.Response) (err error) {
		meta, err = feed.ParseMeta(reply.Body)
		return err
	})
	return meta, err
}

func loadFile(ctx context.Context, r *feed.Round, name string, meta feed.Meta) (p page, err error) {
	address := r.Address("nvdcve-2.0-" + name + ".json.gz")
	file, _, err := r.Download(ctx, address, nil)
	if err != nil {
		return p, err
	}
	defer file.Close()
	if err := meta.Check(file.Content()); err != nil {
		return p, fmt.Errorf("%s: %w", feed.Redact(address), err)
	}
	err = r.Read(ctx, address, file.Content(), func(f *feed.File) (err error) {
		p, err = parse(f, newYork)
		return err
	})
	return p, err
}
