package notify

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"code.dny.dev/ssrf"
)

// ErrRefusedTarget is the cause when the guard keeps a connection from being made.
var ErrRefusedTarget = errors.New("refused: the address is loopback, private or otherwise not public, and --allow-targets does not cover it")

// Guard decides which addresses a user may make vulnfeed connect to: public ones, and those it lists.
type Guard []netip.Prefix

var public = ssrf.New()

// Check returns ErrRefusedTarget for an address that may not be reached.
func (g Guard) Check(address netip.Addr) error {
	address = address.Unmap().WithZone("")
	if slices.ContainsFunc(g, func(p netip.Prefix) bool { return p.Contains(address) }) || public.SafeAddr(address) == nil {
		return nil
	}
	return fmt.Errorf("%s is %w", address, ErrRefusedTarget)
}

// Client returns an HTTP client that asks the guard at the moment of
// connecting, after any name is resolved. It follows no redirect and uses no
// proxy, either of which would lead past the guard.
func (g Guard) Client() *http.Client {
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return err
		}
		return g.Check(target.Addr())
	}}
	return &http.Client{
		Timeout:       10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext: dialer.DialContext, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: 64 << 10,
			MaxIdleConns: 200, MaxIdleConnsPerHost: 100, IdleConnTimeout: 4 * time.Second, // below most servers' own limit
		},
	}
}
