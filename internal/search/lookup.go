package search

import (
	"context"
	"errors"

	"vulnfeed/internal/account"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/cpe"
	"vulnfeed/internal/cveql"
	"vulnfeed/internal/fault"
	"vulnfeed/internal/index"
	"vulnfeed/internal/link"
	"vulnfeed/internal/project"
	"vulnfeed/internal/store"
	"vulnfeed/internal/vuln"
)

// Match is a CVE of the product that a CPE names. Finding is nil if the CPE has no version.
type Match struct {
	catalog.Entry
	Finding *vuln.Finding
}

// resolve returns the product that a CPE names, if there is one, and its version.
func (s *Service) resolve(ctx context.Context, a project.Access, text string) (products []catalog.Product, version string, err error) {
	if err := a.Require(project.Vulnerabilities.Read(), account.CPELookup); err != nil {
		return nil, "", err
	}
	name, err := cpe.Parse(text)
	if err != nil {
		return nil, "", fault.Field("cpe", "%v", err)
	}
	if cpe.Specific(name.Version) {
		if version = name.Version; cpe.Specific(name.Update) {
			version += " " + name.Update
		}
	}
	p, err := catalog.ProductByKey(ctx, s.DB.Querier, link.CPEKey(name.Vendor, name.Product))
	if errors.Is(err, store.ErrNoRows) {
		return nil, "", nil
	}
	return []catalog.Product{p}, version, err
}

// ProductsByCPE returns the product that a CPE names, or none.
func (s *Service) ProductsByCPE(ctx context.Context, a project.Access, text string) ([]catalog.Product, error) {
	products, _, err := s.resolve(ctx, a, text)
	return products, err
}

// ByCPE returns a page of the CVEs of the product that a CPE names, and their number. If the CPE
// has a version, those that do not affect it are left out.
func (s *Service) ByCPE(ctx context.Context, a project.Access, text string, page store.Page) ([]Match, int, error) {
	products, version, err := s.resolve(ctx, a, text)
	if err != nil || len(products) == 0 {
		return nil, 0, err
	}
	var ids []string
	var count int
	group := products[0].GroupID
	if version == "" {
		ids, count, err = s.Index.Search(ctx, index.Selection{Query: cveql.And{}, Linked: [][]int64{{group}}, Order: index.Newest}, page)
	} else {
		ids, count, err = s.Index.Affecting(ctx, group, version, page)
	}
	if err != nil {
		return nil, 0, err
	}
	entries, err := s.entries(ctx, ids)
	if err != nil {
		return nil, 0, err
	}
	matches := make([]Match, len(entries))
	for i, e := range entries {
		if matches[i].Entry = e; version != "" {
			matches[i].Finding = new(vuln.Judge(e.ClaimsOn(group), version))
		}
	}
	return matches, count, nil
}

// Exploit is a public exploit of a CVE.
type Exploit struct {
	vuln.Exploit
	CVE string
}

// Exploits returns a page of the exploits of a CVE, or of all if id is empty, and their number.
func (s *Service) Exploits(ctx context.Context, a project.Access, id string, page store.Page) ([]Exploit, int, error) {
	if err := a.Require(project.Vulnerabilities.Read(), account.ExploitIntel); err != nil {
		return nil, 0, err
	}
	query := cveql.And{cveql.Within("exploit_count", cveql.From(1))}
	if id != "" {
		query = append(query, cveql.OneOf("id", id))
	}
	tallies, err := s.Index.Tallies(ctx, index.Selection{Query: query, Order: index.Newest}, cveql.Lookup("exploit_count"))
	if err != nil {
		return nil, 0, err
	}
	var ids []string
	total, skipped := 0, 0 // skipped counts the exploits of the CVEs before the page
	for _, t := range tallies {
		if total += t.Count; total <= page.Offset() {
			skipped = total
		} else if total-t.Count < page.Offset()+page.Size {
			ids = append(ids, t.ID)
		}
	}
	entries, err := s.entries(ctx, ids)
	if err != nil {
		return nil, 0, err
	}
	var exploits []Exploit
	for _, e := range entries {
		for _, exploit := range e.Exploits {
			exploits = append(exploits, Exploit{exploit, e.ID})
		}
	}
	exploits = exploits[min(page.Offset()-skipped, len(exploits)):]
	return exploits[:min(page.Size, len(exploits))], total, nil
}
