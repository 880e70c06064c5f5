package main

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"runtime"
	"time"
)

type floorMetric struct {
	Source, Type string
	CVSSData     struct {
		Version, VectorString string
		BaseScore             float64
	}
}

type floorText struct{ Lang, Value string }

// floorRecord holds the fields of an NVD record that any importer needs.
type floorRecord struct {
	CVE struct {
		ID, SourceIdentifier, Published, LastModified, VulnStatus string

		Descriptions []floorText
		Metrics      struct{ CVSSMetricV40, CVSSMetricV31, CVSSMetricV30, CVSSMetricV2 []floorMetric }
		Weaknesses   []struct{ Description []floorText }
		References   []struct {
			URL, Source string
			Tags        []string
		}
		Configurations []struct {
			Operator string
			Nodes    []struct {
				Operator string
				Negate   bool
				CPEMatch []struct {
					Vulnerable                                   bool
					Criteria                                     string
					VersionStartIncluding, VersionStartExcluding string
					VersionEndIncluding, VersionEndExcluding     string
				}
			}
		}
	}
}

// floor reads the files into structs with the standard library, on one core, and keeps nothing.
func floor(files []string) (cost, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	start := time.Now()
	for _, path := range files {
		file, err := os.Open(path)
		if err != nil {
			return cost{}, err
		}
		content, err := gzip.NewReader(file)
		if err == nil {
			var feed struct{ Vulnerabilities []floorRecord }
			err = json.NewDecoder(content).Decode(&feed)
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return cost{}, err
		}
	}
	return cost{time: time.Since(start)}, nil
}
