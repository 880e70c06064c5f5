package vuln

import (
	"cmp"
	"slices"
	"time"
)

// Merge derives the view of a CVE from its statements, at most one a source.
// Their order does not matter. The result is nil when no statement describes
// the CVE: an exploit list alone does not make one.
func Merge(statements []*Statement) *Record {
	var none Statement
	nvd, list, kev := &none, &none, &none
	r := &Record{}
	for _, s := range slices.SortedFunc(slices.Values(statements), bySource) {
		switch s.Source {
		case NVD:
			nvd = s
		case CVEList:
			list = s
		case KEVCatalog:
			kev = s
		default:
			r.Exploits = append(r.Exploits, s.Exploits...)
		}
		r.Sources = append(r.Sources, s.Source)
	}
	if r.ID = cmp.Or(nvd.ID, list.ID, kev.ID); r.ID == "" {
		return nil
	}
	// NVD copies the CNA's and the ADPs' parts from the CVE List. Where both
	// have them the CVE List's stand, and NVD adds to them only while it is newer.
	nvdIsNewer := nvd.Modified.After(list.Modified)

	r.Published = cmp.Or(earliest(nvd.Published, list.Published), kev.Published, earliest(nvd.Modified, list.Modified))
	r.Modified = cmp.Or(latest(nvd.Modified, list.Modified), kev.Published)
	r.Status = mergeStatus(nvd, list, nvdIsNewer)
	r.Title = cmp.Or(list.Title, kev.Title, nvd.Title)
	r.Description = cmp.Or(list.Description, nvd.Description, kev.Description)
	if nvdIsNewer && list.Status != StatusRejected {
		r.Description = cmp.Or(nvd.Description, r.Description)
	}
	r.Solution = cmp.Or(list.Solution, nvd.Solution)
	r.SSVC = cmp.Or(list.SSVC, nvd.SSVC)
	r.KEV = cmp.Or(kev.KEV, nvd.KEV, list.KEV)
	for _, assigner := range []string{nvd.Assigner, list.Assigner} {
		if assigner != "" {
			r.Assigners = append(r.Assigners, assigner)
		}
	}
	r.CWEs = union(nvd.CWEs, slices.Concat(list.CWEs, kev.CWEs), func(id string) string { return id })
	r.References = union(nvd.References, list.References, func(ref Reference) string { return ref.URL })

	r.Scores = overlay(list.Scores, nvd.Scores, nvdIsNewer, func(s Score) (Role, string) { return s.By, s.Version })
	slices.SortStableFunc(r.Scores, compareScores)
	r.Claims = overlay(list.Claims, nvd.Claims, nvdIsNewer, func(c Claim) (Role, string) { return c.By, c.Label() })
	r.Claims = append(r.Claims, kev.Claims...)
	return r
}

func bySource(a, b *Statement) int { return cmp.Compare(a.Source, b.Source) }

// mergeStatus lets the CVE List, which owns the id, reject a CVE or take a rejection back.
func mergeStatus(nvd, list *Statement, nvdIsNewer bool) string {
	if list.Status == StatusRejected || nvd.Status == StatusRejected && !nvdIsNewer && list.ID != "" {
		return list.Status
	}
	return cmp.Or(nvd.Status, list.Status, "Published")
}

// overlay returns the CVE List's items and those of NVD that add to them.
func overlay[T any](list, nvd []T, nvdIsNewer bool, key func(T) (Role, string)) []T {
	if len(list) == 0 {
		return slices.Clone(nvd)
	}
	type itemKey struct {
		by   Role
		name string
	}
	listed, roles := map[itemKey]bool{}, map[Role]bool{}
	for _, item := range list {
		by, name := key(item)
		listed[itemKey{by, name}], roles[by] = true, true
	}
	var items []T
	for _, item := range nvd {
		if by, name := key(item); !roles[by] || nvdIsNewer && !listed[itemKey{by, name}] {
			items = append(items, item)
		}
	}
	return append(items, list...)
}

// union returns a, then the items of b with a new key.
func union[T any](a, b []T, key func(T) string) []T {
	if len(b) == 0 {
		return a
	}
	seen := make(map[string]bool, len(a))
	var items []T
	for _, item := range slices.Concat(a, b) {
		if k := key(item); !seen[k] {
			seen[k] = true
			items = append(items, item)
		}
	}
	return items
}

func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
