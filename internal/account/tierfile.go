package account

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxTierFile = 64 << 10

// ReadTiers returns the default table with other numbers, from JSON such as
// {"free": {"subscriptions": 50, "projects": null}}. Null is no limit.
func ReadTiers(r io.Reader) (Tiers, error) {
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(r, maxTierFile+1), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	if len(text) > maxTierFile {
		return nil, errors.New("it is larger than the limit of 64 KB")
	}
	var file map[string]map[string]json.RawMessage
	if err := json.Unmarshal(text, &file); err != nil {
		return nil, fmt.Errorf(`it must be JSON such as {"free": {"subscriptions": 50}}: %w`, err)
	}
	tiers := DefaultTiers()
	for name, numbers := range file {
		found, err := tiers.Find(name)
		if err != nil {
			return nil, err
		}
		t := &tiers[slices.IndexFunc(tiers, func(t Tier) bool { return t.Name == found.Name })]
		limits := map[string]*Limit{
			"requests_per_minute": &t.Requests, "cveql_requests_per_minute": &t.CVEQLRequests,
			"projects": &t.Projects, "subscriptions": &t.Subscriptions, "member_slots": &t.MemberSlots,
		}
		for key, value := range numbers {
			limit := limits[strings.ToLower(key)]
			if limit == nil {
				return nil, fmt.Errorf("%s: %.40q is not a limit: use one of %s", t.Name, key, strings.Join(slices.Sorted(maps.Keys(limits)), ", "))
			}
			if bytes.Equal(value, []byte("null")) {
				*limit = NoLimit
			} else if json.Unmarshal(value, limit) != nil || *limit < 0 {
				return nil, fmt.Errorf("%s: %s must be a whole number from 0 up, or null for no limit", t.Name, key)
			}
		}
	}
	return tiers, nil
}
