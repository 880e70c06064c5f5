package feed_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/feed"
)

func tarred(t *testing.T, name string, content []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	Must(t, archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), Mode: 0o600}))
	_, err := archive.Write(content)
	Must(t, err)
	Must(t, archive.Close())
	return out.Bytes()
}

func TestFilesAreRecognisedByContent(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		const text = `Brackets }] and "quotes", a backslash \ and ü.`
		record := New("CVE-2030-0001").Saying(text)
		plain := Page(Day(-1), record)
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(plain)
		Must(t, err)
		s.Import(plain)
		for name, content := range map[string][]byte{
			"gzip":          Gzip(plain),
			"zip":           Zip(map[string][]byte{"a/feed.json": plain, "README.md": []byte("Hello"), "__MACOSX/._feed.json": {0, 5}}),
			"tar.gz":        Gzip(tarred(t, "feed", plain)),
			"BOM and CRLF":  append([]byte("\xef\xbb\xbf\r\n"), bytes.ReplaceAll(plain, []byte("\n"), []byte("\r\n"))...),
			"UTF-16":        utf16,
			"records first": fmt.Appendf(nil, `{"vulnerabilities":[%s],"extra":{"a":[1]},"timestamp":"2020-01-01T00:00:00.000"}`, record.Saying("older")),
		} {
			if got := s.Import(content); got != (catalog.Counts{Records: 1, Unchanged: 1}) {
				t.Errorf("%s: %+v, want one unchanged record", name, got)
			}
		}
		if got := s.Project("pro").CVE(record.ID).Description; got != text {
			t.Errorf("description = %q", got)
		}
	})
}

func TestBadFileIsNamedAndTheOthersLoad(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		good := Page(time.Time{}, New("CVE-2030-0001"))
		damaged := Gzip(good)
		damaged[len(damaged)-6] ^= 1
		for cause, content := range map[string][]byte{
			"cut off, or":        good[:len(good)-20],
			"cut off":            Gzip(good)[:60],
			"cut off or damaged": Zip(map[string][]byte{"feed.json": good})[:200],
			"damaged":            damaged,
			"HTML page":          []byte("<!DOCTYPE html><html><body>503</body></html>"),
			"an HTML page,":      Zip(map[string][]byte{"a.json": good, "b.json": []byte("<html>")}),
			"empty":              nil,
			"not a feed":         []byte(`{"name":"package.json"}`),
			"nested":             Gzip(Gzip(Gzip(Gzip(Gzip(good))))),
			"after the end":      append(bytes.Clone(good), good...),
			"limit of 16 MB":     Page(time.Time{}, New("CVE-2030-0002").Saying(strings.Repeat("x", feed.MaxRecord))),
		} {
			bad := File(t, "bad.json", content)
			counts, err := s.Feeds.Import(t.Context(), []string{bad, File(t, "good.json", good)}, false)
			if err == nil || !strings.Contains(err.Error(), bad) || !strings.Contains(err.Error(), cause) || counts.Records == 0 {
				t.Errorf("Import = %+v, %v; want an error with the file's name and %q", counts, err, cause)
			}
		}
	})
}

func TestWrongChecksumLoadsNothing(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		path := File(t, "nvdcve-2.0-2030.json.gz", Gzip(Page(time.Time{}, New("CVE-2030-0001"))))
		Must(t, os.WriteFile(filepath.Join(filepath.Dir(path), "nvdcve-2.0-2030.meta"), Meta(Day(0), []byte("other")), 0o600))
		counts, err := s.Feeds.Import(t.Context(), []string{filepath.Dir(path)}, false)
		if err == nil || !strings.Contains(err.Error(), path+": wrong checksum") || counts.Records != 0 {
			t.Errorf("Import = %+v, %v", counts, err)
		}
	})
}

func TestBrokenRecordIsSkippedCountedAndNamed(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		counts := s.Load(
			New("CVE-2030-0001"),
			Raw(`{"cve":{"id":"CVE-2030-0002","published":"yesterday"}}`),
			Raw(`{"cve":{"id":"CVE-2030-0003","published":"2030-01-01","descriptions":7}}`),
			Raw(`{"cve":{"id":"CVE-2030-0004", oops}}`),
			Raw(`{"cve":{"id":"not an id"}}`),
			Raw(`null`),
			Raw(strings.Repeat("[", 20000)+strings.Repeat("]", 20000)),
			New("CVE-2030-0005").Saying("NUL \x00 stays out of the way").Names("a\x00b", strings.Repeat("long ", 2000)),
		)
		if counts != (catalog.Counts{Records: 8, Created: 2, Skipped: 6}) {
			t.Errorf("counts = %+v", counts)
		}
		for _, name := range []string{"CVE-2030-0002", "CVE-2030-0003", "CVE-2030-0004", "record 5", "record 6"} {
			if !strings.Contains(s.Output.String(), name) {
				t.Errorf("the log does not name %s", name)
			}
		}
	})
}

func TestUnfinishedBaselineStaysOne(t *testing.T) {
	page := func(id string) []byte { return Page(time.Time{}, New("CVE-2030-0009"), New(id).CPE("apache:tomcat")) }
	whole := page("CVE-2030-0002")
	for name, broken := range map[string][]byte{"cut off": whole[:len(whole)-30], "not a feed": []byte(`{"message":"Forbidden"}`)} {
		t.Run(name, func(t *testing.T) {
			Each(t, func(t *testing.T, s *Server) {
				c := s.Project("pro")
				c.Subscribe("apache/tomcat")
				good := File(t, "a.json", page("CVE-2030-0001"))
				folder := filepath.Dir(good)
				bad := filepath.Join(folder, "b.json")
				load := func(file string, content []byte, argument string) error {
					Must(t, os.WriteFile(file, content, 0o600))
					_, err := s.Feeds.Import(t.Context(), []string{argument}, false)
					return err
				}
				if load(bad, broken, folder) == nil {
					t.Fatal("a broken file loaded")
				}
				s.Load(New("CVE-2030-0003").CPE("apache:tomcat"))
				Must(t, load(bad, whole, bad))
				c.CVE("CVE-2030-0002")
				c.WantAlerts()
				Must(t, load(good, page("CVE-2030-0004"), folder))
				c.WantAlerts("CVE-2030-0004 apache/tomcat")
			})
		})
	}
}
