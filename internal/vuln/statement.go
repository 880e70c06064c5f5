// Package vuln holds what sources say about a CVE, the merged view of it and
// the changes between two views. It does no I/O.
//
// Statements are stored as CBOR. The numbers in the field tags are that stored
// format: add new ones, and never reuse one.
package vuln

import (
	"regexp"
	"strings"
	"time"
)

// Source names the origin of a statement.
type Source string

// The sources of statements.
const (
	NVD        Source = "nvd"
	CVEList    Source = "cvelist"
	KEVCatalog Source = "kev"
	ExploitDB  Source = "exploitdb"
	Metasploit Source = "metasploit"
	Nuclei     Source = "nuclei"
)

// Role says who wrote a score or a claim. Lower roles take precedence.
type Role int

// The roles.
const (
	ByNVD Role = iota
	ByCNA
	ByADP
	ByKEV
)

func (r Role) String() string { return [...]string{"nvd", "cna", "adp", "kev"}[r] }

// Statement is everything that one source says about one CVE.
type Statement struct {
	ID     string `cbor:"-"`
	Source Source `cbor:"-"`
	// Observed is when the file or reply that held this copy was made. It
	// decides between two copies with the same Modified.
	Observed time.Time `cbor:"-"`

	Published   time.Time   `cbor:"1,keyasint,omitzero"`
	Modified    time.Time   `cbor:"2,keyasint,omitzero"`
	Status      string      `cbor:"3,keyasint,omitempty"`
	Assigner    string      `cbor:"4,keyasint,omitempty"`
	Title       string      `cbor:"5,keyasint,omitempty"`
	Description string      `cbor:"6,keyasint,omitempty"`
	Solution    string      `cbor:"7,keyasint,omitempty"`
	Scores      []Score     `cbor:"8,keyasint,omitempty"`
	CWEs        []string    `cbor:"9,keyasint,omitempty"`
	References  []Reference `cbor:"10,keyasint,omitempty"`
	Claims      []Claim     `cbor:"11,keyasint,omitempty"`
	SSVC        *SSVC       `cbor:"12,keyasint,omitempty"`
	KEV         *KEV        `cbor:"13,keyasint,omitempty"`
	Exploits    []Exploit   `cbor:"14,keyasint,omitempty"`
}

// StatusRejected is the status of a CVE that was withdrawn.
const StatusRejected = "Rejected"

// Reference is a link to more about a CVE.
type Reference struct {
	URL  string   `cbor:"1,keyasint"`
	Tags []string `cbor:"2,keyasint,omitempty"`
}

// SSVC holds CISA's decision points, in lower case.
type SSVC struct {
	Exploitation    string `cbor:"1,keyasint,omitempty"`
	Automatable     string `cbor:"2,keyasint,omitempty"`
	TechnicalImpact string `cbor:"3,keyasint,omitempty"`
}

// KEV is an entry in CISA's list of known exploited vulnerabilities.
type KEV struct {
	Name           string    `cbor:"1,keyasint,omitempty"`
	DateAdded      time.Time `cbor:"2,keyasint,omitzero"`
	DueDate        time.Time `cbor:"3,keyasint,omitzero"`
	RequiredAction string    `cbor:"4,keyasint,omitempty"`
	Ransomware     bool      `cbor:"5,keyasint,omitempty"`
	Notes          string    `cbor:"6,keyasint,omitempty"`
}

// Exploit is an entry in a public list of exploits.
type Exploit struct {
	Source    Source    `cbor:"1,keyasint"`
	Title     string    `cbor:"2,keyasint,omitempty"`
	URL       string    `cbor:"3,keyasint"`
	Published time.Time `cbor:"4,keyasint,omitzero"`
}

var idPattern = regexp.MustCompile(`^CVE-\d{4}-\d{4,19}$`)

// ParseID returns a CVE id in its canonical form, and whether s is one.
func ParseID(s string) (string, bool) {
	id := strings.ToUpper(strings.TrimSpace(s))
	return id, idPattern.MatchString(id)
}
