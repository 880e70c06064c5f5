package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"

	"vulnfeed/internal/link"
	"vulnfeed/internal/vuln"
)

// ratio is a share, summed both over pairs and over CVEs.
type ratio struct {
	hits, pairs, cves int
	shares            float64
}

func (r *ratio) add(hits, pairs int) {
	if pairs > 0 {
		r.hits, r.pairs, r.cves, r.shares = r.hits+hits, r.pairs+pairs, r.cves+1, r.shares+float64(hits)/float64(pairs)
	}
}

func (r ratio) perCVE() string  { return percent(r.shares, r.cves) }
func (r ratio) perPair() string { return percent(float64(r.hits), r.pairs) }

func percent(part float64, whole int) string {
	if whole == 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*part/float64(whole))
}

// measure compares, among the pairs in scope, those found with those of NVD. A CVE
// counts for recall if NVD gave it a product, and for precision if one was found.
func measure(all []judged, scope, found func(pair) bool) (recall, precision ratio) {
	for _, j := range all {
		var truths, finds, hits int
		for _, p := range j.pairs {
			if !scope(p) {
				continue
			}
			if p.byNVD {
				truths++
			}
			if found(p) {
				if finds++; p.byNVD {
					hits++
				}
			}
		}
		recall.add(hits, truths)
		precision.add(hits, finds)
	}
	return recall, precision
}

func shown(p pair) bool { return p.shown != "" }

func report(w io.Writer, all []judged, misses bool) {
	byCNA := map[string][]judged{}
	for _, j := range all {
		byCNA[j.record.Assigner()] = append(byCNA[j.record.Assigner()], j)
	}
	cnas := slices.SortedFunc(maps.Keys(byCNA), func(a, b string) int { return cmp.Or(len(byCNA[b])-len(byCNA[a]), cmp.Compare(a, b)) })
	fmt.Fprintf(w, "%d records were tested.\n", len(all))
	for _, view := range []struct {
		title string
		scope func(pair) bool
	}{
		{"Products in the catalogue at the date", func(p pair) bool { return p.known }},
		{"Products that NVD knew at the date", func(p pair) bool { return p.official }},
		{"All products", func(pair) bool { return true }},
	} {
		fmt.Fprintf(w, "\n%s\n\n| | CVEs | Recall per CVE | Precision per CVE | Pairs | Recall per pair | Precision per pair |\n|---|---|---|---|---|---|---|\n", view.title)
		row := func(name string, records []judged, found func(pair) bool) {
			recall, precision := measure(records, view.scope, found)
			fmt.Fprintf(w, "| %s | %d | %s | %s | %d | %s | %s |\n", name, recall.cves,
				recall.perCVE(), precision.perCVE(), recall.pairs, recall.perPair(), precision.perPair())
		}
		row("Overall", all, shown)
		row("With hidden links", all, func(p pair) bool { return p.alerted })
		for _, method := range []link.Method{link.ByCPE, link.ByName, link.ByAlias, link.ByText} {
			row("By "+string(method), all, func(p pair) bool { return p.shown == method })
		}
		for _, cna := range cnas[:min(len(cnas), 15)] {
			row(cna, byCNA[cna], shown)
		}
	}
	for _, cna := range cnas {
		for _, j := range byCNA[cna] {
			if misses {
				reportMiss(w, j)
			}
		}
	}
}

func reportMiss(w io.Writer, j judged) {
	var missed, extra, right []string
	for _, p := range j.pairs {
		switch {
		case p.byNVD && (shown(p) || !p.known):
			right = append(right, p.product.String())
		case p.byNVD:
			missed = append(missed, p.product.String())
		case shown(p) && p.known:
			extra = append(extra, fmt.Sprint(p.product, " (", p.shown, ")"))
		}
	}
	if len(missed)+len(extra) == 0 {
		return
	}
	var labels []string
	for _, c := range j.record.Claims {
		labels = append(labels, c.Label())
	}
	first := func(items []string) []string { return items[:min(len(items), 4)] }
	fmt.Fprintf(w, "%s\t%s\t%.150q\tmissed %v\textra %v\tother %v\t%q\n", j.record.ID, j.record.Assigner(),
		first(slices.Compact(labels)), first(missed), first(extra), first(right), vuln.Clip(j.record.Description, 160))
}
