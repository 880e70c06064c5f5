package cveql

import (
	"slices"
	"strings"
	"time"
)

// The limits of a query.
const (
	MaxBytes  = 8 << 10
	MaxDepth  = 32
	MaxValues = 1000
)

// Operator compares a field with values.
type Operator string

// The operators.
const (
	Equal       Operator = "="
	NotEqual    Operator = "!="
	Greater     Operator = ">"
	AtLeast     Operator = ">="
	Less        Operator = "<"
	AtMost      Operator = "<="
	Contains    Operator = "~"
	NotContains Operator = "!~"
	In          Operator = "in"
	NotIn       Operator = "not in"
	After       Operator = "after"
	Before      Operator = "before"
)

type parser struct {
	lexer
	now   time.Time
	depth int
}

// Parse reads a query. Relative dates count from now. Its error is an *Error.
func Parse(query string, now time.Time) (Query, error) {
	p := &parser{lexer: lexer{query: query, rest: query}, now: now}
	if len(query) > MaxBytes {
		return nil, p.failAt(MaxBytes, "the query is longer than the limit of 8 KB: split it in two")
	}
	if err := p.advance(false); err != nil {
		return nil, err
	}
	q, err := p.or()
	switch {
	case err != nil:
		return nil, err
	case p.token.is(")"):
		return nil, p.fail("this `)` has no `(` before it")
	case p.token.kind != endToken:
		return nil, p.fail("expected `and` or `or`, and found %s: put a value that has spaces in quotes", p.token)
	}
	return q, nil
}

// chain reads parts that are joined by a keyword.
func (p *parser) chain(keyword string, part func() (Query, error), join func([]Query) Query) (Query, error) {
	var parts []Query
	for {
		q, err := part()
		if err != nil {
			return nil, err
		}
		if parts = append(parts, q); !p.token.is(keyword) {
			break
		}
		if err := p.advance(false); err != nil {
			return nil, err
		}
	}
	if len(parts) == 1 {
		return parts[0], nil
	}
	return join(parts), nil
}

func (p *parser) or() (Query, error) {
	return p.chain("or", p.and, func(parts []Query) Query { return Or(parts) })
}

func (p *parser) and() (Query, error) {
	return p.chain("and", p.unary, func(parts []Query) Query { return And(parts) })
}

func (p *parser) unary() (Query, error) {
	opening := p.token
	if !opening.is("not") && !opening.is("(") {
		return p.comparison()
	}
	if p.depth++; p.depth > MaxDepth {
		return nil, p.fail("the query is nested more than %d levels deep: drop some brackets", MaxDepth)
	}
	defer func() { p.depth-- }()
	if err := p.advance(false); err != nil {
		return nil, err
	}
	if opening.is("not") {
		q, err := p.unary()
		return Not{q}, err
	}
	q, err := p.or()
	if err != nil {
		return nil, err
	}
	if !p.token.is(")") {
		return nil, p.fail("expected `and`, `or` or `)`, and found %s", p.token)
	}
	return q, p.advance(false)
}

func (p *parser) comparison() (Query, error) {
	if p.token.kind != wordToken {
		return nil, p.fail("expected a field, and found %s: write a test such as severity = \"critical\"", p.token)
	}
	field := Lookup(p.token.text)
	if field == nil {
		return nil, p.fail("unknown field %s: %s", p.token, suggestField(p.token.text))
	}
	op, err := p.operator(field)
	if err != nil {
		return nil, err
	}
	values, err := p.values(op == In || op == NotIn)
	if err != nil {
		return nil, err
	}
	test, err := p.test(field, op, values)
	if op == NotEqual || op == NotContains || op == NotIn {
		return Not{test}, err
	}
	return test, err
}

// operator reads the operator after a field, and leaves the token after it.
func (p *parser) operator(field *Field) (Operator, error) {
	if err := p.advance(false); err != nil {
		return "", err
	}
	found, op := p.token, Operator(strings.ToLower(p.token.text))
	if found.is(":") || found.is("==") {
		op = Equal
	} else if found.is("not") {
		if err := p.advance(false); err != nil {
			return "", err
		}
		op = Operator("not " + strings.ToLower(p.token.text))
	}
	if found.kind == quotedToken || !slices.Contains(field.Operators(), op) {
		return "", p.failAt(found.offset, "expected an operator of `%s`, and found %s: use one of %s", field.Name, found, list(field.Operators()))
	}
	return op, p.advance(true)
}

func (p *parser) values(many bool) (values []token, err error) {
	if many && !p.token.is("(") {
		return nil, p.fail("expected `(`, and found %s: write a list as in (\"a\", \"b\")", p.token)
	}
	for !many || !p.token.is(")") || len(values) == 0 {
		if many {
			if len(values) > 0 && !p.token.is(",") {
				return nil, p.fail("expected `,` or `)`, and found %s", p.token)
			}
			if err := p.advance(true); err != nil {
				return nil, err
			}
		}
		if p.token.kind != wordToken && p.token.kind != quotedToken {
			return nil, p.fail("expected a value, and found %s", p.token)
		}
		if values = append(values, p.token); len(values) > MaxValues {
			return nil, p.fail("the list has more than the limit of 1,000 values: split it in two")
		}
		if err := p.advance(false); err != nil || !many {
			return values, err
		}
	}
	return values, p.advance(false)
}
