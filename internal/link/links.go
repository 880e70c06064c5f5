package link

import (
	"slices"
	"strings"

	"vulnfeed/internal/vuln"
)

// Inferred reports whether the record's links depend on Knowledge.
func Inferred(r *vuln.Record) bool {
	analysed := slices.ContainsFunc(r.Claims, func(c vuln.Claim) bool { return c.IsCPE && c.By == vuln.ByNVD })
	named := slices.ContainsFunc(r.Claims, func(c vuln.Claim) bool { return !c.IsCPE && (!placeholder(c.Product) || c.Package+c.PURL+c.Repo != "") })
	return !r.Rejected() && (!analysed || named)
}

func newLink(name Name, rule Rule, by vuln.Role, found ...string) Link {
	return Link{Name: name, By: rules[rule].by, Evidence: Evidence{Rule: rule, Author: by.String(), Found: found}}
}

// Links lists the products that a record affects, in the order of their keys.
func (k *Knowledge) Links(r *vuln.Record) []Link {
	if r.Rejected() {
		return nil
	}
	links, rd := linkSet{}, read(r)
	usable := len(rd.byNVD) > 0
	for _, c := range r.Claims {
		if c.IsCPE {
			links.add(newLink(Name{Key: CPEKey(c.Vendor, c.Product)}, RuleConfiguration, c.By))
		} else if c.Affects() {
			for _, key := range listedCPEs(c) {
				links.add(newLink(Name{Key: key}, RuleListedCPE, c.By, label(c)))
			}
		}
		// A CNA that lists only what is safe has still named its products.
		usable = usable || c.By == vuln.ByCNA && (c.IsCPE || !placeholder(c.Product) || len(listedCPEs(c)) > 0)
	}
	for _, n := range rd.names {
		k.linkName(links, r, rd, n)
		usable = usable || n.claim.By == vuln.ByCNA
	}
	// An ADP's CPE is of use only if it is one that people know.
	usable = usable || slices.ContainsFunc(rd.byOthers, func(key Key) bool {
		root, _ := k.Same(key)
		return k.Official(root)
	})
	if !usable {
		for _, l := range k.fromText(r) {
			links.add(l)
		}
	}
	return links.sorted()
}

// linkName links the products that a name stands for, and the name itself.
func (k *Knowledge) linkName(links linkSet, r *vuln.Record, rd reading, n namedClaim) {
	res := k.resolveInRecord(r, n)
	// A broad alias is a guess at what the analysts will say. It gives way to their word, and KEV's also to the CNA's.
	guessing := len(rd.byNVD) == 0 && (n.claim.By != vuln.ByKEV || len(rd.names) == 1 && len(rd.byOthers) == 0)
	own := newLink(n.Name, RuleNewName, n.claim.By, label(*n.claim))
	own.Evidence.ShownAs = slices.Clone(n.listed)
	for _, t := range res.targets {
		confirmed := slices.Contains(rd.byNVD, t.Key)
		broad := t.rule == RulePart || t.rule == RuleLearned && !res.same
		// Where the claim has CPEs of its own, its name adds only what is sure and well known.
		outdone := len(n.listed) > 0 && (!k.Official(t.Key) || t.rule == RulePart) && !slices.Contains(n.listed, t.Key)
		if broad && !guessing && !confirmed || outdone {
			continue
		}
		l := newLink(Name{Key: t.Key}, t.rule, n.claim.By, label(*n.claim))
		if t.Key == n.Key {
			l.Name = n.Name
			if !k.Official(t.Key) && len(n.listed) == 0 {
				l.Evidence.Rule = RuleNewName
			}
		}
		if l.Hidden = t.spare; t.spare {
			l.Evidence.ShownAs = res.shown()
		} else if !slices.Contains(own.Evidence.ShownAs, t.Key) {
			own.Evidence.ShownAs = append(own.Evidence.ShownAs, t.Key)
		}
		links.add(l)
	}
	own.Hidden = len(own.Evidence.ShownAs) > 0 && (!res.thin || len(n.listed) > 0) || n.claim.By == vuln.ByKEV && !guessing
	links.add(own)
}

// resolveInRecord adds to what a name alone says the record's package, repository and CNA.
func (k *Knowledge) resolveInRecord(r *vuln.Record, n namedClaim) resolution {
	res := k.resolve(n.Key)
	if len(res.targets) > 0 && (k.Official(res.targets[0].Key) || res.targets[0].rule == RuleAdded) {
		return res
	}
	var found resolution
	own := claimPlaces(*n.claim)
	places := slices.Concat(own, referencePlaces(r))
	if title := wordPressTitle(n.Key); aboutWordPress(r) && !common[title.name] && title.name != "wordpress" {
		own, places = append(own, title), append(places, title)
	}
	for _, p := range places {
		// A reference may be to anything, so it must be like the name.
		alike := p.host == "wordpress" || slices.Contains(own, p) || similarity(Key{p.owner, p.name}, n.Key) >= 0.5
		if product, ok := k.atPlace(p); ok && alike && len(found.targets) == 0 {
			found.add(target{Key: product, rule: RulePackage})
		}
	}
	if n.Vendor == n.Product && len(found.targets) == 0 {
		if family, ok := k.vendorOfCNA(r); ok {
			products, _ := k.match(Key{family, n.Product}, official)
			found.addMatch(products, RuleVendorAlias, false)
		}
	}
	if len(found.targets) == 0 || k.forbids(n.Key, found.targets[0].Key) {
		return res
	}
	return found
}

// atPlace returns the product that lives in a package or a repository.
func (k *Knowledge) atPlace(p place) (Key, bool) {
	if votes, total := k.tally(aliasOfPlace + p.String()); len(votes) > 0 {
		return votes[0].product, 3*votes[0].count >= 2*total
	}
	for _, family := range []string{vendorKey(p.owner), vendorKey(p.name)} {
		if found := k.lookup(family, join(core(family, Words(p.name))), official); len(found) > 0 && p.owner != "" &&
			(family == vendorKey(p.owner) || strings.HasSuffix(found[0].Vendor, "_project")) { // NVD's way to say that it has no vendor
			return found[0].Key, true
		}
	}
	return Key{}, false
}

// vendorOfCNA returns the vendor whose products the record's CNA mostly writes about.
func (k *Knowledge) vendorOfCNA(r *vuln.Record) (family string, ok bool) {
	for _, assigner := range r.Assigners {
		if votes, total := k.tally(aliasOfCNA + cleanSlug(assigner)); len(votes) > 0 && total >= 3 && 3*votes[0].count >= 2*total {
			return votes[0].product.Vendor, true
		}
	}
	return "", false
}
