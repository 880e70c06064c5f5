package api

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"vulnfeed/internal/account"
	"vulnfeed/internal/project"
	"vulnfeed/internal/ratelimit"
)

// budget is one of the three rate budgets. A request spends just one.
type budget string

const (
	projectBudget budget = "project"
	cveqlBudget   budget = "CVEQL"
	addressBudget budget = "search"
)

const (
	searchesPerAddress = 30
	// mostBudgets bounds the limiter's memory: about 10 MB for each kind.
	mostBudgets = 100_000
)

// spend counts a request, and says in the reply's headers how much is left.
func (s *Server) spend(w http.ResponseWriter, b budget, a project.Access, from netip.Addr) error {
	b = cmp.Or(b, projectBudget)
	limit, owner, whose := a.Tier.Requests, strconv.FormatInt(a.Project.ID, 10), "the project on its owner's "+a.Tier.Name+" tier"
	switch b {
	case cveqlBudget:
		limit = a.Tier.CVEQLRequests
	case addressBudget:
		// One customer of IPv6 has a whole /64.
		network, _ := from.Prefix(min(from.BitLen(), 64))
		limit, owner, whose = searchesPerAddress, network.String(), "this address"
	}
	if s.NoRateLimits || limit == account.NoLimit {
		return nil
	}
	result := s.limiter.Spend(ratelimit.Key{Kind: string(b), Owner: owner}, int(limit), time.Now())
	reset := strconv.Itoa(int(math.Ceil(result.Reset.Seconds())))
	w.Header().Set("RateLimit-Limit", strconv.Itoa(int(limit)))
	w.Header().Set("RateLimit-Remaining", strconv.Itoa(result.Remaining))
	w.Header().Set("RateLimit-Reset", reset)
	if result.Allowed {
		return nil
	}
	return &Problem{
		status: http.StatusTooManyRequests, header: http.Header{"Retry-After": {reset}},
		Detail: fmt.Sprintf("the %s budget of %d requests a minute for %s is spent: try again in %s seconds", b, limit, whose, reset),
	}
}

// clientAddress is the peer or, behind trusted proxies, the last address in X-Forwarded-For that is not one of them.
func (s *Server) clientAddress(r *http.Request) netip.Addr {
	client := parseAddress(r.RemoteAddr)
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		earlier := parseAddress(strings.TrimSpace(hop))
		if !earlier.IsValid() || !slices.ContainsFunc(s.TrustedProxies, func(p netip.Prefix) bool { return p.Contains(client) }) {
			break
		}
		client = earlier
	}
	return client
}

// parseAddress reads an address with or without a port. The result is not valid for anything else.
func parseAddress(text string) netip.Addr {
	address, _ := netip.ParseAddr(text)
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}
