// Package cvejson reads the parts that NVD's records and CVE 5 records share.
package cvejson

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"vulnfeed/internal/vuln"
)

// ID checks a record's id.
func ID(s string) (string, error) {
	id, ok := vuln.ParseID(s)
	if !ok {
		return "", fmt.Errorf("%.40q is not a CVE id", s)
	}
	return id, nil
}

// Time reads a date or a time, in the given zone if it names none. An empty string gives the zero time.
func Time(s string, zone *time.Location) (time.Time, error) {
	if s = strings.TrimSpace(s); s == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{"2006-01-02T15:04:05", time.RFC3339, time.DateOnly, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04", "2006-01-02T15:04Z07:00"} {
		if t, err := time.ParseInLocation(layout, s, zone); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is not a date", s)
}

// Date reads a date that a record can do without. It is zero if s is not one.
func Date(s string) time.Time {
	t, _ := Time(s, time.UTC)
	return t
}

// Texts is one text in several languages.
type Texts []struct {
	Lang  string `json:"lang"`
	Value string `json:"value"`
}

// English returns the English text, or else the first.
func (texts Texts) English() string {
	for _, t := range texts {
		if strings.HasPrefix(strings.ToLower(t.Lang), "en") {
			return strings.TrimSpace(t.Value)
		}
	}
	if len(texts) == 0 {
		return ""
	}
	return strings.TrimSpace(texts[0].Value)
}

// CVSS is a score as both formats give it.
type CVSS struct {
	Vector string   `json:"vectorString"`
	Base   *float64 `json:"baseScore"`
}

// AddScore adds a score to s. One with no usable number and no usable vector is left out.
func AddScore(s *vuln.Statement, by vuln.Role, author, version string, c *CVSS) {
	if c == nil {
		return
	}
	score := vuln.Score{By: by, Author: author, Version: version, Vector: c.Vector}
	if c.Base != nil && *c.Base >= 0 && *c.Base <= 10 {
		score.Base = *c.Base
	} else if base, err := vuln.BaseScore(version, c.Vector); err == nil {
		score.Base = base
	} else {
		return
	}
	s.Scores = append(s.Scores, score)
}

// Reference is a link.
type Reference struct {
	URL  string   `json:"url"`
	Tags []string `json:"tags"`
}

// AddReferences adds references to s, each address once.
func AddReferences(s *vuln.Statement, references []Reference) {
	at := make(map[string]int, len(s.References)+len(references))
	for i, ref := range s.References {
		at[ref.URL] = i
	}
	for _, ref := range references {
		if ref.URL == "" {
			continue
		}
		i, seen := at[ref.URL]
		if !seen {
			i, at[ref.URL] = len(s.References), len(s.References)
			s.References = append(s.References, vuln.Reference{URL: ref.URL})
		}
		for _, tag := range ref.Tags {
			// Tags that start with x_ are the CVE Program's own bookkeeping.
			if tags := &s.References[i].Tags; !strings.HasPrefix(tag, "x_") && !slices.Contains(*tags, tag) {
				*tags = append(*tags, tag)
			}
		}
	}
}

// AddCWE adds a weakness to s, if id names one.
func AddCWE(s *vuln.Statement, id string) {
	if (strings.HasPrefix(id, "CWE-") || strings.HasPrefix(id, "NVD-CWE-")) && len(id) < 20 && !slices.Contains(s.CWEs, id) {
		s.CWEs = append(s.CWEs, id)
	}
}

// SSVC is CISA's assessment. The two formats spell its keys differently.
type SSVC struct {
	Options []map[string]string `json:"options"`
}

// Points returns the decision points, or nil if there are none.
func (s SSVC) Points() *vuln.SSVC {
	var points vuln.SSVC
	for _, option := range s.Options {
		for key, value := range option {
			switch value = strings.ToLower(value); strings.ToLower(strings.ReplaceAll(key, " ", "")) {
			case "exploitation":
				points.Exploitation = value
			case "automatable":
				points.Automatable = value
			case "technicalimpact":
				points.TechnicalImpact = value
			}
		}
	}
	if points == (vuln.SSVC{}) {
		return nil
	}
	return &points
}
