package e2e

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	. "vulnfeed/internal/apptest"
)

// plainRecord is an NVD record, read with none of the product's code.
type plainRecord struct {
	ID, LastModified, VulnStatus string
	Configurations               []struct {
		Nodes []struct {
			CPEMatch []struct {
				Vulnerable bool
				Criteria   string
			}
		}
	}
}

func (r plainRecord) products() (products []string) {
	for _, configuration := range r.Configurations {
		for _, node := range configuration.Nodes {
			for _, match := range node.CPEMatch {
				if fields := strings.Split(match.Criteria, ":"); match.Vulnerable && r.VulnStatus != "Rejected" {
					products = append(products, fields[3]+"/"+fields[4])
				}
			}
		}
	}
	return products
}

func readPlain(t *testing.T, path string) (records []plainRecord) {
	t.Helper()
	file, err := os.Open(path)
	Must(t, err)
	defer file.Close()
	content, err := gzip.NewReader(file)
	Must(t, err)
	var feed struct{ Vulnerabilities []struct{ CVE plainRecord } }
	Must(t, json.NewDecoder(content).Decode(&feed))
	for _, item := range feed.Vulnerabilities {
		records = append(records, item.CVE)
	}
	return records
}

// gainedCPEs lists, as Describe would, each CVE that gains the CPE of a watched product in the later files.
func gainedCPEs(t *testing.T, first, later []string) (gained []string) {
	t.Helper()
	known := map[string]plainRecord{}
	for _, path := range slices.Concat(first, later) {
		for _, r := range readPlain(t, path) {
			old := known[r.ID]
			if r.LastModified < old.LastModified {
				continue
			}
			known[r.ID] = r
			for _, p := range watched {
				if slices.Contains(later, path) && slices.Contains(r.products(), p) && !slices.Contains(old.products(), p) {
					gained = append(gained, r.ID+" "+p)
				}
			}
		}
	}
	return gained
}
