package feed

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Table is the layout of a CSV file: where its header is, and which columns it has.
type Table struct {
	offset, line int
	separator    rune
	columns      []string
}

// FindTable looks in the first lines of a file for a header that has the given
// columns, in any order and letter case, separated by commas, semicolons, tabs or bars.
func (h *Head) FindTable(columns ...string) (Table, bool) {
	var t Table
	if bytes.HasPrefix(h.Bytes, []byte("{")) {
		return t, false
	}
	for line := range bytes.Lines(newlines(bytes.Clone(h.Bytes[:min(len(h.Bytes), 8<<10)]))) {
		if t.line++; t.line > 20 || len(line) > 2000 {
			break
		}
		t.offset += len(line)
		for _, t.separator = range ",;\t|" {
			t.columns = strings.Split(strings.ToLower(string(line)), string(t.separator))
			for i, name := range t.columns {
				t.columns[i] = strings.ReplaceAll(strings.Trim(name, "\"\u00a0 \t\r\n"), " ", "_")
			}
			if !slices.ContainsFunc(columns, func(name string) bool { return !slices.Contains(t.columns, name) }) {
				return t, true
			}
		}
	}
	return t, false
}

// TableRow is a row of a table. It is valid until the next is read.
type TableRow struct {
	// Where names its line.
	Where string
	// Err is set for a row with fewer cells than the header.
	Err   error
	Cells []string
	table *Table
}

// Get returns a cell by the name of its column.
func (r TableRow) Get(column string) string {
	if i := slices.Index(r.table.columns, column); i >= 0 && i < len(r.Cells) {
		return strings.TrimSpace(r.Cells[i])
	}
	return ""
}

// Rows calls fn for each row below the header, but for empty ones and repeats of the header.
func (t Table) Rows(r io.Reader, fn func(TableRow) error) error {
	in := bufio.NewReader(&lineLimit{Reader: r})
	if _, err := in.Discard(t.offset); err != nil {
		return err
	}
	rows := csv.NewReader(in)
	rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes, rows.ReuseRecord = t.separator, -1, true, true
	rows.TrimLeadingSpace = t.separator != '\t'
	for {
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if strings.TrimSpace(strings.Join(cells, "")) == "" || t.columns[0] != "" && strings.EqualFold(cells[0], t.columns[0]) {
			continue
		}
		line, _ := rows.FieldPos(0)
		row := TableRow{Where: fmt.Sprint("line ", t.line+line), Cells: cells, table: &t}
		if wanted := len(slices.DeleteFunc(slices.Clone(t.columns), func(name string) bool { return name == "" })); len(cells) < wanted {
			row.Err = fmt.Errorf("it has %d of the %d columns", len(cells), wanted)
		}
		if err := fn(row); err != nil {
			return err
		}
	}
}

// newlines turns, in place, each CR that no LF follows into an LF. Old spreadsheets end lines so.
func newlines(text []byte) []byte {
	for i, c := range text {
		if c == '\r' && (i+1 == len(text) || text[i+1] != '\n') {
			text[i] = '\n'
		}
	}
	return text
}

// lineLimit mends line ends, and fails on a line that is longer than MaxRecord.
type lineLimit struct {
	io.Reader
	length int
}

func (l *lineLimit) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	if l.length += n; bytes.IndexByte(newlines(p[:n]), '\n') >= 0 {
		l.length = 0
	}
	if l.length > MaxRecord {
		return 0, ErrTooLarge
	}
	return n, err
}
