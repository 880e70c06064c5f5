package link

import "slices"

// Same returns the product that stands for a product's group, if that is another.
func (k *Knowledge) Same(product Key) (Key, bool) {
	path := []Key{product}
	for {
		next, ok := k.sameStep(path[len(path)-1])
		if i := slices.Index(path, next); ok && i >= 0 {
			path = append(path, slices.MinFunc(path[i:], Key.Compare)) // a circle has no end, so all in it take its least
		} else if ok {
			path = append(path, next)
			continue
		}
		root := path[len(path)-1]
		return root, root != product
	}
}

func (k *Knowledge) sameStep(product Key) (Key, bool) {
	if replacement, replaced := k.Replacement(product); replaced {
		return replacement, true
	}
	// Two products of NVD stay two, unless an operator says otherwise or NVD nearly always puts the other in this one's place.
	if k.Official(product) {
		added, _ := k.tally(rulingSubject(product, Added))
		votes, _ := k.tally(aliasByNVD + product.Likeness())
		if len(added) != 1 && (len(votes) == 0 || votes[0].count < 3*max(1, k.products[product].counts[0])) {
			return Key{}, false
		}
	}
	if r := k.resolve(product); r.same && r.targets[0].Key != product {
		return r.targets[0].Key, true
	}
	return Key{}, false
}

// Alias is a product that a name stands for, or might.
type Alias struct {
	Product Key
	// Linked is set if records with the name are linked to it, and Joined if the two are one for subscribers.
	Linked, Joined bool
	// Records is how many of the Of records that have both the name and CPEs tie it to the product.
	Records, Of int
	Ruling      Ruling
}

// Aliases explains a name.
func (k *Knowledge) Aliases(name Key) []Alias {
	votes, total := k.tally(aliasByNVD + name.Likeness())
	if total == 0 {
		votes, total = k.tally(aliasByOther + name.Likeness())
	}
	var aliases []Alias
	row := func(product Key) *Alias {
		i := slices.IndexFunc(aliases, func(a Alias) bool { return a.Product == product })
		if i < 0 {
			i, aliases = len(aliases), append(aliases, Alias{Product: product, Of: total})
		}
		return &aliases[i]
	}
	r := k.resolve(name)
	for i, t := range r.targets {
		a := row(t.Key)
		a.Linked, a.Joined = true, r.same && i == 0
	}
	for _, v := range votes {
		row(v.product).Records = v.count
	}
	for _, ruling := range []Ruling{Added, Forbidden} {
		ruled, _ := k.tally(rulingSubject(name, ruling))
		for _, v := range ruled {
			row(v.product).Ruling = ruling
		}
	}
	return aliases
}
