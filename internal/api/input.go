package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/go-json-experiment/json/jsontext"

	"vulnfeed/internal/cveql"
	"vulnfeed/internal/fault"
	"vulnfeed/internal/vuln"
)

// Limits on a request's body.
const (
	maxBody  = 1 << 20
	maxDepth = 32
)

const notText = "must be valid UTF-8 with no NUL"

func isText(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") }

// checkInput refuses what no route takes. It reads the body as JSON, whatever type the client gave it.
func checkInput(w http.ResponseWriter, r *http.Request, known []*huma.Param) error {
	for pair := range strings.SplitSeq(r.URL.RawQuery, "&") {
		name, _, _ := strings.Cut(pair, "=")
		if text, err := url.QueryUnescape(pair); err != nil || !isText(text) {
			return fault.Field(strings.ToValidUTF8(vuln.Clip(name, 100), "?"), "%s, and percent-encoded", notText)
		}
	}
	if err := checkNames(r, known); err != nil {
		return err
	}
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return &Problem{status: http.StatusRequestEntityTooLarge, Detail: "the body is larger than 1 MB"}
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return &Problem{status: http.StatusRequestTimeout, Detail: "the body came too slowly"}
	} else if err != nil {
		return fault.Field("body", "could not be read to its end")
	}
	body = bytes.TrimPrefix(body, []byte("\xef\xbb\xbf"))
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.Header.Set("Content-Type", "application/json")
	return checkJSON(body)
}

// checkNames keeps a filter from being ignored because it is misspelt or given twice. Only severity can have
// several values. A name that is like none of the route's own is passed over, as clients add their own.
func checkNames(r *http.Request, known []*huma.Param) error {
	if r.URL.RawQuery == "" {
		return nil
	}
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return fault.Field("query", "cannot be read: %v", err)
	}
	for name, values := range query {
		if meant := misspelt(name, known); meant != "" {
			return fault.Field(name, "is not a parameter of this route: did you mean %s?", meant)
		}
		if name == "severity" {
			query.Set(name, strings.Join(values, ","))
		} else if len(slices.Compact(slices.Clone(values))) > 1 {
			return fault.Field(vuln.Clip(name, 100), "is given more than once")
		}
	}
	r.URL.RawQuery = query.Encode()
	return nil
}

func misspelt(name string, known []*huma.Param) (meant string) {
	for _, p := range known {
		if p.Name == name {
			return ""
		}
		if p.In == "query" && cveql.IsTypo(strings.ToLower(name), p.Name) {
			meant = p.Name
		}
	}
	return meant
}

func checkJSON(body []byte) error {
	d := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for {
		start := d.InputOffset()
		token, err := d.ReadToken()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fault.Field("body", "is not valid JSON, from byte %d on", start)
		case d.StackDepth() > maxDepth:
			return fault.Field("body", "is nested more than %d deep", maxDepth)
		case token.Kind() == '"' && (!utf8.Valid(body[start:d.InputOffset()]) || !isText(token.String())):
			field := strings.ReplaceAll(strings.TrimPrefix(string(d.StackPointer()), "/"), "/", ".")
			return fault.Field(vuln.Clip(field, 100), notText)
		}
	}
}

// filters reads optional query parameters, and keeps what is wrong with them.
type filters struct{ problems []FieldProblem }

func (f *filters) fail(name, message string) {
	f.problems = append(f.problems, FieldProblem{name, message})
}

func (f *filters) err() error {
	if len(f.problems) == 0 {
		return nil
	}
	return invalid(f.problems...)
}

func (f *filters) boolean(name, text string) *bool {
	if text == "" {
		return nil
	}
	value, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		f.fail(name, "must be true or false")
	}
	return &value
}

func (f *filters) time(name, text string) time.Time {
	if text == "" {
		return time.Time{}
	}
	// A "+" that was not percent-encoded arrives as a space.
	for _, spelling := range []string{text, strings.Replace(text, " ", "+", 1)} {
		if t, _, ok := cveql.ParseTime(spelling, time.Now()); ok && t.Year() > 1970 {
			return t
		} else if ok {
			return time.Unix(1, 0) // before every record, and not the zero time, which means no filter
		}
	}
	f.fail(name, "must be a date such as 2026-01-31, or a time such as 2026-01-31T12:00:00Z")
	return time.Time{}
}

func (f *filters) severities(name, text string) (severities []vuln.Severity) {
	if text == "" {
		return nil
	}
	for word := range strings.SplitSeq(text, ",") {
		severity, err := vuln.ParseSeverity(strings.TrimSpace(word))
		if err != nil {
			f.fail(name, err.Error())
			return nil
		}
		severities = append(severities, severity)
	}
	return severities
}

func (f *filters) number(name, text string, most float64) *float64 {
	if text == "" {
		return nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if inRange := value >= 0 && value <= most; err != nil || !inRange {
		f.fail(name, fmt.Sprint("must be a number from 0 to ", most))
	}
	return &value
}

func (f *filters) cve(name, text string) string {
	id, valid := vuln.ParseID(text)
	if text != "" && !valid {
		f.fail(name, "must be a CVE id such as CVE-2021-44228")
	}
	return id
}
