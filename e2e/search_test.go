package e2e

import (
	"net/url"
	"strings"
	"testing"

	"vulnfeed/internal/api"
	. "vulnfeed/internal/apptest"
)

// findsWhatPeopleType searches the real catalogue's products.
func findsWhatPeopleType(t *testing.T, c *Client) {
	t.Helper()
	for typed, want := range map[string]string{
		"log4j": "apache/log4j", "Apache HTTP Server": "apache/http_server", "fortinet fortios": "fortinet/fortios", "postgres": "postgresql/postgresql",
		"win 11 24h2": "microsoft/windows_11_24h2", "linux kernel": "linux/linux_kernel", "linux": "linux/linux_kernel", "chrome": "google/chrome",
		"openssh": "openbsd/openssh", "tomcat": "apache/tomcat", "wordpress": "wordpress/wordpress", "google/chrome": "google/chrome",
		"wordpres": "wordpress/wordpress", "fierfox": "mozilla/firefox", "postgersql": "postgresql/postgresql", "apache tomcet": "apache/tomcat",
		"postgress": "postgresql/postgresql", "win 11": "microsoft/windows_11",
	} {
		found := Get[api.List[api.FoundProduct]](c, "P/products/search/?q="+url.QueryEscape(typed)).Results
		if len(found) == 0 || !strings.HasPrefix(Slugs(found[0].Product)+"_", want+"_") {
			t.Errorf("a search for %q finds %.400s, want %s first", typed, Quote(found), want)
		}
	}
}
