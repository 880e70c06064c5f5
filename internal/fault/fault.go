// Package fault holds the errors that services return for a caller's mistake.
// Their messages are written for that caller; any other error is ours.
package fault

import (
	"errors"
	"fmt"
	"net/url"
)

// Kind says what the caller did wrong.
type Kind int

// The kinds of fault.
const (
	Invalid Kind = iota + 1
	Unauthenticated
	Forbidden
	NotFound
	Conflict
)

// Error is a caller's mistake.
type Error struct {
	Kind    Kind
	Message string
	Field   string // Invalid: the input that is wrong
	Scope   string // Forbidden: the scope that would do, such as "alerts:write"
	Tier    string // Forbidden: the lowest tier that would do
}

func (e *Error) Error() string { return e.Message }

// New returns a fault of the given kind.
func New(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
}

// Field returns an Invalid fault that names the input at fault.
func Field(field, format string, args ...any) *Error {
	e := New(Invalid, format, args...)
	e.Field = field
	return e
}

// Is reports whether err is a fault of the given kind.
func Is(err error, kind Kind) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Kind == kind
}

// WithoutURL drops the address, which can hold a secret, from the error of an HTTP request.
func WithoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
