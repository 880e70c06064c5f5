package cvelist

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"vulnfeed/internal/feed"
)

// fetchRecords loads the pending records, and leaves in pending those that it
// could not get as new as the log says. One that fails does not hold up the others.
func fetchRecords(ctx context.Context, r *feed.Round, pending map[string]time.Time) error {
	task := r.Display.Start("cvelist: changed records", int64(len(pending)))
	defer task.End()
	var failures []error
	ids := slices.SortedFunc(maps.Keys(pending), func(a, b string) int { return pending[b].Compare(pending[a]) })
	for batch := range slices.Chunk(ids, 32) {
		bodies, errs := make([][]byte, len(batch)), make([]error, len(batch))
		var requests errgroup.Group
		requests.SetLimit(8)
		for i, id := range batch {
			requests.Go(func() error { bodies[i], errs[i] = fetchRecord(ctx, r, id); return nil })
		}
		_ = requests.Wait() // each error is in errs
		down := 0
		for i, id := range batch {
			done, err := take(r, id, pending[id], bodies[i], errs[i])
			if done {
				delete(pending, id)
			}
			if feed.Fatal(ctx, err) {
				return err
			} else if err != nil {
				failures = append(failures, err)
			}
			if errs[i] != nil && !feed.IsStatus(errs[i], http.StatusNotFound) {
				down++
			}
		}
		if task.Add(int64(len(batch))); 2*down > len(batch) {
			return fmt.Errorf("%d records are still to be fetched: %w", len(pending), failures[len(failures)-1])
		}
	}
	if len(failures) > 0 {
		return feed.Partly(fmt.Errorf("%d records are still to be fetched: %w", len(pending), failures[0]))
	}
	return nil
}

func fetchRecord(ctx context.Context, r *feed.Round, id string) (body []byte, err error) {
	year, thousands := id[4:8], id[9:len(id)-3]
	err = r.Client.Get(ctx, address(r, "cves", year, thousands+"xxx", id+".json"), nil, func(reply *http.Response) (err error) {
		if body, err = io.ReadAll(io.LimitReader(reply.Body, feed.MaxRecord)); err == nil {
			_, err = feed.NewJSONStream(bytes.NewReader(body)).Value()
		}
		return err
	})
	return body, err
}

// take loads a fetched record. It reports whether that was the copy that the log announced.
func take(r *feed.Round, id string, announced time.Time, body []byte, fetchErr error) (done bool, err error) {
	late := time.Since(announced) > patience
	if feed.IsStatus(fetchErr, http.StatusNotFound) && time.Since(announced) > giveUp {
		return true, r.Skip(id, fetchErr)
	}
	if feed.IsStatus(fetchErr, http.StatusNotFound) && !late {
		return false, nil
	} else if fetchErr != nil {
		return false, fetchErr
	}
	s, err := decode(body)
	if err == nil && s.ID != id {
		err = fmt.Errorf("its file holds %s", s.ID)
	}
	if err != nil && time.Since(announced) > giveUp {
		return true, r.Skip(id, err)
	} else if err != nil {
		return false, fmt.Errorf("%s: %w", id, err)
	}
	if err := r.Put(s); err != nil {
		return false, err
	}
	if done = !s.Modified.Before(announced.Truncate(time.Second)) || time.Since(announced) > giveUp; !done && late {
		return false, fmt.Errorf("%s: its file is older than the log says", id)
	}
	return done, nil
}
