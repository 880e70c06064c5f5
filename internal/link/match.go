package link

import (
	"regexp"
	"slices"
	"strings"
)

// editions holds the words that can follow a product's name without making it another product.
var editions = set("community enterprise standard professional pro premium lite free basic core server ce ee lts ltsc ltsb " +
	"series family sp gdr cu rtm os app application library wordpress theme module oss opensource onpremise onpremises")

var (
	bracketed    = regexp.MustCompile(`_?\([^()]*\)`)
	patchLevel   = regexp.MustCompile(`_(?:service_pack|cumulative_update|update|release)_\d+|_open[_-]source$`)
	abbreviation = regexp.MustCompile(`_?\([a-z]{2,6}\)`)
	subtitle     = regexp.MustCompile(`_-_|:_`)
	platform     = regexp.MustCompile(`_(?:for|on)_(?:windows|linux|mac|macos|mac_os|android|ios|unix|wordpress|z/os|aix)\b.*`)
	isVersion    = regexp.MustCompile(`^(?:v|r|sp|cu|u)?\d+x?$`)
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
	bare := patchLevel.ReplaceAllString(bracketed.ReplaceAllString(slug, ""), "")
	short := before(bare, platform)
	if title := before(short, subtitle); Squash(title) != family || !addOns[short[strings.LastIndexByte(short, '_')+1:]] {
		short = title
	}
	for _, s := range []string{slug, bare, before(bare, platform), short} {
		add(Words(s))
	}
	for words := Words(short); len(words) > 1 && (editions[words[len(words)-1]] || noise[words[len(words)-1]] || isVersion.MatchString(words[len(words)-1])); {
		if words = words[:len(words)-1]; !common[join(core(family, words))] {
			add(words)
		}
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

// guess is a vendor under which to look for a name.
type guess struct {
	family string
	// learned is set for another name of the vendor, and foreign for a vendor that only starts the product's name.
	learned, foreign bool
	// brand is the vendor's name, where under another vendor it starts the product's: vmware/spring_cloud.
	brand string
}

// guesses lists the vendors that a name may be filed under, the likeliest first.
func (k *Knowledge) guesses(name Key) []guess {
	family := name.Family()
	guesses := []guess{{family: family}}
	votes, total := k.tally(aliasOfVendor + family)
	for _, v := range votes[:min(len(votes), 4)] {
		if v.product.Vendor != family && 5*v.count >= total {
			guesses = append(guesses, guess{family: v.product.Vendor, learned: true}, guess{family: v.product.Vendor, learned: true, brand: name.Vendor + "_"})
		}
	}
	// The vendor may be the start of a longer name of a company, or start the product's name.
	for _, slug := range slices.Compact([]string{name.Vendor, name.Product}) {
		words := Words(slug)
		for n := min(3, len(words)-1); n > 0; n-- {
			if start := vendorKey(join(words[:n])); start != family && len(start) >= 2 && len(k.byFamily[start]) > 0 && !common[start] {
				guesses = append(guesses, guess{family: start, foreign: slug != name.Vendor})
			}
		}
	}
	return guesses
}

// match finds a name among the products that have a CPE, by its spelling.
func (k *Knowledge) match(name Key, least standing) ([]*product, Rule) {
	guesses := k.guesses(name)
	all := make([][]string, len(guesses))
	for i, g := range guesses {
		all[i] = spellings(g.family, g.brand+name.Product)
	}
	var alone []*product
	if name.Vendor == name.Product && len(all[0]) > 0 {
		alone = k.unique(all[0][0], least)
	}
	for level := range 8 {
		for i, g := range guesses {
			if level >= len(all[i]) || g.foreign && (level > 0 || all[i][level] == g.family) {
				continue
			}
			found := k.lookup(g.family, all[i][level], least)
			if len(found) == 0 || len(alone) > 0 && alone[0].compare(found[0]) < 0 && i == 0 {
				continue
			}
			// NVD files "MySQL Server" under mysql_server now and then, and under mysql as a rule.
			if plain := k.lookup(g.family, strings.TrimSuffix(all[i][level], "server"), least); len(plain) > 0 &&
				plain[0].counts[0] > 5*found[0].counts[0] && !common[join(plain[0].core)] && found[0].counts[0] > 0 {
				return append(plain[:1], found...), RuleVariant
			}
			return found, matchRule(g, level)
		}
		if len(alone) > 0 {
			break
		}
	}
	return alone, RuleSameName
}

// matchNamed finds a name among those that have no CPE. Only the spelling may
// differ: nothing says that "Model 100" is a version of "Model".
func (k *Knowledge) matchNamed(name Key) []*product {
	guesses := k.guesses(name)
	if name.Vendor == name.Product {
		slices.Reverse(guesses) // a vendor inside the name is worth more than the name as its own vendor
	}
	for _, slug := range slices.Compact([]string{abbreviation.ReplaceAllString(name.Product, ""), name.Product}) {
		for _, g := range guesses {
			if found := k.lookup(g.family, join(core(g.family, Words(slug))), named); len(found) > 0 && !g.foreign && !g.learned {
				return found[:1]
			}
		}
	}
	return nil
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
	if strings.HasSuffix(core, "system") {
		return nil
	}
	var best *product
	weights, total := map[string]int{}, 0
	weigh := func(p *product) int { return 2*p.counts[0] + p.counts[2] + min(1, p.counts[1]) }
	for _, p := range k.byCore[core] {
		weights[p.family], total = weights[p.family]+weigh(p), total+weigh(p)
	}
	for _, p := range k.byCore[core] {
		if 4*weights[p.family] > 3*total && p.standing() >= least && (best == nil || p.compare(best) < 0) {
			best = p
		}
	}
	if own := k.lookup(core, core, least); best == nil && len(own) > 0 {
		best = own[0] // the vendor of the same name
	}
	// A short or a common word names a product only if that is a famous one, such as PHP or Android.
	if best == nil || (len(core) < 4 || common[core]) && best.counts[0] < 20 || common[core] && !systems[core] {
		return nil
	}
	return []*product{best}
}

var systems = set("android windows")

// common holds words that are some vendor's product, and mean nothing without that vendor.
var common = set("access account admin agent android api app application assistant backup blog browser calendar camera chat client cloud cms " +
	"community config connect connector console contact control controller core dashboard data database desktop device directory download driver " +
	"editor email engine enterprise explorer file files firewall form forms forum framework gallery gateway guestbook home host hub image index " +
	"installer kernel library link linux login mail management manager media messenger mobile module monitor network news notes office online " +
	"page panel photo platform player portal product project proxy reader remote report router runtime scanner sdk search security server service " +
	"that there these this settings shop site store studio suite support switch system test tool tools update upload user video viewer web webmail website wiki windows")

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
