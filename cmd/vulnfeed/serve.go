package main

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"runtime/debug"

	"vulnfeed/internal/app"
	"vulnfeed/internal/fault"
)

type serveCmd struct {
	sourceFlags    `embed:""`
	Listen         string   `default:"127.0.0.1:8080" placeholder:"ADDR" help:"Address to listen on (default: ${default})."`
	BaseURL        string   `name:"base-url" placeholder:"URL" help:"Address used in every link (default: from --listen)."`
	KeyFile        string   `placeholder:"FILE" help:"Key for stored secrets (default: in --data)."`
	AllowTargets   []string `placeholder:"CIDR" help:"A private range that webhooks may reach. Repeatable."`
	TrustedProxies []string `placeholder:"CIDR" help:"Proxies whose X-Forwarded-For counts. Repeatable."`
	RateLimits     string   `enum:"on,off" default:"on" help:"off is for a private installation, and for benchmarks."`
	PublicCatalog  bool     `help:"Let advanced search and the RSS feeds answer with no token."`
}

func parseRanges(flag string, texts []string) ([]netip.Prefix, error) {
	var ranges []netip.Prefix
	for _, text := range texts {
		prefix, err := netip.ParsePrefix(text)
		if address, addressErr := netip.ParseAddr(text); addressErr == nil {
			prefix, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, fault.Field(flag, "--%s: %q is not an address range: use a value such as 10.0.0.0/8", flag, text)
		}
		ranges = append(ranges, prefix)
	}
	return ranges, nil
}

func (c *serveCmd) Run(e *env) (err error) {
	cfg := app.ServeConfig{BaseURL: c.BaseURL, KeyFile: cmp.Or(c.KeyFile, filepath.Join(e.config.Dir, "key"))}
	if cfg.AllowTargets, err = parseRanges("allow-targets", c.AllowTargets); err != nil {
		return err
	}
	cfg.API.NoRateLimits, cfg.API.PublicCatalog = c.RateLimits == "off", c.PublicCatalog
	if cfg.API.TrustedProxies, err = parseRanges("trusted-proxies", c.TrustedProxies); err != nil {
		return err
	}
	if u, err := url.Parse(c.BaseURL); c.BaseURL != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "") {
		return fault.Field("base-url", "--base-url must be an address such as https://vulnfeed.example.com")
	}
	if _, _, err := net.SplitHostPort(c.Listen); err != nil {
		return fault.Field("listen", "--listen: %q is not an address: use a value such as 127.0.0.1:8080", c.Listen)
	}
	a, err := c.open(e)
	if err != nil {
		return err
	}
	if cfg.Listener, err = new(net.ListenConfig).Listen(e.ctx, "tcp", c.Listen); err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
	}
	if os.Getenv("GOGC") == "" {
		// The heap is mostly the index, which has few pointers: collecting sooner is cheap, and saves a third of the memory.
		debug.SetGCPercent(35)
	}
	return a.Serve(e.ctx, cfg)
}
