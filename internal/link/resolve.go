package link

import "slices"

// target is a product that a name stands for.
type target struct {
	Key
	rule Rule
	// spare is set for a further spelling of the product, which is linked and not shown.
	spare bool
}

// resolution is all that a name stands for.
type resolution struct {
	targets []target
	// same is set when the name is another name for its first target, and for nothing else.
	same bool
	// thin is set when one record is all that ties the name to a product that is nothing like it.
	thin bool
}

func (r resolution) shown() (keys []Key) {
	for _, t := range r.targets {
		if !t.spare {
			keys = append(keys, t.Key)
		}
	}
	return keys
}

func (r *resolution) add(t target) {
	if !slices.ContainsFunc(r.targets, func(other target) bool { return other.Key == t.Key }) {
		r.targets = append(r.targets, t)
	}
}

// addMatch adds the first of the spellings of one product, and the others as spares.
func (r *resolution) addMatch(found []*product, rule Rule, spare bool) {
	for i, p := range found {
		if i == 0 || p.standing() == official {
			r.add(target{p.Key, rule, spare || i > 0})
		}
	}
}

// resolve says what a name stands for, from the name alone.
func (k *Knowledge) resolve(name Key) resolution {
	r, done := k.resolved[name]
	if !done {
		r = k.resolveAfresh(name)
		k.resolved[name] = r
	}
	return r
}

func (k *Knowledge) resolveAfresh(name Key) resolution {
	added, _ := k.tally(rulingSubject(name, Added))
	if len(added) > 0 {
		r := resolution{same: len(added) == 1}
		for _, v := range added {
			r.add(target{Key: v.product, rule: RuleAdded})
		}
		return r
	}
	// From the surest way down. Each is a function, as most are never needed.
	for _, way := range []func(Key) resolution{
		func(name Key) resolution { return k.learned(aliasByNVD, name) },
		func(name Key) resolution { return k.spelled(name, official) },
		k.listed,
		func(name Key) resolution { return k.learned(aliasByOther, name) },
		func(name Key) resolution { return k.spelled(name, unofficial) },
		k.partOf,
		func(name Key) (r resolution) {
			r.addMatch(k.matchNamed(name), RuleSameName, false)
			return resolution{targets: r.targets, same: true}
		},
	} {
		r := way(name)
		r.targets = slices.DeleteFunc(r.targets, func(t target) bool { return k.forbids(name, t.Key) })
		if len(r.shown()) > 0 {
			return r
		}
	}
	return resolution{}
}

func (k *Knowledge) forbids(name, product Key) bool {
	return k.Count(Ruled(name, product, Forbidden)) > 0
}

// learned resolves a name by the records that have both it and CPEs.
func (k *Knowledge) learned(subject string, name Key) (r resolution) {
	votes, total := k.tally(subject + name.Likeness())
	if len(votes) == 0 {
		return r
	}
	own := coreOf(name)
	namesakes, unlike := k.lookup(name.Family(), own.joined, official), own.similarity(coreOf(votes[0].product)) == 0
	if len(namesakes) > 0 && unlike && votes[0].count < 3 {
		return r // more likely NVD left the product out of a record or two
	}
	r.thin = unlike && votes[0].count == 1
	line := slices.DeleteFunc(slices.Clone(votes), func(v vote) bool { return !sameFamily(name, v.product) || !own.starts(coreOf(v.product)) })
	for i, v := range votes {
		theirs := coreOf(v.product)
		agreed := 2*v.count > total || 2*v.count == total && total > 2
		best := i == 0 && (4*v.count >= total || own.nested(theirs) && !common[theirs.joined])
		// The name of a product line, such as "Windows", can mean any of it, and the newest have the fewest records.
		if agreed || best || len(line) >= 4 && slices.Contains(line, v) {
			rule := RuleLearned
			if sameFamily(name, v.product) && theirs.joined == own.joined {
				rule = RuleSameName
			}
			r.add(target{Key: v.product, rule: rule})
		}
	}
	r.same = len(r.targets) == 1 && k.oneToOne(name, votes[0], total)
	for _, t := range slices.Clone(r.targets) {
		// The vendor that the name leads to may have a product of this very name, and NVD may spell the target in two ways.
		if found := k.lookup(t.Family(), own.joined, official); len(found) > 0 && !sameFamily(name, t.Key) && own.joined != coreOf(t.Key).joined {
			r.addMatch(found, RuleVendorAlias, false)
			r.same = false
		}
		r.addMatch(k.lookup(t.Family(), coreOf(t.Key).joined, official), t.rule, true)
	}
	// Whoever subscribed to a product of this very name is told, whatever NVD prefers.
	r.addMatch(namesakes, RuleSameName, true)
	return r
}

// oneToOne reports whether a name that stands for one product is that product, and not a part of it or something that it runs on.
func (k *Knowledge) oneToOne(name Key, v vote, total int) bool {
	p, own := k.products[v.product], coreOf(name)
	if p == nil || 3*v.count < 2*total {
		return false
	}
	extra := slices.DeleteFunc(slices.Clone(own.words), func(w string) bool { return slices.Contains(p.core, w) || editions[w] || isVersion.MatchString(w) })
	if own.joined == join(p.core) || len(extra) == 0 && sameFamily(name, p.Key) {
		return true
	}
	// Unlike names are one if the product goes by no other, and a good part of its records say so.
	names, _ := k.tally(namesOfProduct + p.String())
	rivals := slices.ContainsFunc(names, func(n vote) bool { return 2*n.count >= v.count && !coreOf(n.product).nested(own) })
	return !rivals && 3*v.count >= max(p.counts[0], p.counts[2])
}

func (k *Knowledge) spelled(name Key, least standing) (r resolution) {
	found, rule := k.match(name, least)
	if len(found) == 0 && least == official {
		found, rule = k.contained(name, true), RuleVariant
	}
	r.addMatch(found, rule, false)
	r.same = len(found) > 0
	return r
}

// partOf resolves a name that holds a known product's, or is the end of one. It may be a product of its own, so the two are not joined.
func (k *Knowledge) partOf(name Key) (r resolution) {
	found := k.contained(name, false)
	if len(found) == 0 {
		found = k.branded(name)
	}
	if len(found) == 0 {
		found = k.generation(name)
	}
	if len(found) == 0 && coreOf(name).joined == name.Family() {
		found = k.flagship(name.Family())
	}
	r.addMatch(found, RulePart, false)
	return r
}

// listed resolves a name that turns out to be a list: at least half its items are known, or all if it has no vendor.
func (k *Knowledge) listed(name Key) (r resolution) {
	items, known := parts(name.Product), 0
	for _, part := range items {
		item := Key{name.Vendor, part}
		if name.Vendor == name.Product {
			item.Vendor = part
		}
		found := k.learned(aliasByNVD, item)
		if len(found.targets) == 0 {
			found = k.spelled(item, official)
		}
		known += min(1, len(found.targets))
		for _, t := range found.targets {
			if t.rule == RuleSameName {
				t.rule = RuleVariant
			}
			r.add(t)
		}
	}
	if 2*known < len(items) || known < len(items) && name.Vendor == name.Product {
		return resolution{}
	}
	return r
}
