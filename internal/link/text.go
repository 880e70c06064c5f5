package link

import (
	"slices"
	"strings"
	"unicode"

	"vulnfeed/internal/vuln"
)

// A record's subject stands near its start. What comes later is mostly other software.
const (
	leadBytes   = 400
	longestName = 8 // words
)

var (
	// openers come before the name of the product that a sentence is about.
	openers = set("in of the affects affecting affected package within")
	// platformWords come before the name of something that the product runs on or with.
	platformWords = set("for on with using via from under against by like to and or")
	// closers follow a product's name, as a version does.
	closers = set("before prior through thru version versions v up was is are has contains allows allow suffers earlier firmware " +
		"devices device router routers ver build commit release library")
	// languages holds what a product is written "in".
	languages = set("php java python javascript ruby perl rust laravel django codeigniter")
	// addOns follow the name of something that extends another product.
	addOns = set("plugin plugins theme themes extension extensions module modules addon add component components app connector connectors")
)

// token is a word of a text.
type token struct {
	word       string
	start, end int
	// joined is set when no space sets it apart from the word before, and opens when a sentence starts with it.
	joined, opens bool
}

func tokenize(text string) []token {
	var tokens []token
	start, last := -1, 0
	for i, r := range text + " " {
		if inWord(r) && start < 0 {
			start = i
		} else if !inWord(r) && start >= 0 {
			gap := text[last:start]
			spaced := strings.ContainsFunc(gap, unicode.IsSpace)
			opens := last == 0 || spaced && strings.ContainsAny(gap, ".:\n")
			tokens = append(tokens, token{Fold(text[start:i]), start, i, !spaced && last > 0, opens})
			start, last = -1, i
		}
	}
	return tokens
}

// sentence is a text that is searched for products.
type sentence struct {
	*Knowledge
	text   string
	tokens []token
	// family is the vendor that the CNA mostly writes about, if there is one.
	family string
}

func (s sentence) word(i int) string {
	if i < 0 || i >= len(s.tokens) {
		return ""
	}
	return s.tokens[i].word
}

func (s sentence) words(from, to int) []string {
	words := make([]string, 0, to-from)
	for _, t := range s.tokens[from:to] {
		words = append(words, t.word)
	}
	return words
}

// endsAt reports whether a name can end before token i: not in the middle of "foo-bar", unless a version follows.
func (s sentence) endsAt(i int) bool {
	return i >= len(s.tokens) || !s.tokens[i].joined || s.word(i) == "s" || s.versionAt(i) && !hasDigit(s.word(i-1))
}

func (s sentence) versionAt(i int) bool {
	return isVersion.MatchString(s.word(i)) && (i+1 >= len(s.tokens) || !s.tokens[i+1].joined || hasDigit(s.word(i+1)) || s.word(i+1) == "x")
}

// closes reports whether what follows a name marks it as the product that is affected.
func (s sentence) closes(i int) bool {
	return s.versionAt(i) || closers[s.word(i)] || strings.HasPrefix(s.word(i), "v") && hasDigit(s.word(i))
}

// productAt finds the longest of a vendor's products at token i.
func (s sentence) productAt(family string, i int) (p *product, end int) {
	for end = min(i+longestName, len(s.tokens)); end > i; end-- {
		words := s.words(i, end)
		if !s.endsAt(end) || noise[words[len(words)-1]] && end > i+1 {
			continue
		}
		found := s.lookup(family, join(core(family, words)), named)
		if len(found) == 0 {
			continue
		}
		// A rare longer name that only adds an edition gives way to a much used shorter one.
		if last := words[len(words)-1]; len(words) > 1 && (editions[last] || addOns[last]) {
			if plain := s.lookup(family, join(core(family, words[:len(words)-1])), official); len(plain) > 0 && plain[0].counts[0] > 5*max(1, found[0].counts[0]) {
				return plain[0], end
			}
		}
		return found[0], end
	}
	return nil, i
}

// goesOn reports whether the name that ends before token i is only the start of a longer one, as in "Samsung Mobile Processors".
func (s sentence) goesOn(i int) bool {
	if i >= len(s.tokens) || s.closes(i) || editions[s.word(i)] || noise[s.word(i)] || hasDigit(s.word(i)) {
		return false
	}
	t := s.tokens[i]
	return s.text[s.tokens[i-1].end:t.start] == " " && unicode.IsUpper(rune(s.text[t.start]))
}

// afterVendor finds a product that follows its vendor's name, which starts at token i.
func (s sentence) afterVendor(i int) (p *product, end int) {
	for n := min(3, len(s.tokens)-i-1); n > 0; n-- {
		family := vendorKey(strings.Join(s.words(i, i+n), " "))
		if len(s.byFamily[family]) == 0 || fillers[family] || family == "" {
			continue
		}
		first, firstEnd := s.productAt(family, i+n)
		if first != nil && !s.goesOn(firstEnd) {
			return first, firstEnd
		}
		// A line or a brand may stand between the two.
		for from := i + n + 1; from <= i+n+3 && s.goesOn(from-1); from++ {
			if p, end = s.productAt(family, from); p != nil && !common[join(p.core)] && !s.goesOn(end) {
				return p, end
			}
		}
		if first != nil && !common[join(first.core)] {
			return first, firstEnd
		}
	}
	return nil, i
}

// mentionAt finds a product whose name starts at token i.
func (s sentence) mentionAt(i int) (p *product, end int) {
	if p, end = s.afterVendor(i); p != nil {
		return p, end
	}
	if !s.tokens[i].opens && !openers[s.word(i-1)] {
		return nil, i // the word before may be another vendor
	}
	if s.family != "" {
		if p, end = s.productAt(s.family, i); p != nil && s.closes(end) {
			return p, end
		}
	}
	for end = min(i+longestName, len(s.tokens)); end > i; end-- {
		// A word in lower case is taken for a name only right before a version.
		capital := strings.ContainsFunc(s.text[s.tokens[i].start:s.tokens[end-1].end], unicode.IsUpper)
		if s.endsAt(end) && s.closes(end) && (capital || s.versionAt(end) || hasDigit(s.word(end+1))) {
			if found := s.unique(join(core("", s.words(i, end))), unofficial); len(found) > 0 {
				return found[0], end
			}
		}
	}
	return nil, i
}

// subject finds the first product that the text is about, and others of its vendor that are listed with it.
func (s sentence) subject() []Link {
	for i := 0; i < len(s.tokens); i++ {
		if s.tokens[i].joined {
			continue
		}
		p, end := s.mentionAt(i)
		if p == nil {
			continue
		}
		if s.isPlatform(i, end) || s.isAddOn(p, end) {
			i = end - 1
			continue
		}
		links := []Link{s.link(p, i, end)}
		for next := end; next < len(s.tokens) && !s.tokens[next].opens; next++ {
			if gap := s.text[s.tokens[next-1].end:s.tokens[next].start]; !strings.ContainsAny(gap, ",;") && s.word(next-1) != "and" {
				continue
			}
			other, otherEnd := s.productAt(p.family, next)
			if other != nil && (next <= end+1 || s.closes(otherEnd)) && !common[join(other.core)] && !s.isAddOn(other, otherEnd) {
				links, end = append(links, s.link(other, next, otherEnd)), otherEnd
			}
		}
		return links
	}
	return nil
}

func (s sentence) isPlatform(i, end int) bool {
	if i >= 3 && s.word(i-1) == "in" && languages[s.word(i)] && s.goesOn(i-2) {
		return true // "Hotel Booking System in PHP"
	}
	if s.word(i-1) == "the" {
		i--
	}
	return platformWords[s.word(i-1)] && (s.word(i-1) == "for" || !s.closes(end))
}

// isAddOn reports whether the text goes on to name something that extends the product, as in "Jenkins Git Plugin".
func (s sentence) isAddOn(p *product, end int) bool {
	if join(p.core) != p.family && !addOns[s.word(end)] || s.closes(end) {
		return false
	}
	for i := end; i < min(end+5, len(s.tokens)) && !s.closes(i) && !fillers[s.word(i)]; i++ {
		if addOns[s.word(i)] {
			return join(p.core) == p.family || s.word(i+1) != "for" && !s.closes(i+1)
		}
	}
	return false
}

func (s sentence) link(p *product, from, to int) Link {
	root, _ := s.Same(p.Key)
	return newLink(Name{Key: root}, RuleMention, vuln.ByCNA, s.text[s.tokens[from].start:s.tokens[to-1].end])
}

// fromText links a record that names no usable product, by its title, its description or a repository that it refers to.
func (k *Knowledge) fromText(r *vuln.Record) []Link {
	lead := vuln.Clip(r.Description, leadBytes)
	for _, p := range referencePlaces(r) {
		product, ok := k.atPlace(p)
		if squashed := Squash(r.Title + " " + lead); ok && (strings.Contains(squashed, Squash(p.name)) || strings.Contains(squashed, coreOf(product).joined)) {
			product, _ = k.Same(product)
			return []Link{newLink(Name{Key: product}, RuleRepository, vuln.ByCNA, p.String())}
		}
	}
	family, _ := k.vendorOfCNA(r)
	// Some CNAs end their text with the products: "This vulnerability affects Firefox < 128".
	_, ending, _ := strings.Cut(r.Description, "This vulnerability affects ")
	for _, text := range slices.DeleteFunc([]string{vuln.Clip(ending, leadBytes), lead, vuln.Clip(r.Title, leadBytes)}, func(s string) bool { return s == "" }) {
		if links := (sentence{k, text, tokenize(text), family}).subject(); len(links) > 0 {
			return links
		}
	}
	return nil
}
