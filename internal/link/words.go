package link

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"vulnfeed/internal/vuln"
)

// maxSlug keeps slugs, and the keys made of them, inside PostgreSQL's limit for an index entry.
const maxSlug = 200

// Fold puts text in lower case and drops its accents.
func Fold(s string) string {
	if strings.IndexFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) >= 0 {
		s = norm.NFC.String(strings.Map(func(r rune) rune {
			if 0x300 <= r && r <= 0x36f {
				return -1
			}
			return r
		}, norm.NFKD.String(s)))
	}
	return strings.ToLower(s)
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '+' || r == '#' }

// Words splits text into folded words. "+" and "#" count as letters: Notepad++ is not Notepad.
func Words(s string) []string {
	return strings.FieldsFunc(Fold(s), func(r rune) bool { return !inWord(r) })
}

// Squash drops all that varies between spellings of one name: "TPS-Portal" and "tps_portal" give the same.
func Squash(s string) string { return strings.Join(Words(s), "") }

// slugify writes a name as a CPE would.
func slugify(name string) string { return cleanSlug(strings.Join(strings.Fields(Fold(name)), "_")) }

func cleanSlug(slug string) string {
	return vuln.Clip(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || r == utf8.RuneError {
			return -1
		}
		return r
	}, slug), maxSlug)
}

// Humanize makes a name to show from a slug.
func Humanize(slug string) string {
	words := strings.Fields(strings.ReplaceAll(slug, "_", " "))
	for i, word := range words {
		first, size := utf8.DecodeRuneInString(word)
		switch {
		case i > 0 && fillers[word]:
		case len(word) <= 8 && strings.ContainsAny(word, "0123456789") && !hasLetterRun(word, 3):
			words[i] = strings.ToUpper(word) // a model number
		default:
			words[i] = string(unicode.ToUpper(first)) + word[size:]
		}
	}
	if len(words) == 0 {
		return slug
	}
	return strings.Join(words, " ")
}

func hasLetterRun(word string, length int) bool {
	run := 0
	for _, r := range word {
		if run++; !unicode.IsLetter(r) {
			run = 0
		}
		if run == length {
			return true
		}
	}
	return false
}

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

var (
	fillers      = set("a an and by for in of on the to with")
	placeholders = set("na none null unknown unspecified notapplicable notavailable various multiple multipleproducts " +
		"multiplevendors multipledevices other all tbd vendor product unknownvendor unknownproduct")
	// legalForms end a company's name and are no part of it.
	legalForms = set("inc incorporated ltd limited llc llp corp corporation co company gmbh kg ag se sa sas srl spa bv nv ab oy plc pty pvt kk sro")
	// trades end a vendor's name in some spellings and not in others.
	trades = set("project projects team foundation software technologies technology tech systems system networks network " +
		"group labs lab solutions electronics international community developers org com io net dev enterprise enterprises security semiconductor automation")
)

// placeholder reports whether a name only says that there is none.
func placeholder(name string) bool {
	squashed := Squash(name)
	return squashed == "" || placeholders[squashed]
}

// gluedTrades end a vendor's name also where a CPE writes it as one word: paloaltonetworks.
var gluedTrades = strings.Fields("networks software softwares systems technologies technology automation foundation project electronics solutions security")

// vendorKey is the part of a vendor's name that all its spellings share.
func vendorKey(vendor string) string {
	if strings.Trim(vendor, "abcdefghijklmnopqrstuvwxyz") != "" {
		words := Words(vendor)
		if len(words) > 1 && words[0] == "the" {
			words = words[1:]
		}
		for len(words) > 1 && (legalForms[words[len(words)-1]] || trades[words[len(words)-1]]) {
			words = words[:len(words)-1]
		}
		vendor = join(words)
	}
	for _, trade := range gluedTrades {
		if short, found := strings.CutSuffix(vendor, trade); found && len(short) >= 4 {
			return short
		}
	}
	return vendor
}

// Family is shared by the products of all spellings of one vendor.
func (k Key) Family() string { return vendorKey(k.Vendor) }

// Likeness is equal for keys that spell one name in different ways.
func (k Key) Likeness() string { return k.Family() + "/" + Squash(k.Product) }

// withoutVendor drops the vendor's name from the start of a product's, unless nothing would be left.
func withoutVendor(family string, words []string) []string {
	prefix := ""
	for i := 0; i < len(words)-1 && len(prefix) < len(family); i++ {
		if prefix += words[i]; prefix == family || strings.HasPrefix(prefix, family) && vendorKey(prefix) == family {
			return words[i+1:]
		}
	}
	return words
}

// noise holds the words that one spelling of a product's name has and another lacks.
var noise = set("the version edition firmware software plugin and")

// core is the words that identify a product among its vendor's.
func core(family string, words []string) []string {
	if n := len(words); n > 2 && words[n-2] == "plus" && words[n-1] == "plus" {
		words = append(slices.Clone(words[:n-3]), words[n-3]+"++")
	}
	words = withoutVendor(family, words)
	if kept := slices.DeleteFunc(slices.Clone(words), func(w string) bool { return noise[w] }); len(kept) > 0 {
		return kept
	}
	return words
}

func join(words []string) string { return strings.Join(words, "") }

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

// within reports whether every word of a is in b.
func within(a, b []string) bool {
	return !slices.ContainsFunc(a, func(w string) bool { return !slices.Contains(b, w) })
}
