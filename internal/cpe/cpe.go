// Package cpe reads CPE names: 2.3 formatted strings and 2.2 URIs.
package cpe

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// The two logical values of an attribute.
const (
	Any = "*"
	NA  = "-"
)

// Name is a CPE name, unescaped and in lower case. An attribute that was left out is Any.
type Name struct {
	Part, Vendor, Product, Version, Update, Edition, Language string
	SoftwareEdition, TargetSoftware, TargetHardware, Other    string
}

const attributes = 11

// Parse reads a CPE name that has at least a vendor and a product.
func Parse(s string) (Name, error) {
	var (
		a   [attributes]string
		err error
	)
	lower := strings.ToLower(strings.TrimSpace(s))
	if rest, ok := strings.CutPrefix(lower, "cpe:2.3:"); ok {
		err = splitFormatted(rest, &a)
	} else if rest, ok := strings.CutPrefix(lower, "cpe:/"); ok {
		err = splitURI(rest, &a)
	} else {
		err = errors.New(`it must start with "cpe:2.3:" or "cpe:/"`)
	}
	for i := range a {
		if a[i] == "" {
			a[i] = Any
		}
	}
	n := Name{a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]}
	switch {
	case err != nil:
	case n.Part != "a" && n.Part != "o" && n.Part != "h" && n.Part != Any:
		err = errors.New("its part must be a, o or h")
	case !Specific(n.Vendor) || !Specific(n.Product):
		err = errors.New("it must name a vendor and a product")
	}
	if err != nil {
		return Name{}, fmt.Errorf("%.200q is not a CPE name: %w", s, err)
	}
	return n, nil
}

// Specific reports whether an attribute holds a value of its own.
func Specific(attribute string) bool {
	return attribute != "" && attribute != Any && attribute != NA
}

var errTooLong = errors.New("it has too many attributes")

func splitFormatted(s string, a *[attributes]string) error {
	n, start, escaped := 0, 0, false
	for i := 0; i <= len(s); i++ {
		switch {
		case i < len(s)-1 && s[i] == '\\':
			escaped = true
			i++
		case i == len(s) || s[i] == ':':
			value := s[start:i]
			if escaped {
				value = unescape(value)
			}
			if n < attributes {
				a[n] = value
			} else if Specific(value) { // CNAs often write one "*" too many
				return errTooLong
			}
			n, start, escaped = n+1, i+1, false
		}
	}
	return nil
}

func unescape(s string) string {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i < len(s)-1 {
			i++
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

func splitURI(s string, a *[attributes]string) error {
	parts := strings.Split(s, ":")
	if len(parts) > 7 {
		return errTooLong
	}
	copy(a[:], parts)
	// A URI packs the four attributes that 2.3 added into the edition.
	if packed := strings.Split(a[5], "~"); len(packed) == 6 {
		a[5] = packed[1]
		copy(a[7:], packed[2:])
	}
	for i := range a {
		value, err := url.PathUnescape(a[i])
		if err != nil {
			return err
		}
		a[i] = strings.ToLower(value)
	}
	return nil
}
