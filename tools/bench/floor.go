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
	Source string `json:"source"`
	Data   struct {
		Vector string  `json:"vectorString"`
		Base   float64 `json:"baseScore"`
	} `json:"cvssData"`
}

type floorText struct {
	Lang  string `json:"lang"`
	Value string `json:"value"`
}

type floorNode struct {
	Operator string `json:"operator"`
	Matches  []struct {
		Vulnerable     bool   `json:"vulnerable"`
		Criteria       string `json:"criteria"`
		StartIncluding string `json:"versionStartIncluding"`
		StartExcluding string `json:"versionStartExcluding"`
		EndIncluding   string `json:"versionEndIncluding"`
		EndExcluding   string `json:"versionEndExcluding"`
	} `json:"cpeMatch"`
}

// floorRecord holds the fields of an NVD record that any importer needs.
type floorRecord struct {
	ID           string                   `json:"id"`
	Assigner     string                   `json:"sourceIdentifier"`
	Published    string                   `json:"published"`
	LastModified string                   `json:"lastModified"`
	Status       string                   `json:"vulnStatus"`
	Descriptions []floorText              `json:"descriptions"`
	Metrics      map[string][]floorMetric `json:"metrics"`
	Weaknesses   []struct {
		Description []floorText `json:"description"`
	} `json:"weaknesses"`
	References []struct {
		URL  string   `json:"url"`
		Tags []string `json:"tags"`
	} `json:"references"`
	Configurations []struct {
		Nodes []floorNode `json:"nodes"`
	} `json:"configurations"`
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
			var feed struct {
				Items []struct {
					CVE floorRecord `json:"cve"`
				} `json:"vulnerabilities"`
			}
			err = json.NewDecoder(content).Decode(&feed)
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return cost{}, err
		}
	}
	return cost{time: time.Since(start)}, nil
}
