package feed

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxRecord is the size of the largest record that is read.
const MaxRecord = 16 << 20

// ErrTooLarge is the cause when a record is larger than MaxRecord.
var ErrTooLarge = fmt.Errorf("larger than the limit of %d MB for one record", MaxRecord>>20)

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), json.MatchCaseInsensitiveNames(true))

// Unmarshal decodes a record, ignoring unknown fields.
func Unmarshal(data []byte, into any) error {
	err := json.Unmarshal(data, into, lenient)
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.Err == nil {
		return fmt.Errorf("the value%s has the wrong type", strings.TrimSuffix(" at "+string(wrong.JSONPointer), " at "))
	}
	return err
}

// JSONStream cuts a large JSON file into values without decoding them. It only
// matches brackets, so a syntax error inside one record spoils that record alone.
type JSONStream struct{ r *bufio.Reader }

// NewJSONStream reads from r.
func NewJSONStream(r io.Reader) JSONStream { return JSONStream{bufio.NewReaderSize(r, headSize)} }

// Members calls fn with the name of each member of an object, in lower case. fn must read the value.
func (s JSONStream) Members(fn func(name string) error) error {
	return s.sequence('{', '}', func() error {
		var name string
		if err := s.Decode(&name); err != nil {
			return err
		}
		if err := s.expect(':'); err != nil {
			return err
		}
		return fn(strings.ToLower(name))
	})
}

// Items calls fn with each item of an array. fn may keep raw.
func (s JSONStream) Items(fn func(raw []byte) error) error {
	return s.sequence('[', ']', func() error {
		raw, err := s.Value()
		if err != nil {
			return err
		}
		return fn(raw)
	})
}

// Decode decodes the next value.
func (s JSONStream) Decode(into any) error {
	raw, err := s.Value()
	if err != nil {
		return err
	}
	return Unmarshal(raw, into)
}

// Skip passes over the next value.
func (s JSONStream) Skip() error {
	_, err := s.Value()
	return err
}

// More reports whether anything but white space is left. Reading to the end also checks a gzip file's checksum.
func (s JSONStream) More() (bool, error) {
	_, err := s.skipSpace()
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return err == nil, err
}

// End checks that nothing follows the last value.
func (s JSONStream) End() error {
	more, err := s.More()
	if more {
		return errors.New("there is text after the end of the JSON")
	}
	return err
}

func (s JSONStream) sequence(open, end byte, each func() error) error {
	if err := s.expect(open); err != nil {
		return err
	}
	for first := true; ; first = false {
		c, err := s.peek()
		if err == nil && c == end {
			return s.expect(end)
		}
		if err == nil && !first {
			err = s.expect(',')
		}
		if err == nil {
			err = each()
		}
		if err != nil {
			return err
		}
	}
}

func (s JSONStream) expect(want byte) error {
	c, err := s.peek()
	if err != nil {
		return err
	}
	if c != want {
		return fmt.Errorf("broken JSON: found %q where %q belongs", c, want)
	}
	_, err = s.r.ReadByte()
	return err
}

func (s JSONStream) peek() (byte, error) {
	c, err := s.skipSpace()
	return c, unexpected(err)
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (s JSONStream) skipSpace() (byte, error) {
	for {
		c, err := s.r.ReadByte()
		if err != nil {
			return 0, err
		}
		if c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c, s.r.UnreadByte()
		}
	}
}

// Value returns the bytes of the next value.
func (s JSONStream) Value() ([]byte, error) {
	if _, err := s.peek(); err != nil {
		return nil, err
	}
	var value []byte
	var scan valueScan
	for {
		if _, err := s.r.Peek(1); err != nil {
			return nil, unexpected(err)
		}
		window, _ := s.r.Peek(s.r.Buffered())
		n, done := scan.advance(window)
		if value = append(value, window[:n]...); len(value) > MaxRecord {
			return nil, ErrTooLarge
		}
		if _, err := s.r.Discard(n); err != nil || done {
			return value, err
		}
	}
}

type valueScan struct {
	depth             int
	inString, escaped bool
}

// advance returns how much of window belongs to the value, and whether the value ends there.
func (v *valueScan) advance(window []byte) (int, bool) {
	for i := 0; i < len(window); i++ {
		if v.inString {
			n := v.stringEnd(window[i:])
			if n < 0 {
				break
			}
			if i, v.inString = i+n, false; v.depth == 0 {
				return i + 1, true
			}
			continue
		}
		switch window[i] {
		case '"':
			v.inString = true
		case '{', '[':
			v.depth++
		case '}', ']':
			if v.depth--; v.depth <= 0 {
				return i + 1 + v.depth, true
			}
		case ',':
			if v.depth == 0 {
				return i, true
			}
		}
	}
	return len(window), false
}

// stringEnd returns the place of the quote that ends a string, or -1.
func (v *valueScan) stringEnd(text []byte) int {
	from := 0
	if v.escaped {
		from, v.escaped = 1, false
	}
	for {
		end := len(text)
		quote := bytes.IndexByte(text[from:], '"')
		if quote >= 0 {
			end = from + quote
		}
		backslashes := 0
		for end-backslashes > from && text[end-backslashes-1] == '\\' {
			backslashes++
		}
		if quote < 0 {
			v.escaped = backslashes%2 == 1
			return -1
		}
		if backslashes%2 == 0 {
			return end
		}
		from = end + 1
	}
}
