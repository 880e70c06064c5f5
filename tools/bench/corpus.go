package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/klauspost/compress/gzip"

	"vulnfeed/internal/feed"
)

func (b *bench) files() ([]string, error) { return filepath.Glob(filepath.Join(b.Feeds, "*.json.gz")) }

func readGzip(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	return read(content)
}

var idMember = regexp.MustCompile(`"id"\s*:\s*"CVE-\d{4}-`)

// multiply writes the feeds' records into one file, the given number of times. Each further copy gets ids of its own.
func (b *bench) multiply(copies int) (path string, err error) {
	files, err := b.files()
	if err != nil {
		return "", err
	}
	path = filepath.Join(b.dir, fmt.Sprintf("times-%d.json.gz", copies))
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	out, _ := gzip.NewWriterLevel(file, gzip.BestSpeed) // the level is valid
	separator := `{"format":"NVD_CVE","timestamp":"2030-01-01T00:00:00.000","vulnerabilities":[`
	for n := range copies * len(files) {
		err = errors.Join(err, eachRecord(files[n%len(files)], func(raw []byte) error {
			if at := idMember.FindIndex(raw); n >= len(files) && at != nil {
				raw = bytes.Join([][]byte{raw[:at[1]], raw[at[1]:]}, fmt.Appendf(nil, "%d000", n/len(files)))
			}
			_, err := out.Write(append([]byte(separator), raw...))
			separator = ","
			return err
		}))
	}
	_, endErr := io.WriteString(out, "]}")
	return path, errors.Join(err, endErr, out.Close(), file.Close())
}

func eachRecord(path string, fn func(raw []byte) error) error {
	return readGzip(path, func(r io.Reader) error {
		stream := feed.NewJSONStream(r)
		return stream.Members(func(name string) error {
			if name == "vulnerabilities" {
				return stream.Items(fn)
			}
			return stream.Skip()
		})
	})
}
