package link

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/package-url/packageurl-go"

	"vulnfeed/internal/vuln"
)

// place is where a product's code lives: a repository, or a package in a registry.
type place struct{ host, owner, name string }

func (p place) String() string { return path.Join(p.host, p.owner, p.name) }

// packageName is the owner, which may be empty, and the name of a claim's package or repository.
func packageName(c vuln.Claim) (owner, name string) {
	if places := claimPlaces(c); len(places) > 0 {
		return places[0].owner, places[0].name
	}
	return "", c.Package
}

func claimPlaces(c vuln.Claim) []place {
	var places []place
	if c.PURL != "" {
		if purl, err := packageurl.FromString(c.PURL); err == nil {
			host := map[string]string{"github": "github.com", "gitlab": "gitlab.com"}[purl.Type]
			places = append(places, newPlace(cmp.Or(host, purl.Type), purl.Namespace, purl.Name))
		}
	}
	if registry, err := url.Parse(c.Collection); err == nil && registries[strings.TrimPrefix(registry.Host, "www.")] != "" && c.Package != "" {
		owner, name := path.Split(strings.ReplaceAll(c.Package, ":", "/"))
		places = append(places, newPlace(registries[strings.TrimPrefix(registry.Host, "www.")], owner, name))
	}
	if p, ok := repository(c.Repo); ok {
		places = append(places, p)
	}
	return slices.Compact(places)
}

// registries gives the package URL type of each registry in which one package is one product.
var registries = map[string]string{
	"wordpress.org": "wordpress", "github.com": "github.com", "npmjs.com": "npm", "registry.npmjs.org": "npm", "pypi.org": "pypi",
	"pypi.python.org": "pypi", "repo.maven.apache.org": "maven", "crates.io": "cargo", "rubygems.org": "gem", "packagist.org": "composer",
	"pkg.go.dev": "golang", "cpan.org": "cpan", "repo.hex.pm": "hex", "nuget.org": "nuget",
}

func newPlace(host, owner, name string) place {
	clean := func(s string) string { return vuln.Clip(cleanSlug(strings.ToLower(strings.Trim(s, "@/"))), 100) }
	return place{clean(host), clean(path.Base("/" + owner)), clean(strings.TrimSuffix(name, ".git"))}
}

// repository reads the address of a repository or of something in one.
func repository(address string) (place, bool) {
	_, rest, _ := strings.Cut(address, "://")
	rest, _, _ = strings.Cut(strings.TrimPrefix(rest, "www."), "#")
	rest, _, _ = strings.Cut(rest, "?")
	parts := strings.SplitN(rest, "/", 5)
	if len(parts) < 3 || parts[2] == "" {
		return place{}, false
	}
	switch host := parts[0]; {
	case host == "github.com" && parts[1] != "advisories", host == "gitlab.com", host == "gitee.com", host == "bitbucket.org", host == "codeberg.org":
		return newPlace(host, parts[1], parts[2]), true
	case host == "wordpress.org" && parts[1] == "plugins", host == "plugins.trac.wordpress.org" && parts[1] == "browser":
		return newPlace("wordpress", "", parts[2]), true
	case host == "plugins.trac.wordpress.org" && parts[1] == "changeset" && len(parts) > 3 && parts[3] != "":
		return newPlace("wordpress", "", parts[3]), true
	case host == "patchstack.com" && parts[1] == "database" && parts[2] == "vulnerability" && len(parts) > 3:
		return newPlace("wordpress", "", parts[3]), true
	}
	return place{}, false
}

// referencePlaces lists the first few repositories that a record refers to.
func referencePlaces(r *vuln.Record) []place {
	var places []place
	for _, ref := range r.References {
		if p, ok := repository(ref.URL); ok && len(places) < 3 && !slices.Contains(places, p) {
			places = append(places, p)
		}
	}
	return places
}

func aboutWordPress(r *vuln.Record) bool {
	return strings.Contains(r.Title, "WordPress") || strings.Contains(r.Description, "WordPress")
}

// wordPressTitle is the place of a plugin or a theme by its title. Their directory is one
// name space, in which the author goes by a login in one record and a company in the next.
func wordPressTitle(key Key) place {
	title := before(bracketed.ReplaceAllString(key.Product, ""), subtitle)
	return place{"wordpress-title", "", join(core("", Words(title)))}
}
