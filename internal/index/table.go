package index

import (
	"slices"
	"strings"

	"github.com/bits-and-blooms/bitset"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/cveql"
)

// slot is the place of one version of a CVE. Columns only grow: a CVE that
// changes gets a new slot, and its old one is no longer live.
type slot = uint32

// table has a column for each field of cveql.Fields, of the kind that the field's way of giving values asks for.
type table struct {
	live  *bitset.BitSet
	slots map[string]slot // by id in lower case
	size  int

	numbers map[*cveql.Field][]float64
	words   map[*cveql.Field]map[string]*[]slot
	prose   map[*cveql.Field][]string
	sieve   sieve

	products []product // by id; ids are dense
	cweNames map[string]string
	verdicts verdictCache
}

var (
	idField          = cveql.Lookup("id")
	titleField       = cveql.Lookup("title")
	descriptionField = cveql.Lookup("description")
)

func newTable() *table {
	t := &table{
		live: bitset.New(0), slots: map[string]slot{},
		numbers: map[*cveql.Field][]float64{}, words: map[*cveql.Field]map[string]*[]slot{}, prose: map[*cveql.Field][]string{},
	}
	for _, f := range cveql.Fields {
		t.words[f] = map[string]*[]slot{}
	}
	return t
}

// reserve makes room for n CVEs and some days' changes.
func (t *table) reserve(n int) {
	t.slots, n = make(map[string]slot, n), n+n/20
	for _, f := range cveql.Fields {
		if f.Number != nil {
			t.numbers[f] = make([]float64, 0, n)
		} else if f.Prose != nil {
			t.prose[f] = make([]string, 0, n)
		}
	}
}

// wasteful reports whether so many slots are dead that the table should be built afresh.
func (t *table) wasteful() bool { return t.size-len(t.slots) > 10_000+len(t.slots)/5 }

// rows holds CVEs with their values worked out, which needs no lock.
type rows struct {
	outlines []catalog.Outline
	numbers  map[*cveql.Field][]float64
	words    map[*cveql.Field]map[string]*[]slot // counted from the first of these rows
	prose    map[*cveql.Field][]string
}

func post(postings map[string]*[]slot, word string) *[]slot {
	if postings[word] == nil {
		postings[word] = new([]slot)
	}
	return postings[word]
}

func (t *table) extract(outlines []catalog.Outline) rows {
	r := rows{outlines, map[*cveql.Field][]float64{}, map[*cveql.Field]map[string]*[]slot{}, map[*cveql.Field][]string{}}
	docs := make([]cveql.Doc, len(outlines))
	for i, o := range outlines {
		docs[i] = cveql.Doc{Record: o.Record, EPSS: epssOf(o.EPSS), CWENames: t.cweNames}
	}
	for _, f := range cveql.Fields {
		switch {
		case f.Number != nil:
			column := make([]float64, len(docs))
			for i := range docs {
				column[i] = f.Number(&docs[i])
			}
			r.numbers[f] = column
		case f.Prose != nil:
			column := make([]string, len(docs))
			for i := range docs {
				column[i] = strings.ToLower(f.Prose(&docs[i]))
			}
			r.prose[f] = column
		case f.Words != nil:
			postings, i := map[string]*[]slot{}, 0
			add := func(word string) { list := post(postings, word); *list = append(*list, slot(i)) }
			for i = range docs {
				f.Words(&docs[i], add)
			}
			r.words[f] = postings
		}
	}
	for i, title := range r.prose[titleField] {
		if description := r.prose[descriptionField][i]; strings.HasPrefix(description, title) {
			r.prose[titleField][i] = description[:len(title)] // most titles take no memory of their own
		}
	}
	return r
}

func epssOf(s *catalog.EPSS) *cveql.EPSS {
	if s == nil {
		return nil
	}
	return &cveql.EPSS{Score: s.Score, Percentile: s.Percentile}
}

func (t *table) add(r rows) {
	first := slot(t.size)
	for f, column := range r.numbers {
		t.numbers[f] = append(t.numbers[f], column...)
	}
	for f, column := range r.prose {
		t.prose[f] = append(t.prose[f], column...)
	}
	for f, postings := range r.words {
		for word, slots := range postings {
			list := post(t.words[f], strings.ToLower(word))
			for _, s := range *slots {
				*list = append(*list, first+s)
			}
		}
	}
	for i, o := range r.outlines {
		s, id := first+slot(i), r.prose[idField][i]
		if old, known := t.slots[id]; known {
			t.live.Clear(uint(old))
		}
		t.slots[id] = s
		t.live.Set(uint(s))
		title, description := r.prose[titleField][i], r.prose[descriptionField][i]
		if t.sieve.add(s, description); !strings.HasPrefix(description, title) {
			t.sieve.add(s, title)
		}
		for _, id := range o.Shown {
			t.product(id).shown = append(t.product(id).shown, s)
		}
		for _, id := range o.Hidden {
			t.product(id).hidden = append(t.product(id).hidden, s)
		}
	}
	t.size += len(r.outlines)
}

// putEPSS changes scores in place: they all move every day.
func (t *table) putEPSS(scores []catalog.EPSS) {
	fields := slices.DeleteFunc(slices.Clone(cveql.Fields), func(f *cveql.Field) bool { return !f.FromEPSS })
	for _, score := range scores {
		if s, known := t.slots[strings.ToLower(score.CVE)]; known {
			for _, f := range fields {
				t.numbers[f][s] = f.Number(&cveql.Doc{EPSS: epssOf(&score)})
			}
		}
	}
}

func (t *table) id(s slot) string { return strings.ToUpper(t.prose[idField][s]) }
