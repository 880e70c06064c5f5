package link

import "slices"

// mostPairs bounds the work on a record with very many names and products.
const mostPairs = 40_000

// attribute says which of a record's CPE products each of its names stands for.
// That two appear in one record is not enough: a record names a dozen versions of
// Windows at once, and NVD adds the distributions that ship a browser.
func attribute(names, products []Key) map[Key][]Key {
	meant := map[Key][]Key{}
	if pairs := len(names) * len(products); pairs == 0 || pairs > mostPairs {
		return meant
	}
	nameWords, productWords := coresOf(names), coresOf(products)
	scores, best := make([][]float64, len(names)), make([]float64, len(names))
	for i := range names {
		scores[i] = make([]float64, len(products))
		for j := range products {
			scores[i][j] = nameWords[i].similarity(productWords[j])
		}
		best[i] = slices.Max(scores[i])
	}
	var spare []Key
	for j, p := range products {
		nearest := 0.0
		for i := range names {
			nearest = max(nearest, scores[i][j])
		}
		taken := false
		for i, n := range names {
			score := scores[i][j]
			// A name takes its closest products, and those of the same vendor that are closer to no other name.
			closest := score == best[i] && (score == nearest || score >= 0.5 && !nameWords[i].conflicts(productWords[j]))
			sibling := score == nearest && sameFamily(p, products[slices.Index(scores[i], best[i])]) && !nameWords[i].conflicts(productWords[j])
			if score > 0 && (closest || sibling) {
				meant[n], taken = append(meant[n], p), true
			}
		}
		if !taken {
			spare = append(spare, p)
		}
	}
	// What is left over belongs together, if that is plain: "iOS" and iphone_os.
	unmatched := slices.DeleteFunc(slices.Clone(names), func(n Key) bool { return len(meant[n]) > 0 })
	for _, n := range unmatched {
		own := slices.DeleteFunc(slices.Clone(spare), func(p Key) bool { return !sameFamily(p, n) })
		if len(own) == 0 && len(unmatched) == len(names) {
			own = spare
		}
		if len(unmatched) == 1 || len(own) == 1 {
			meant[n] = own
		}
	}
	if i := onlyIndex(best, func(score float64) bool { return score < 1 }); i >= 0 && len(meant[names[i]]) > 0 {
		for _, p := range spare {
			if n := names[i]; sameFamily(p, meant[n][0]) && !slices.Contains(meant[n], p) && !nameWords[i].conflicts(coreOf(p)) {
				meant[n] = append(meant[n], p)
			}
		}
	}
	return meant
}

// onlyIndex is the place of the one item that passes a test, or -1.
func onlyIndex[T any](items []T, test func(T) bool) int {
	if i := slices.IndexFunc(items, test); i >= 0 && !slices.ContainsFunc(items[i+1:], test) {
		return i
	}
	return -1
}

func sameFamily(a, b Key) bool { return a.Vendor == b.Vendor || a.Family() == b.Family() }
