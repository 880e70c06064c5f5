package vuln

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// ChangeType names a kind of change. The names are stored, and shown by the API.
type ChangeType string

// The kinds of change.
const (
	Created            ChangeType = "created"
	StatusChanged      ChangeType = "status"
	TitleChanged       ChangeType = "title"
	DescriptionChanged ChangeType = "description"
	SeverityChanged    ChangeType = "severity"
	ScoreChanged       ChangeType = "cvss"
	CWEsChanged        ChangeType = "cwe"
	ReferencesChanged  ChangeType = "references"
	SSVCChanged        ChangeType = "ssvc"
	KEVChanged         ChangeType = "kev"
	RansomwareChanged  ChangeType = "ransomware"
	ExploitsChanged    ChangeType = "exploits"
	ProductsChanged    ChangeType = "products"
	VersionsChanged    ChangeType = "versions"
)

// Change is one difference between two views of a CVE. For a list, Old holds
// the items that left and New those that came, one a line.
type Change struct {
	Type     ChangeType
	Old, New string
}

// Diff lists the changes from before, which is nil for a new CVE, to after.
// Dates alone make no change. Products are compared by whoever holds the links.
func Diff(before, after *Record) []Change {
	if before == nil {
		return []Change{{Type: Created, New: after.Status}}
	}
	var changes []Change
	for _, field := range []struct {
		kind  ChangeType
		value func(*Record) string
	}{
		{StatusChanged, func(r *Record) string { return r.Status }},
		{TitleChanged, func(r *Record) string { return r.Title }},
		{DescriptionChanged, func(r *Record) string { return r.Description }},
		{SeverityChanged, func(r *Record) string { return r.Severity().String() }},
		{ScoreChanged, scoreText},
		{SSVCChanged, ssvcText},
		{KEVChanged, kevText},
		{RansomwareChanged, (*Record).RansomwareUse},
	} {
		if was, is := field.value(before), field.value(after); was != is {
			changes = append(changes, Change{field.kind, was, is})
		}
	}
	changes = DiffList(changes, CWEsChanged, before.CWEs, after.CWEs, func(id string) string { return id })
	changes = DiffList(changes, ReferencesChanged, before.References, after.References, func(r Reference) string { return r.URL })
	changes = DiffList(changes, ExploitsChanged, before.Exploits, after.Exploits, func(e Exploit) string { return e.URL })
	return diffVersions(changes, before.Claims, after.Claims)
}

// DiffList appends a change if the two lists hold different items.
func DiffList[T any](changes []Change, kind ChangeType, before, after []T, text func(T) string) []Change {
	const inBefore, inAfter = 1, 2
	found := map[string]int{}
	for _, item := range before {
		found[text(item)] |= inBefore
	}
	for _, item := range after {
		found[text(item)] |= inAfter
	}
	var sides [1 + inBefore + inAfter][]string
	for item, side := range found {
		sides[side] = append(sides[side], item)
	}
	if len(sides[inBefore])+len(sides[inAfter]) == 0 {
		return changes
	}
	return append(changes, Change{kind, lines(sides[inBefore]), lines(sides[inAfter])})
}

func lines(items []string) string {
	const most = 100
	slices.Sort(items)
	if len(items) > most {
		items = append(items[:most], fmt.Sprintf("and %d more", len(items)-most))
	}
	return strings.Join(items, "\n")
}

// diffVersions compares the ranges of the products that both views name.
func diffVersions(changes []Change, before, after []Claim) []Change {
	ranges := func(claims, others []Claim) (texts []string) {
		shared := map[string]bool{}
		for _, c := range others {
			shared[c.Label()] = true
		}
		for _, c := range claims {
			if label := c.Label(); shared[label] {
				for _, r := range c.Ranges {
					texts = append(texts, label+" "+r.String())
				}
			}
		}
		return texts
	}
	return DiffList(changes, VersionsChanged, ranges(before, after), ranges(after, before), func(s string) string { return s })
}

func scoreText(r *Record) string {
	if s := r.Score(); s != nil {
		return strings.TrimSpace(fmt.Sprintf("%.1f %s", s.Base, s.Vector))
	}
	return ""
}

func ssvcText(r *Record) string {
	if s := r.SSVC; s != nil {
		return fmt.Sprintf("exploitation: %s, automatable: %s, technical impact: %s", s.Exploitation, s.Automatable, s.TechnicalImpact)
	}
	return ""
}

func kevText(r *Record) string {
	if r.KEV == nil {
		return ""
	}
	return r.KEV.DateAdded.Format(time.DateOnly)
}
