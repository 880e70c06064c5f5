package notify

import (
	"errors"
	"net/netip"
	"testing"
)

func TestGuardDecision(t *testing.T) {
	lan := Guard{netip.MustParsePrefix("10.1.0.0/16"), netip.MustParsePrefix("fd00::/8")}
	for address, want := range map[string][2]bool{ // allowed by default, and with lan
		"8.8.8.8":            {true, true},
		"2606:4700::1111":    {true, true},
		"10.1.2.3":           {false, true},
		"::ffff:10.1.2.3":    {false, true},
		"fd00::1":            {false, true},
		"10.2.0.1":           {},
		"127.0.0.1":          {},
		"::1":                {},
		"::ffff:127.0.0.1":   {},
		"0.0.0.0":            {},
		"::":                 {},
		"172.16.0.1":         {},
		"192.168.1.1":        {},
		"100.64.0.1":         {},
		"169.254.169.254":    {},
		"fe80::1%eth0":       {},
		"64:ff9b::a9fe:a9fe": {},
		"2002:7f00:1::":      {},
		"224.0.0.1":          {},
		"255.255.255.255":    {},
	} {
		for i, guard := range []Guard{nil, lan} {
			if err := guard.Check(netip.MustParseAddr(address)); (err == nil) != want[i] || err != nil && !errors.Is(err, ErrRefusedTarget) {
				t.Errorf("Guard%v.Check(%s) = %v, want allowed: %v", guard, address, err, want[i])
			}
		}
	}
}
