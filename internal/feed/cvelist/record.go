// Package cvelist reads the CVE Program's CVE List, in the CVE 5 format.
package cvelist

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"vulnfeed/internal/feed"
	"vulnfeed/internal/feed/cvejson"
	"vulnfeed/internal/vuln"
)

// Source is the CVE List's repository.
func Source() *feed.Source {
	return &feed.Source{
		Name: "cvelist", URL: repository, Interval: 2 * time.Minute, StaleAfter: time.Hour,
		Recognize: func(h *feed.Head) bool { return isRecord(h) || isLog(h) }, Parse: parse, Sync: sync,
	}
}

func isRecord(h *feed.Head) bool {
	return h.Has("cveMetadata") || h.Has("containers.cna") || h.Has("containers.adp")
}
func isLog(h *feed.Head) bool { return h.Has("fetchTime") }

// parse reads a file of one record. The logs that lie among the records hold none.
func parse(_ context.Context, f *feed.File) error {
	if isLog(&f.Head) {
		return nil
	}
	raw, err := io.ReadAll(io.LimitReader(f, feed.MaxRecord+1))
	if err != nil {
		return err
	}
	if len(raw) > feed.MaxRecord {
		err = feed.ErrTooLarge
	} else if !f.OneOfMany {
		_, err = decode(raw)
	}
	switch {
	case err == nil:
		return f.Load.Add(f.Name, raw, decode)
	case f.OneOfMany:
		return f.Load.Skip(f.Name, err)
	}
	return err
}

type container struct {
	Provider struct {
		ShortName   string `json:"shortName"`
		DateUpdated string `json:"dateUpdated"`
	} `json:"providerMetadata"`
	Title           string                  `json:"title"`
	Descriptions    cvejson.Texts           `json:"descriptions"`
	RejectedReasons cvejson.Texts           `json:"rejectedReasons"`
	Solutions       cvejson.Texts           `json:"solutions"`
	Affected        []cvejson.Affected      `json:"affected"`
	Configurations  []cvejson.Configuration `json:"cpeApplicability"`
	References      []cvejson.Reference     `json:"references"`
	ProblemTypes    []struct {
		Descriptions []struct {
			CWE         string `json:"cweId"`
			Description string `json:"description"`
		} `json:"descriptions"`
	} `json:"problemTypes"`
	Metrics []struct {
		V40   *cvejson.CVSS `json:"cvssV4_0"`
		V31   *cvejson.CVSS `json:"cvssV3_1"`
		V30   *cvejson.CVSS `json:"cvssV3_0"`
		V20   *cvejson.CVSS `json:"cvssV2_0"`
		Other struct {
			Type    string  `json:"type"`
			Content rawJSON `json:"content"` // of any shape
		} `json:"other"`
	} `json:"metrics"`
}

type rawJSON []byte

func (r *rawJSON) UnmarshalJSON(data []byte) error {
	*r = append(*r, data...)
	return nil
}

func decode(raw []byte) (*vuln.Statement, error) {
	var r struct {
		Meta struct {
			ID        string `json:"cveId"`
			State     string `json:"state"`
			Assigner  string `json:"assignerShortName"`
			Published string `json:"datePublished"`
			Updated   string `json:"dateUpdated"`
			Rejected  string `json:"dateRejected"`
		} `json:"cveMetadata"`
		Containers struct {
			CNA container   `json:"cna"`
			ADP []container `json:"adp"`
		} `json:"containers"`
	}
	if err := feed.Unmarshal(raw, &r); err != nil {
		return nil, err
	}
	cna := r.Containers.CNA
	id, idErr := cvejson.ID(r.Meta.ID)
	published, publishedErr := cvejson.Time(r.Meta.Published, time.UTC)
	updated, updatedErr := cvejson.Time(cmp.Or(r.Meta.Updated, r.Meta.Rejected, cna.Provider.DateUpdated, r.Meta.Published), time.UTC)
	if err := cmp.Or(idErr, publishedErr, updatedErr); err != nil {
		return nil, err
	}
	if updated.IsZero() {
		return nil, errors.New("it has no datePublished and no dateUpdated")
	}
	s := &vuln.Statement{
		ID: id, Source: vuln.CVEList, Published: published, Modified: updated, Assigner: r.Meta.Assigner, Status: "Published",
		Title: strings.Join(strings.Fields(cna.Title), " "), Description: cmp.Or(cna.Descriptions.English(), cna.RejectedReasons.English()),
		Solution: cna.Solutions.English(),
	}
	switch strings.ToUpper(r.Meta.State) {
	case "PUBLISHED", "":
	case "REJECTED":
		s.Status = vuln.StatusRejected
	default:
		return nil, fmt.Errorf("its state is %.20q, not PUBLISHED or REJECTED", r.Meta.State)
	}
	cna.addTo(s, vuln.ByCNA)
	for _, adp := range r.Containers.ADP {
		adp.addTo(s, vuln.ByADP)
	}
	return s, nil
}

var leadingCWE = regexp.MustCompile(`^CWE-\d+`)

func (c *container) addTo(s *vuln.Statement, by vuln.Role) {
	// A record's file has no date of its own, so its newest container stands in for that.
	if updated := cvejson.Date(c.Provider.DateUpdated); updated.After(s.Observed) {
		s.Observed = updated
	}
	cvejson.AddAffected(s, by, c.Affected)
	cvejson.AddConfigurations(s, by, c.Configurations)
	cvejson.AddReferences(s, c.References)
	for _, problem := range c.ProblemTypes {
		for _, d := range problem.Descriptions {
			cvejson.AddCWE(s, cmp.Or(d.CWE, leadingCWE.FindString(d.Description)))
		}
	}
	author := cmp.Or(c.Provider.ShortName, s.Assigner)
	for _, m := range c.Metrics {
		cvejson.AddScore(s, by, author, "4.0", m.V40)
		cvejson.AddScore(s, by, author, "3.1", m.V31)
		cvejson.AddScore(s, by, author, "3.0", m.V30)
		cvejson.AddScore(s, by, author, "2.0", m.V20)
		var content struct {
			cvejson.SSVC
			DateAdded string `json:"dateAdded"`
		}
		switch kind := strings.ToLower(m.Other.Type); {
		case kind != "ssvc" && kind != "kev" || feed.Unmarshal(m.Other.Content, &content) != nil:
		case kind == "ssvc":
			s.SSVC = cmp.Or(content.Points(), s.SSVC)
		case by == vuln.ByADP:
			s.KEV = &vuln.KEV{DateAdded: cvejson.Date(content.DateAdded)}
		}
	}
}
