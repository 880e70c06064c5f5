package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
)

// print writes a result: as JSON with --json, and else as the given text.
func (e *env) print(result any, format string, args ...any) error {
	if e.json {
		return json.NewEncoder(e.stdout).Encode(result)
	}
	_, err := fmt.Fprintf(e.stdout, format+"\n", args...)
	return err
}

// row is a line of a table. Its fields are its JSON.
type row interface{ cells() []any }

// printList writes rows: as {count, results} with --json, and else as a table.
func printList[T row](e *env, heading string, rows []T) error {
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprint(columns, strings.ReplaceAll(heading, " ", "\t"))
	for _, r := range rows {
		separator := "\n"
		for _, cell := range r.cells() {
			if t, isTime := cell.(*time.Time); isTime && t == nil {
				cell = "-"
			} else if isTime {
				cell = t.Format(time.RFC3339)
			}
			fmt.Fprint(columns, separator, cell)
			separator = "\t"
		}
	}
	if err := columns.Flush(); err != nil {
		return err
	}
	return e.print(struct {
		Count   int `json:"count"`
		Results []T `json:"results"`
	}{len(rows), rows}, "%s", table.String())
}
