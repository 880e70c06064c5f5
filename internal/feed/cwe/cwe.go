// Package cwe reads the names of weaknesses from MITRE's CWE catalogue.
package cwe

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"time"

	"vulnfeed/internal/catalog"
	"vulnfeed/internal/feed"
	"vulnfeed/internal/feed/cvejson"
)

// Source is the catalogue as XML.
func Source() *feed.Source {
	s := feed.Daily("cwe", "https://cwe.mitre.org/data/xml/cwec_latest.xml.zip", func(h *feed.Head) bool {
		start := bytes.TrimSpace(h.Bytes[:min(len(h.Bytes), 2048)])
		return bytes.HasPrefix(start, []byte("<")) && bytes.Contains(start, []byte("Weakness_Catalog"))
	}, parse)
	s.Interval = 24 * time.Hour
	return s
}

// maxSize bounds the memory of the XML reader. The catalogue has about 15 MB.
const maxSize = 256 << 20

func parse(ctx context.Context, f *feed.File) error {
	decoder := xml.NewDecoder(io.LimitReader(f, maxSize))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // a File is UTF-8, whatever it says
	names := map[string]string{}
	var date time.Time
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok && strings.Contains(syntax.Msg, "EOF") {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		element, _ := token.(xml.StartElement)
		switch element.Name.Local {
		case "Weakness_Catalog":
			date = cvejson.Date(attribute(element, "Date"))
		case "Weakness", "Category", "View":
			if id, name := attribute(element, "ID"), attribute(element, "Name"); id != "" && len(id) < 10 && name != "" {
				names["CWE-"+id] = name
			}
		}
	}
	if len(names) == 0 {
		return feed.ErrNoEntries
	}
	if old, err := f.Outdated(ctx, date, len(names)); old || err != nil {
		return err
	}
	if err := f.Load.Direct(date, func() (catalog.Counts, error) { return f.Load.Catalog.SaveCWEs(ctx, names) }); err != nil {
		return err
	}
	return f.NoteMade(ctx, date)
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}
