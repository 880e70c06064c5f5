package cveql

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Error is what is wrong with a query, and where.
type Error struct {
	Message string
	// Position is the number of characters before the place.
	Position int
}

func (e *Error) Error() string { return fmt.Sprintf("%s (at position %d)", e.Message, e.Position) }

type tokenKind int

const (
	endToken tokenKind = iota
	wordToken
	quotedToken
	signToken
)

type token struct {
	kind   tokenKind
	text   string
	offset int
}

// is reports whether the token is a given keyword or sign.
func (t token) is(text string) bool { return t.kind != quotedToken && strings.EqualFold(t.text, text) }

func (t token) String() string {
	if t.kind == endToken {
		return "the end of the query"
	}
	return fmt.Sprintf("`%.40s`", t.text)
}

// lexer reads one token ahead.
type lexer struct {
	query string
	rest  string
	token token
}

func (l *lexer) failAt(offset int, format string, args ...any) error {
	return &Error{fmt.Sprintf(format, args...), utf8.RuneCountInString(l.query[:offset])}
}

func (l *lexer) fail(format string, args ...any) error {
	return l.failAt(l.token.offset, format, args...)
}

var (
	signs = []string{"!=", "!~", ">=", "<=", "==", "=", ">", "<", "~", ":", "(", ")", ","}
	// quotes gives the end of each kind of quote. Word processors and chat make the curly ones.
	quotes = map[rune]rune{'"': '"', '\'': '\'', '“': '”'}
)

// advance reads the next token. A value may hold colons, as times do.
func (l *lexer) advance(value bool) error {
	l.rest = strings.TrimLeftFunc(l.rest, unicode.IsSpace)
	l.token = token{offset: len(l.query) - len(l.rest)}
	if l.rest == "" {
		return nil
	}
	for _, sign := range signs {
		if rest, found := strings.CutPrefix(l.rest, sign); found {
			l.token.kind, l.token.text, l.rest = signToken, sign, rest
			return nil
		}
	}
	first, size := utf8.DecodeRuneInString(l.rest)
	if end, quoted := quotes[first]; quoted {
		return l.quoted(l.rest[size:], end)
	}
	n := strings.IndexFunc(l.rest+" ", func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`!=<>~(),"`, r) || r == ':' && !value
	})
	if n == 0 {
		return l.fail("`%c` is not an operator: use `not`, `!=` or `!~`", first)
	}
	l.token.kind, l.token.text, l.rest = wordToken, l.rest[:n], l.rest[n:]
	return nil
}

// quoted reads up to the closing quote. A backslash escapes that quote or another backslash, and else stands for itself.
func (l *lexer) quoted(rest string, end rune) error {
	var text strings.Builder
	for rest != "" {
		r, size := utf8.DecodeRuneInString(rest)
		if rest = rest[size:]; r == end {
			l.token.kind, l.token.text, l.rest = quotedToken, text.String(), rest
			return nil
		}
		if next, size := utf8.DecodeRuneInString(rest); r == '\\' && (next == end || next == '\\') {
			r, rest = next, rest[size:]
		}
		text.WriteRune(r)
	}
	return l.fail("this quote is never closed: add %c after the value", end)
}
