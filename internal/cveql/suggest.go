package cveql

import (
	"slices"
	"strings"
)

func list[T ~string](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = "`" + string(item) + "`"
	}
	return strings.Join(texts, ", ")
}

// suggestField names the field that was probably meant: one that is a typo away, starts with the word, or holds it.
func suggestField(word string) string {
	word = strings.ToLower(word)
	for _, near := range []func(name string) bool{
		func(name string) bool { return IsTypo(word, name) },
		func(name string) bool { return len(word) >= 2 && strings.HasPrefix(name, word) },
		func(name string) bool { return len(word) >= 3 && strings.Contains(name, word) },
		func(name string) bool { return len(name) >= 4 && strings.Contains(word, name) },
	} {
		for _, f := range Fields {
			if near(f.Name) || slices.ContainsFunc(f.Aliases, near) {
				return "did you mean `" + f.Name + "`?"
			}
		}
	}
	return "to search the text, write description ~ \"…\"; the schema lists all fields"
}

// IsTypo reports whether a word is a slip of the hand away from a name.
func IsTypo(word, name string) bool {
	return len(word) >= 4 && len(word) < 60 && distance(name, word) <= 1+len(word)/6
}

// distance is the number of letters to add, drop or change to turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			change := diagonal
			if a[i] != b[j] {
				change++
			}
			diagonal, row[j+1] = row[j+1], min(change, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// Examples holds queries that show the language.
var Examples = []string{
	`severity = "critical" and products.vendor in ("microsoft", "apple") and published after "2026-01-01"`,
	`is_cisa_kev = true and cisa_kevs.date_added after -30d`,
	`epss_scores.score >= 0.5 and not has_exploit = true`,
	`has_category = sql_injection and description ~ "unauthenticated"`,
	`severity:critical AND vendor:microsoft`,
}
