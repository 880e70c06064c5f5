// Package kev reads CISA's list of known exploited vulnerabilities.
package kev

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"vulnfeed/internal/feed"
	"vulnfeed/internal/feed/cvejson"
	"vulnfeed/internal/vuln"
)

// Source is the list as JSON.
func Source() *feed.Source {
	s := feed.Daily("kev", "https://www.cisa.gov/sites/default/files/feeds/known_exploited_vulnerabilities.json",
		func(h *feed.Head) bool { return h.Has("catalogVersion") || h.Has("vulnerabilities.cveID") }, parse)
	s.Interval, s.StaleAfter = 15*time.Minute, 6*time.Hour
	return s
}

type entry struct {
	ID             string   `json:"cveID"`
	Vendor         string   `json:"vendorProject"`
	Product        string   `json:"product"`
	Name           string   `json:"vulnerabilityName"`
	DateAdded      string   `json:"dateAdded"`
	Description    string   `json:"shortDescription"`
	RequiredAction string   `json:"requiredAction"`
	DueDate        string   `json:"dueDate"`
	Notes          string   `json:"notes"`
	CWEs           []string `json:"cwes"`
	Ransomware     string   `json:"knownRansomwareCampaignUse"`
}

// parse compares every entry each time: the ransomware flag flips with no date.
func parse(ctx context.Context, f *feed.File) error {
	snapshot, stream, n := feed.Snapshot{Source: vuln.KEVCatalog}, feed.NewJSONStream(f), 0
	var released, version string
	err := stream.Members(func(name string) error {
		switch name {
		case "datereleased":
			return stream.Decode(&released)
		case "catalogversion":
			return stream.Decode(&version)
		case "vulnerabilities":
			return stream.Items(func(raw []byte) error {
				n++
				s, err := decode(raw)
				if err != nil {
					return f.SkipEntry(&snapshot, fmt.Sprint("entry ", n), raw, err)
				}
				if snapshot.Statements = append(snapshot.Statements, s); s.Published.After(snapshot.Newest) {
					snapshot.Newest = s.Published
				}
				return nil
			})
		}
		return stream.Skip()
	})
	if err == nil {
		err = stream.End()
	}
	if err != nil {
		return err
	}
	snapshot.Made = cmp.Or(cvejson.Date(released), cvejson.Date(strings.ReplaceAll(version, ".", "-")))
	return f.Replace(ctx, snapshot)
}

func decode(raw []byte) (*vuln.Statement, error) {
	var e entry
	if err := feed.Unmarshal(raw, &e); err != nil {
		return nil, err
	}
	id, idErr := cvejson.ID(e.ID)
	added, addedErr := cvejson.Time(e.DateAdded, time.UTC)
	if err := cmp.Or(idErr, addedErr); err != nil {
		return nil, err
	}
	if added.IsZero() {
		return nil, errors.New("it has no dateAdded")
	}
	trim := strings.TrimSpace
	s := &vuln.Statement{
		ID: id, Published: added, Title: trim(e.Name), Description: trim(e.Description),
		Claims: []vuln.Claim{{By: vuln.ByKEV, Vendor: trim(e.Vendor), Product: trim(e.Product)}},
		KEV: &vuln.KEV{
			Name: trim(e.Name), DateAdded: added, DueDate: cvejson.Date(e.DueDate), RequiredAction: trim(e.RequiredAction),
			Ransomware: strings.EqualFold(trim(e.Ransomware), "Known"), Notes: trim(e.Notes),
		},
	}
	for _, id := range e.CWEs {
		cvejson.AddCWE(s, id)
	}
	return s, nil
}
