package vuln

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// Record is the merged view of a CVE.
type Record struct {
	ID        string
	Published time.Time
	Modified  time.Time
	Status    string
	// Assigners holds the CNA as each source spells it, NVD's spelling first.
	Assigners   []string
	Title       string
	Description string
	Solution    string
	Scores      []Score // the headline score first
	CWEs        []string
	References  []Reference
	Claims      []Claim
	SSVC        *SSVC
	KEV         *KEV
	Exploits    []Exploit
	Sources     []Source
}

// Rejected reports whether the CVE was withdrawn.
func (r *Record) Rejected() bool { return r.Status == StatusRejected }

// Ransomware reports whether CISA knows the CVE to be used by ransomware.
func (r *Record) Ransomware() bool { return r.KEV != nil && r.KEV.Ransomware }

// RansomwareUse is the ransomware flag as CISA spells it.
func (r *Record) RansomwareUse() string {
	if r.Ransomware() {
		return "Known"
	}
	return "Unknown"
}

// Score returns the headline score, or nil.
func (r *Record) Score() *Score {
	if len(r.Scores) == 0 {
		return nil
	}
	return &r.Scores[0]
}

// Severity is the band of the headline score.
func (r *Record) Severity() Severity {
	if s := r.Score(); s != nil {
		return s.Severity()
	}
	return SeverityUnknown
}

// Remote reports whether the headline score says that the attack comes over the network.
func (r *Record) Remote() bool {
	s := r.Score()
	return s != nil && s.Metric("AV") == "N"
}

// Assigner names the CNA.
func (r *Record) Assigner() string {
	if len(r.Assigners) == 0 {
		return ""
	}
	return r.Assigners[0]
}

// Patch returns the address of the first reference that is tagged as a patch.
func (r *Record) Patch() string {
	for _, ref := range r.References {
		if slices.ContainsFunc(ref.Tags, func(tag string) bool { return strings.EqualFold(tag, "patch") }) {
			return ref.URL
		}
	}
	return ""
}

// Headline is the title or, as NVD has no titles, the start of the description.
func (r *Record) Headline() string {
	if r.Title != "" {
		return r.Title
	}
	const limit = 120
	text := strings.Join(strings.Fields(Clip(r.Description, 4*limit)), " ")
	if end := strings.Index(text, ". "); end >= 30 {
		text = text[:end]
	}
	if len(text) > limit {
		text = Clip(text, limit)
		if space := strings.LastIndexByte(text, ' '); space > limit/2 {
			text = text[:space]
		}
		return strings.TrimRight(text, ",;:") + "…"
	}
	if text == "" {
		return r.ID
	}
	return strings.TrimSuffix(text, ".")
}

// Clip cuts s to at most n bytes, between two characters.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}
