package link

import (
	"maps"
	"slices"

	"vulnfeed/internal/vuln"
)

// reading is what a record says of products, before any knowledge is applied.
type reading struct {
	// byNVD and byOthers hold the products of its CPEs.
	byNVD, byOthers []Key
	names           []namedClaim
}

// namedClaim is one product in an author's own words.
type namedClaim struct {
	Name
	claim  *vuln.Claim
	listed []Key // the CPEs beside it
}

func read(r *vuln.Record) reading {
	var rd reading
	type field struct{ vendor, product, pack, purl string }
	parsed := map[field][]Name{} // a record often repeats a name for each platform
	for i := range r.Claims {
		switch c := &r.Claims[i]; {
		case c.IsCPE && c.By == vuln.ByNVD:
			rd.byNVD = append(rd.byNVD, CPEKey(c.Vendor, c.Product))
		case c.IsCPE:
			rd.byOthers = append(rd.byOthers, CPEKey(c.Vendor, c.Product))
		case c.Affects():
			listed := listedCPEs(*c)
			if rd.byOthers = append(rd.byOthers, listed...); c.By == vuln.ByADP && len(listed) > 0 {
				continue // an ADP's names only repeat its CPEs
			}
			f := field{c.Vendor, c.Product, c.Package, c.PURL}
			if _, done := parsed[f]; !done || c.Product == "" {
				parsed[f] = claimNames(*c)
			}
			for _, name := range parsed[f] {
				rd.names = append(rd.names, namedClaim{name, c, listed})
			}
		}
	}
	rd.byNVD, rd.byOthers = distinct(rd.byNVD), distinct(rd.byOthers)
	return rd
}

func distinct(keys []Key) []Key {
	slices.SortFunc(keys, Key.Compare)
	return slices.Compact(keys)
}

type lessons map[Tally]bool

// tie notes one record that ties a subject to products.
func (l lessons) tie(subject string, products ...Key) {
	l[Tally{Subject: subject}] = true
	for _, p := range products {
		l[Tally{subject, p}] = true
	}
}

// Lessons lists what a record teaches, each tally once.
func Lessons(r *vuln.Record) []Tally {
	if r == nil || r.Rejected() {
		return nil
	}
	rd, l := read(r), lessons{}
	for _, key := range rd.byNVD {
		l[Tally{inNVD, key}] = true
	}
	for _, key := range rd.byOthers {
		l[Tally{inOtherCPE, key}] = true
	}
	var byCNA, byKEV []namedClaim
	for _, n := range rd.names {
		if l[Tally{inNames, n.Key}] = true; n.claim.By == vuln.ByKEV {
			byKEV = append(byKEV, n)
		} else {
			byCNA = append(byCNA, n)
		}
	}
	subject, products := aliasByNVD, rd.byNVD
	if len(products) == 0 {
		subject, products = aliasByOther, rd.byOthers
	}
	if len(products) > 0 {
		l.learnNames(r, subject, byCNA, products)
		l.learnNames(nil, subject, byKEV, products)
	}
	if len(rd.byNVD) > 0 {
		l.learnPlaces(r, rd.byNVD)
		l.learnCPEs(rd)
	}
	if len(rd.byNVD) == 1 && aboutWordPress(r) && rd.byNVD[0].Product != "wordpress" {
		for _, key := range append(keysOf(byCNA), rd.byNVD[0]) {
			l.tie(aliasOfPlace+wordPressTitle(key).String(), rd.byNVD[0])
		}
	}
	return slices.Collect(maps.Keys(l))
}

func keysOf(names []namedClaim) []Key {
	keys := make([]Key, len(names))
	for i, n := range names {
		keys[i] = n.Key
	}
	return distinct(keys)
}

// learnCPEs ties a CNA's or an ADP's CPE that NVD did not take over to the like one that NVD gave instead.
func (l lessons) learnCPEs(rd reading) {
	only := func(a, b []Key) []Key {
		return slices.DeleteFunc(slices.Clone(a), func(key Key) bool { return slices.Contains(b, key) })
	}
	for theirs, ours := range attribute(only(rd.byOthers, rd.byNVD), only(rd.byNVD, rd.byOthers)) {
		if len(ours) > 0 && similarity(theirs, ours[0]) >= 0.5 {
			l.tie(aliasByNVD+theirs.Likeness(), ours...)
		}
	}
}

func (l lessons) learnNames(r *vuln.Record, subject string, names []namedClaim, products []Key) {
	meant := attribute(keysOf(names), products)
	for _, n := range names {
		targets := meant[n.Key]
		if subject == aliasByOther && len(n.listed) > 0 {
			targets = n.listed
		} else if subject == aliasByOther || len(n.listed) > 0 {
			// An ADP's CPEs are less sure, and a name with a CPE of its own needs no guess: these must also look the part.
			targets = slices.DeleteFunc(slices.Clone(targets), func(p Key) bool { return similarity(n.Key, p) == 0 })
		}
		// A record that ties the name to nothing counts too: it makes a stray tie a rare one.
		if l.tie(subject+n.Likeness(), targets...); subject != aliasByNVD || len(targets) == 0 {
			continue
		}
		for _, p := range claimPlaces(*n.claim) {
			l.tie(aliasOfPlace+p.String(), targets...)
		}
		for _, target := range targets {
			if l.tie(namesOfProduct+target.String(), n.Key); similarity(n.Key, target) > 0 {
				l.tie(aliasOfVendor+n.Family(), Key{Vendor: target.Family()})
			}
			if r != nil {
				for _, assigner := range r.Assigners {
					l.tie(aliasOfCNA+cleanSlug(assigner), Key{Vendor: target.Family()})
				}
			}
		}
	}
}

// learnPlaces ties a repository that a record refers to to the record's product, if their names are alike.
// Many references are to a finder's own repository.
func (l lessons) learnPlaces(r *vuln.Record, products []Key) {
	for _, p := range referencePlaces(r) {
		for _, product := range products {
			likeness := similarity(Key{p.owner, p.name}, product)
			if likeness == 1 || len(products) == 1 && (p.host == "wordpress" && product.Product != "wordpress" || likeness >= 0.5) {
				l.tie(aliasOfPlace+p.String(), product)
			}
		}
	}
}
