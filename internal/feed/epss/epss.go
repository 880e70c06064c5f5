// Package epss reads FIRST's daily file of exploit prediction scores.
package epss

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/feed"
	"vulnfeed/internal/feed/cvejson"
)

var columns = []string{"cve", "epss", "percentile"}

// Source is the file of current scores.
func Source() *feed.Source {
	s := feed.Daily("epss", "https://epss.empiricalsecurity.com/epss_scores-current.csv.gz", func(h *feed.Head) bool {
		_, found := h.FindTable(columns...)
		return found
	}, parse)
	s.Interval = 2 * time.Hour
	return s
}

var scoreDate = regexp.MustCompile(`(?i)score_date: ?(\d{4}-\d\d-\d\d)`)

func parse(ctx context.Context, f *feed.File) error {
	var date time.Time
	if m := scoreDate.FindSubmatch(f.Head.Bytes); m != nil {
		date = cvejson.Date(string(m[1]))
	}
	if date.IsZero() {
		return errors.New("it does not say which day its scores are of: it needs a first line such as #score_date:2026-01-31")
	}
	if err := f.CheckDate(date); err != nil {
		return err
	}
	table, _ := f.Head.FindTable(columns...)
	byCVE := map[string]catalog.EPSS{}
	err := table.Rows(f, func(row feed.TableRow) error {
		id, idErr := cvejson.ID(row.Get("cve"))
		score, scoreErr := share(row.Get("epss"))
		percentile, percentileErr := share(row.Get("percentile"))
		if err := cmp.Or(row.Err, idErr, scoreErr, percentileErr); err != nil {
			return f.Load.Skip(f.Name+": "+row.Where, err)
		}
		byCVE[id] = catalog.EPSS{CVE: id, Date: date, Score: score, Percentile: percentile}
		return nil
	})
	if err != nil {
		return err
	}
	if len(byCVE) == 0 {
		return feed.ErrNoEntries
	}
	stored, newest, err := f.Load.Catalog.CountEPSS(ctx)
	if err != nil {
		return err
	}
	scores := slices.SortedFunc(maps.Values(byCVE), func(a, b catalog.EPSS) int { return strings.Compare(a.CVE, b.CVE) })
	switch err := f.Load.Direct(date, func() (catalog.Counts, error) { return f.Load.Catalog.SaveEPSS(ctx, scores) }); {
	case err != nil:
		return err
	case date.Before(newest):
		return f.WentBack(date, newest)
	case len(scores) < stored*3/4:
		return f.Doubt("it is much smaller than the last one: %d scores, after %d; nothing was removed", len(scores), stored)
	}
	return nil
}

// share reads a number from 0 to 1. No such number has a thousands separator, so a comma is a decimal point.
func share(text string) (float64, error) {
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	if inRange := value >= 0 && value <= 1; err != nil || !inRange {
		return 0, fmt.Errorf("%.20q is not a number from 0 to 1", text)
	}
	return value, nil
}
