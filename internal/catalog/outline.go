package catalog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"vulnfeed/internal/store"
	"vulnfeed/internal/vuln"
)

// Marks holds the numbers of the catalogue's last changes: of any kind, to EPSS scores, and to CWE names.
type Marks struct{ Seq, EPSS, CWE int64 }

// ReadMarks says how far the catalogue has come.
func ReadMarks(ctx context.Context, q store.Querier) (m Marks, err error) {
	err = q.One(ctx, "SELECT seq, epss_seq, cwe_seq FROM catalog").Scan(&m.Seq, &m.EPSS, &m.CWE)
	return m, err
}

// Changed lists the CVEs that changed after seq, in the order of their ids.
func Changed(ctx context.Context, q store.Querier, seq int64) ([]string, error) {
	query, args := "SELECT cve FROM vulns WHERE seq > $1", []any{seq}
	if seq == 0 {
		query, args = "SELECT cve FROM vulns", nil
	}
	ids, err := store.All(ctx, q, store.Column[string], query, args...)
	if err != nil {
		return nil, fmt.Errorf("list CVEs: %w", err)
	}
	slices.Sort(ids)
	return ids, nil
}

// Outline is a CVE without its claims and references, which are most of its bytes.
type Outline struct {
	*vuln.Record
	// Shown and Hidden hold the ids of the linked products.
	Shown, Hidden []int64
	EPSS          *EPSS
}

// outline is the part of a stored statement that an Outline needs. The keys are those of vuln.Statement.
type outline struct {
	Published   time.Time      `cbor:"1,keyasint"`
	Modified    time.Time      `cbor:"2,keyasint"`
	Status      string         `cbor:"3,keyasint"`
	Assigner    string         `cbor:"4,keyasint"`
	Title       string         `cbor:"5,keyasint"`
	Description string         `cbor:"6,keyasint"`
	Scores      []vuln.Score   `cbor:"8,keyasint"`
	CWEs        []string       `cbor:"9,keyasint"`
	SSVC        *vuln.SSVC     `cbor:"12,keyasint"`
	KEV         *vuln.KEV      `cbor:"13,keyasint"`
	Exploits    []vuln.Exploit `cbor:"14,keyasint"`
}

func decodeOutline(plain []byte, s *vuln.Statement) error {
	var o outline
	err := decoding.Unmarshal(plain, &o)
	s.Published, s.Modified, s.Status, s.Assigner, s.Title, s.Description = o.Published, o.Modified, o.Status, o.Assigner, o.Title, o.Description
	s.Scores, s.CWEs, s.SSVC, s.KEV, s.Exploits = o.Scores, o.CWEs, o.SSVC, o.KEV, o.Exploits
	return err
}

// Outlines reads CVEs that are in the catalogue, in the order given.
func Outlines(ctx context.Context, q store.Querier, ids []string) ([]Outline, error) {
	statements, err := decodeStatements(ctx, q, ids, decodeOutline)
	if err != nil {
		return nil, err
	}
	scores, err := readEPSS(ctx, q, ids)
	if err != nil {
		return nil, err
	}
	outlines, byID := make([]Outline, len(ids)), make(map[string]*Outline, len(ids))
	for i, id := range ids {
		outlines[i], byID[id] = Outline{Record: vuln.Merge(statements[id]), EPSS: scores[id]}, &outlines[i]
	}
	var id string
	var product int64
	var hidden bool
	err = q.Each(ctx, func(r store.Row) error {
		if err := r.Scan(&id, &product, &hidden); err != nil {
			return err
		}
		if o := byID[id]; hidden {
			o.Hidden = append(o.Hidden, product)
		} else {
			o.Shown = append(o.Shown, product)
		}
		return nil
	}, "SELECT cve, product_id, hidden FROM links WHERE cve = ANY($1)", ids)
	if err != nil {
		return nil, fmt.Errorf("read links: %w", err)
	}
	return outlines, nil
}
