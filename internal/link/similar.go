package link

import (
	"slices"
	"strings"
)

// coreWords is a product's name, cut down for comparing.
type coreWords struct {
	words  []string
	joined string
}

func coreOf(key Key) coreWords {
	words := core(key.Family(), Words(key.Product))
	return coreWords{words, join(words)}
}

func coresOf(keys []Key) []coreWords {
	cores := make([]coreWords, len(keys))
	for i, key := range keys {
		cores[i] = coreOf(key)
	}
	return cores
}

func similarity(a, b Key) float64 { return coreOf(a).similarity(coreOf(b)) }

// similarity is 1 for names that are the same, and else the share of their words that they have in common.
func (a coreWords) similarity(b coreWords) float64 {
	if a.joined == b.joined {
		return 1
	}
	shared := 0
	for _, word := range a.words {
		if slices.Contains(b.words, word) && !fillers[word] {
			shared++
		}
	}
	share := min(0.99, 2*float64(shared)/float64(len(a.words)+len(b.words)))
	if min(len(a.joined), len(b.joined)) >= 4 && (strings.Contains(a.joined, b.joined) || strings.Contains(b.joined, a.joined)) {
		return max(share, 0.5)
	}
	return share
}

// conflicts reports whether each name has a number that the other lacks, as 23H2 and 24H2 do.
func (a coreWords) conflicts(b coreWords) bool {
	own := func(x, y coreWords) bool {
		return slices.ContainsFunc(x.words, func(w string) bool { return hasDigit(w) && !slices.Contains(y.words, w) })
	}
	return own(a, b) && own(b, a)
}

// nested reports whether one name is the other with more words.
func (a coreWords) nested(b coreWords) bool {
	return a.joined == b.joined || within(a.words, b.words) || within(b.words, a.words)
}

// starts reports whether b is a with more words after it.
func (a coreWords) starts(b coreWords) bool {
	return len(b.words) > len(a.words) && slices.Equal(a.words, b.words[:len(a.words)])
}
