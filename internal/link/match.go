package link

import (
	"regexp"
	"slices"
	"strings"
)

// editions holds the words that can follow a product's name without making it another product.
var editions = set("community enterprise standard professional pro premium lite free basic core server ce ee lts ltsc ltsb " +
	"series family service pack sp update cumulative release gdr cu rtm os app application library wordpress theme module " +
	"oss opensource open source onpremise onpremises installation")

var (
	bracketed = regexp.MustCompile(`_?\([^()]*\)`)
	subtitle  = regexp.MustCompile(`_-_|:_`)
	platform  = regexp.MustCompile(`_(?:for|on)_(?:windows|linux|mac|macos|mac_os|android|ios|unix|wordpress|z/os|aix)\b.*`)
	isVersion = regexp.MustCompile(`^(?:v|r|sp|cu|u)?\d+x?$`)
)

// spellings lists what a product's slug may come to, from the whole of it down to the least.
// The first is the name itself.
func spellings(family, slug string) []string {
	var out []string
	add := func(words []string) {
		if joined := join(core(family, words)); joined != "" && !slices.Contains(out, joined) {
			out = append(out, joined)
		}
	}
	bare := bracketed.ReplaceAllString(slug, "")
	short := before(before(bare, platform), subtitle)
	for _, s := range []string{slug, bare, before(bare, platform), short} {
		add(Words(s))
	}
	for words := Words(short); len(words) > 1 && (editions[words[len(words)-1]] || noise[words[len(words)-1]] || isVersion.MatchString(words[len(words)-1])); {
		words = words[:len(words)-1]
		add(words)
	}
	return out
}

// lookup returns a vendor's products with a given core and at least a given standing, the likeliest first.
func (k *Knowledge) lookup(family, core string, least standing) []*product {
	var found []*product
	for _, p := range k.byCore[core] {
		if p.family == family && p.standing() >= least {
			found = append(found, p)
		}
	}
	slices.SortFunc(found, (*product).compare)
	return found
}

// guess is a vendor under which to look for a name, and the name without that vendor.
type guess struct {
	family, slug string
	learned      bool
}

// guesses lists the vendors that a name may be filed under, the likeliest first.
func (k *Knowledge) guesses(name Key) []guess {
	family := name.Family()
	guesses := []guess{{family, name.Product, false}}
	votes, total := k.tally(aliasOfVendor + family)
	for _, v := range votes[:min(len(votes), 4)] {
		if v.product.Vendor != family && 10*v.count >= total {
			guesses = append(guesses, guess{v.product.Vendor, name.Product, true})
		}
	}
	// The vendor may start the product's name, or be the start of a longer name of a company.
	for _, slug := range []string{name.Product, name.Vendor} {
		words := Words(slug)
		for n := min(3, len(words)-1); n > 0; n-- {
			if start := join(words[:n]); len(start) >= 2 && len(k.byFamily[start]) > 0 && (slug == name.Vendor || n < len(words)) {
				guesses = append(guesses, guess{start, name.Product, false})
			}
		}
	}
	return guesses
}

// match finds a name among the known products, by its spelling.
func (k *Knowledge) match(name Key, least standing) (found []*product, rule Rule) {
	guesses, vendorless := k.guesses(name), name.Vendor == name.Product
	all := make([][]string, len(guesses))
	for i, g := range guesses {
		all[i] = spellings(g.family, g.slug)
	}
	depth := 8
	if least == named {
		depth = 1 // nothing says that "Model 100" is a version of "Model"
	}
	for level := range depth {
		for i, g := range guesses {
			if level >= len(all[i]) {
				continue
			}
			found = k.lookup(g.family, all[i][level], least)
			if vendorless && least == named && len(guesses) > i+1 && !slices.ContainsFunc(found, func(p *product) bool { return p.Key != name }) {
				continue // a vendor inside the name is worth more than the name as its own vendor
			}
			if len(found) > 0 {
				return found, matchRule(g, level)
			}
		}
	}
	if vendorless && least > named && len(all[0]) > 0 {
		return k.unique(all[0][0], least), RuleSameName
	}
	return nil, ""
}

func matchRule(g guess, level int) Rule {
	switch {
	case g.learned:
		return RuleVendorAlias
	case level > 0:
		return RuleVariant
	}
	return RuleSameName
}

// unique returns the product with a given core, for a name that came with no
// vendor: if only one vendor has it, or one has nearly all its records.
func (k *Knowledge) unique(core string, least standing) []*product {
	found := slices.DeleteFunc(slices.Clone(k.byCore[core]), func(p *product) bool { return p.standing() < least })
	if len(found) == 0 || len(core) < 4 || common[core] {
		return nil
	}
	slices.SortFunc(found, (*product).compare)
	others := 0
	for _, p := range found {
		if p.family != found[0].family {
			others += max(1, p.counts[0])
		}
	}
	if others > 0 && 3*others > found[0].counts[0] {
		return nil
	}
	return found[:1]
}

// common holds words that are some vendor's product, and mean nothing without that vendor.
var common = set("access account admin agent android api app application assistant backup blog browser calendar camera chat client cloud cms " +
	"community config connect connector console contact control controller core dashboard data database desktop device directory download driver " +
	"editor email engine enterprise explorer file files firewall form forms forum framework gallery gateway guestbook home host hub image index " +
	"installer kernel library link linux login mail management manager media messenger mobile module monitor network news notes office online " +
	"page panel photo platform player portal product project proxy reader remote report router runtime scanner sdk search security server service " +
	"settings shop site store studio suite support switch system test tool tools update upload user video viewer web webmail website wiki windows")

// parts splits a name that may be a list without commas: "iOS and iPadOS", "T310/T606".
func parts(slug string) []string {
	split := strings.FieldsFunc(strings.NewReplacer("_and_", "/", "_&_", "/", "_or_", "/").Replace(bracketed.ReplaceAllString(slug, "")), func(r rune) bool { return r == '/' })
	if len(split) < 2 || len(split) > 50 {
		return nil
	}
	for i := range split {
		split[i] = strings.Trim(split[i], "_")
	}
	return split
}

// contained finds the vendor's product whose words are all in a name, where the rest are versions and editions.
func (k *Knowledge) contained(name Key) []*product {
	for _, g := range k.guesses(name) {
		words := core(g.family, Words(bracketed.ReplaceAllString(g.slug, "")))
		var best *product
		for _, p := range k.byFamily[g.family] {
			if p.standing() < official || len(p.core) >= len(words) || !within(p.core, words) || len(p.core) == 1 && (editions[p.core[0]] || isVersion.MatchString(p.core[0])) {
				continue
			}
			spare := slices.ContainsFunc(words, func(w string) bool { return !slices.Contains(p.core, w) && !editions[w] && !isVersion.MatchString(w) })
			if !spare && (best == nil || len(p.core) > len(best.core) || len(p.core) == len(best.core) && p.compare(best) < 0) {
				best = p
			}
		}
		if best != nil {
			return []*product{best}
		}
	}
	return nil
}
