package app

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"vulnfeed/internal/fault"
	"vulnfeed/internal/feed"
	"vulnfeed/internal/feed/cpedict"
	"vulnfeed/internal/feed/cvelist"
	"vulnfeed/internal/feed/cwe"
	"vulnfeed/internal/feed/epss"
	"vulnfeed/internal/feed/exploits"
	"vulnfeed/internal/feed/kev"
	"vulnfeed/internal/feed/nvd"
)

// Sources lists every source, with its public address. nvdKey may be empty.
func Sources(nvdKey string) []*feed.Source {
	return []*feed.Source{
		nvd.Source(), nvd.API(nvdKey, nvd.RateWindow), cvelist.Source(), kev.Source(), epss.Source(),
		exploits.ExploitDB(), exploits.Metasploit(), exploits.Nuclei(), cwe.Source(), cpedict.Source(),
	}
}

// SourceNamed finds a source for a user, who may have mistyped it.
func SourceNamed(sources []*feed.Source, name string) (*feed.Source, error) {
	var names []string
	for _, s := range sources {
		if strings.EqualFold(s.Name, name) {
			return s, nil
		}
		names = append(names, s.Name)
	}
	return nil, fault.Field("source", "%.20q is not a source: use one of %s", name, strings.Join(names, ", "))
}

// SetSources applies settings of the form NAME=URL, NAME=off or all=off, and one interval for all if it is not 0.
func SetSources(sources []*feed.Source, settings []string, interval time.Duration) error {
	if interval < 0 {
		return fault.Field("sync-interval", "--sync-interval must be above zero: use a value such as 30m")
	}
	// Whoever mirrors NVD, or turns it off, does not want its other two addresses reached either.
	awayFromNVD := slices.ContainsFunc(settings, func(s string) bool { return strings.HasPrefix(strings.ToLower(s), "nvd=") })
	for _, s := range sources {
		if slices.Contains(settings, "all=off") || awayFromNVD && (s.Name == "nvd-api" || s.Name == "cpe") {
			s.URL = ""
		}
		if interval > 0 {
			s.Interval = interval
		}
	}
	for _, setting := range settings {
		if setting == "all=off" {
			continue
		}
		name, address, _ := strings.Cut(setting, "=")
		source, err := SourceNamed(sources, name)
		if err != nil {
			return err
		}
		if u, err := url.Parse(address); address == "off" {
			address = ""
		} else if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
			return fault.Field("source", "--source %s needs an http or https address, or off: write %[1]s=https://… or %[1]s=off", source.Name)
		}
		source.URL = address
	}
	return nil
}
