package link

import (
	"slices"
	"strings"
)

// contained finds the vendor's product whose words are all in a name. With
// exact, the other words are versions and editions. Without, the name is the
// product's with a component after it, or with a brand before it.
func (k *Knowledge) contained(name Key, exact bool) []*product {
	for _, g := range k.guesses(name) {
		words := core(g.family, Words(patchLevel.ReplaceAllString(bracketed.ReplaceAllString(name.Product, ""), "")))
		var best *product
		for _, p := range k.byFamily[g.family] {
			if g.foreign || p.standing() < unofficial || exact && p.standing() < official || len(p.core) == 0 || len(p.core) >= len(words) || !within(p.core, words) {
				continue
			}
			if fits(p, words, exact) && (best == nil || len(p.core) > len(best.core) || len(p.core) == len(best.core) && p.compare(best) < 0) {
				best = p
			}
		}
		if best != nil {
			return []*product{best}
		}
	}
	return nil
}

func fits(p *product, words []string, exact bool) bool {
	if one := p.core[0]; len(p.core) == 1 && (editions[one] || isVersion.MatchString(one) || common[one]) {
		return false
	}
	rest := slices.DeleteFunc(slices.Clone(words), func(w string) bool { return slices.Contains(p.core, w) })
	if exact {
		return !slices.ContainsFunc(rest, func(w string) bool { return !editions[w] && !isVersion.MatchString(w) })
	}
	if slices.ContainsFunc(rest, func(w string) bool { return hasDigit(w) || fillers[w] || addOns[w] }) || join(p.core) == p.family || len(rest) > 2 {
		return false
	}
	return len(p.core) > 1 && slices.Equal(p.core, words[:len(p.core)]) ||
		len(rest) == 1 && len(join(p.core)) >= 4 && slices.Equal(p.core, words[len(words)-len(p.core):])
}

// branded finds the one product of the vendor whose name is the given one after a brand: "Secure Proxy" is "Sterling Secure Proxy".
func (k *Knowledge) branded(name Key) []*product {
	words, family := coreOf(name).words, k.byFamily[name.Family()]
	i := onlyIndex(family, func(p *product) bool {
		return len(words) > 1 && p.standing() == official && len(p.core) == len(words)+1 && slices.Equal(p.core[1:], words)
	})
	if i < 0 {
		return nil
	}
	return family[i : i+1]
}

// flagship returns the product that has nearly all of a vendor's records. A CNA may call it by the vendor's name alone: "Linux".
func (k *Knowledge) flagship(family string) []*product {
	products, total := k.byFamily[family], 0
	for _, p := range products {
		total += p.counts[0]
	}
	if i := slices.IndexFunc(products, func(p *product) bool { return total >= 10 && 10*p.counts[0] >= 9*total }); i >= 0 {
		return products[i : i+1]
	}
	return nil
}

// generation finds the product whose name has a major version glued on: "Log4j2" is Log4j.
func (k *Knowledge) generation(name Key) []*product {
	joined := coreOf(name).joined
	stem := strings.TrimRight(joined, "0123456789")
	if len(joined)-len(stem) != 1 || len(stem) < 5 || common[stem] {
		return nil
	}
	return k.lookup(name.Family(), stem, official)
}
