// Package nvd reads the National Vulnerability Database: its 2.0 feed files and its API.
package nvd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // feed files are stamped in New York time

	"vulnfeed/internal/feed"
	"vulnfeed/internal/feed/cvejson"
)

// Source is NVD's feed files.
func Source() *feed.Source {
	return &feed.Source{
		Name: "nvd", URL: "https://nvd.nist.gov/feeds/json/cve/2.0",
		Interval: 10 * time.Minute, StaleAfter: 6 * time.Hour,
		Recognize: func(h *feed.Head) bool {
			return h.Has("vulnerabilities.cve") || h.Has("vulnerabilities") && (h.Has("resultsPerPage") || h.Has("format") || h.Has("timestamp"))
		},
		Parse: func(_ context.Context, f *feed.File) error {
			_, err := parse(f, map[bool]*time.Location{true: newYork}[f.HasMeta])
			return err
		},
		Sync: syncFiles,
	}
}

var newYork = func() *time.Location {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		panic(err) // the zone data is built in
	}
	return zone
}()

// page is what a file says about itself.
type page struct {
	timestamp      time.Time
	records, total int
}

// parse reads a feed file or an API page. zone is that of its timestamp, or nil if that is not known.
func parse(f *feed.File, zone *time.Location) (page, error) {
	var p page
	var early *feed.TempFile // the records, if they come before the timestamp
	add := func(raw []byte) error {
		p.records++
		return f.Load.Add(f.Name+": record "+strconv.Itoa(p.records), raw, decoder(p.timestamp))
	}
	stream, listed := feed.NewJSONStream(f), false
	err := stream.Members(func(name string) (err error) {
		switch name {
		case "timestamp":
			p.timestamp, err = readTimestamp(stream, zone)
		case "totalresults":
			if err = stream.Decode(&p.total); err != nil {
				err = fmt.Errorf("its totalResults: %w", err)
			}
		case "vulnerabilities":
			if listed = true; !p.timestamp.IsZero() || early != nil {
				return stream.Items(add)
			}
			early, err = setAside(stream)
		default:
			err = stream.Skip()
		}
		return err
	})
	if early != nil {
		defer early.Close()
	}
	if err == nil {
		err = stream.End()
	}
	if err == nil && !listed {
		err = errors.New("it has no list of vulnerabilities")
	}
	if err == nil && early != nil {
		err = feed.NewJSONStream(early.Content()).Items(add)
	}
	return p, err
}

// readTimestamp reads when a file was made. The API writes UTC with three
// digits after the second, and feed files New York time with up to seven; neither names its zone.
func readTimestamp(stream feed.JSONStream, zone *time.Location) (time.Time, error) {
	var text string
	if err := stream.Decode(&text); err != nil {
		return time.Time{}, err
	}
	if _, fraction, _ := strings.Cut(text, "."); zone == nil && len(fraction) > 3 {
		zone = newYork
	} else if zone == nil {
		zone = time.UTC
	}
	t, err := cvejson.Time(text, zone)
	if err != nil {
		return t, fmt.Errorf("its timestamp: %w", err)
	}
	return t, nil
}

// setAside copies the next array to disk.
func setAside(stream feed.JSONStream) (*feed.TempFile, error) {
	file, err := feed.NewTempFile()
	if err != nil {
		return nil, err
	}
	separator := "["
	err = stream.Items(func(raw []byte) error {
		_, err := file.Write(append([]byte(separator), raw...))
		separator = ","
		return err
	})
	if err == nil {
		_, err = io.WriteString(file, strings.Trim(separator, ",")+"]")
	}
	return file, err
}
