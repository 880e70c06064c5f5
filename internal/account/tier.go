package account

import (
	"slices"
	"strings"

	"vulnfeed/internal/fault"
)

// Feature is something that only some tiers have. The names are those on the wire.
type Feature string

// The features.
const (
	Email        Feature = "email"
	Webhook      Feature = "webhook"
	Jira         Feature = "jira"
	MCP          Feature = "mcp_access"
	CPELookup    Feature = "cpe_lookup"
	ExploitIntel Feature = "exploit_intel"
	Slack        Feature = "slack"
	AdaptiveCard Feature = "adaptive_card"
	ActivityLog  Feature = "activity_log"
)

// Limit is the most that a tier allows of something.
type Limit int

// NoLimit allows any number.
const NoLimit Limit = -1

// Allows reports whether n is within the limit.
func (l Limit) Allows(n int) bool { return l == NoLimit || n <= int(l) }

// Tier is what an account may do. The owner's tier governs a project.
type Tier struct {
	Name string
	// Requests and CVEQLRequests are for each minute and project.
	Requests, CVEQLRequests Limit
	// Projects and Subscriptions are for each owner, MemberSlots for each project.
	Projects, Subscriptions, MemberSlots Limit
	Features                             []Feature
}

// Has reports whether the tier has a feature.
func (t Tier) Has(f Feature) bool { return slices.Contains(t.Features, f) }

// Tiers is the table of tiers, from the lowest up.
type Tiers []Tier

// DefaultTiers returns the table as it ships.
func DefaultTiers() Tiers {
	basic := []Feature{Email}
	pro := []Feature{Email, Webhook, Jira, MCP, CPELookup, ExploitIntel}
	all := slices.Concat(pro, []Feature{Slack, AdaptiveCard, ActivityLog})
	return Tiers{
		{"free", 30, 10, 1, 10, 1, basic},
		{"starter", 90, 20, 3, 20, 3, basic},
		{"pro", 180, 30, 5, 100, 5, pro},
		{"enterprise", 720, 40, NoLimit, NoLimit, NoLimit, all},
	}
}

// Top is the highest tier, which has every feature.
func (ts Tiers) Top() Tier { return ts[len(ts)-1] }

// Find returns the tier with a name, in any letter case.
func (ts Tiers) Find(name string) (Tier, error) {
	for _, t := range ts {
		if strings.EqualFold(t.Name, name) {
			return t, nil
		}
	}
	return Tier{}, fault.Field("tier", "%.40q is not a tier: use free, starter, pro or enterprise", name)
}

// Require returns a fault, which names the lowest tier that would do, unless t has the feature.
func (ts Tiers) Require(t Tier, f Feature) error {
	if t.Has(f) {
		return nil
	}
	lowest := ts.lowest(func(t Tier) bool { return t.Has(f) })
	err := fault.New(fault.Forbidden, "the feature %s needs the %s tier, and the project's owner is on %s", f, lowest, t.Name)
	err.Tier = lowest
	return err
}

// RequireRoom returns a fault unless t's limit allows n of the named thing.
func (ts Tiers) RequireRoom(t Tier, limit func(Tier) Limit, n int, things string) error {
	if limit(t).Allows(n) {
		return nil
	}
	err := fault.New(fault.Forbidden, "the %s tier's limit for %s is %d, and this would make %d", t.Name, things, limit(t), n)
	err.Tier = ts.lowest(func(t Tier) bool { return limit(t).Allows(n) })
	return err
}

func (ts Tiers) lowest(enough func(Tier) bool) string {
	if i := slices.IndexFunc(ts, enough); i >= 0 {
		return ts[i].Name
	}
	return ts.Top().Name
}
