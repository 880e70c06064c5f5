package main

import (
	"slices"

	"vulnfeed/internal/link"
	"vulnfeed/internal/vuln"
)

// evaluation learns from early records alone, so no record's own CPEs teach the aliases that it is tested with.
type evaluation struct {
	knowledge *link.Knowledge
	held      []*vuln.Record
}

func newEvaluation() *evaluation { return &evaluation{knowledge: link.NewKnowledge()} }

func (e *evaluation) learn(r *vuln.Record) {
	for _, t := range link.Lessons(r) {
		e.knowledge.Set(t, e.knowledge.Count(t)+1)
	}
}

func by(role vuln.Role) func(vuln.Claim) bool { return func(c vuln.Claim) bool { return c.By == role } }

// hold keeps a record for testing if NVD has analysed it and the CNA's own list is at hand, even one that says "n/a".
func (e *evaluation) hold(r *vuln.Record) {
	if !r.Rejected() && slices.ContainsFunc(r.Claims, by(vuln.ByNVD)) && slices.ContainsFunc(r.Claims, by(vuln.ByCNA)) {
		e.held = append(e.held, r)
	}
}

// pair is a product of one CVE that NVD gave, or that the linker found, or both.
type pair struct {
	product link.Key
	byNVD   bool
	// shown is how the linker found it, or empty. alerted is also set for a link that is not shown.
	shown   link.Method
	alerted bool
	// known is set if the product was in the catalogue at the date, and official if NVD had given it a CPE by then.
	known, official bool
}

type judged struct {
	record *vuln.Record
	pairs  []pair
}

func (e *evaluation) judge() []judged {
	all := make([]judged, len(e.held))
	for i, r := range e.held {
		blind := *r
		blind.Claims = slices.DeleteFunc(slices.Clone(r.Claims), func(c vuln.Claim) bool { return c.By != vuln.ByCNA })
		blind.Scores, blind.KEV, blind.SSVC = nil, nil, nil
		if r.KEV != nil && r.Title == r.KEV.Name {
			blind.Title = ""
		}
		all[i] = judged{&blind, e.compare(r, e.knowledge.Links(&blind))}
	}
	return all
}

// compare counts products as a subscriber meets them: those of one group are one.
func (e *evaluation) compare(r *vuln.Record, links []link.Link) []pair {
	var pairs []pair
	// Where NVD had no CPE for a product, nobody could know its slugs. A link to such a product is
	// right if it has the same name, or if its spelling alone joins it to the CPE once that exists.
	newCPEs := link.NewKnowledge()
	find := func(key link.Key) *pair {
		key, _ = e.knowledge.Same(key)
		spelled, _ := newCPEs.Same(key)
		this := pair{product: key, known: e.knowledge.Knows(key), official: e.knowledge.Official(key)}
		i := slices.IndexFunc(pairs, func(p pair) bool {
			return p.product == key || p.byNVD && !p.official && !this.official &&
				(p.product == spelled || link.Squash(p.product.Product) == link.Squash(key.Product))
		})
		if i < 0 {
			i, pairs = len(pairs), append(pairs, this)
		}
		return &pairs[i]
	}
	for _, c := range r.Claims {
		if key, _ := e.knowledge.Same(link.CPEKey(c.Vendor, c.Product)); c.By == vuln.ByNVD &&
			!slices.ContainsFunc(pairs, func(p pair) bool { return p.product == key }) {
			pairs = append(pairs, pair{product: key, byNVD: true, known: e.knowledge.Knows(key), official: e.knowledge.Official(key)})
		}
	}
	for _, p := range pairs {
		if !p.official {
			newCPEs.Set(link.InDictionary(p.product), 1)
		}
	}
	for _, l := range links {
		if l.Hidden && !e.knowledge.Official(l.Name.Key) {
			continue // the CNA's own name, on which NVD has no word
		}
		p := find(l.Name.Key)
		if p.alerted = true; !l.Hidden && (p.shown == "" || l.By == link.ByCPE) {
			p.shown = l.By
		}
	}
	return pairs
}
