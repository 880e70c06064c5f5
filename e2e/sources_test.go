package e2e

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	"vulnfeed/internal/alert"
	"vulnfeed/internal/api"
	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/wire"
)

// laterSources goes on from the replay, with the products that the real files touch most.
func laterSources(t *testing.T, i *install, c *Client, hook *Receiver) {
	c.Subscribe("apple/mac_os_x", "apple/iphone_os", "adobe/flash_player", "mozilla/firefox", "oracle/mysql", "redhat/enterprise_linux",
		"microsoft/windows_7", "microsoft/internet_explorer", "cisco/ios", "google/android", "php/php", "debian/debian_linux")
	alerts := func(since time.Time) []wire.Alert {
		return All[wire.Alert](c, "P/alerts/?page_size=100&created_after="+since.UTC().Format(time.RFC3339Nano))
	}
	kev := shared(t, "kev", "*.json")
	start := time.Now()
	ask[catalog.Counts](i, "import", kev[0], shared(t, "cve5", "*")[0], shared(t, "cve5", "*")[1])
	if raised := alerts(start); len(raised) > 0 {
		t.Errorf("the first loads of KEV and the CVE List raised %v", wire.Map(raised, Describe))
	}

	// An old record may alert only for a change that matters, which its history must show.
	for _, path := range shared(t, "replay-2026-summer", "*.json.gz") {
		ask[catalog.Counts](i, "import", path)
	}
	old, summer := 0, alerts(start)
	for _, a := range summer {
		if a.Reason == alert.NewVulnerability || a.Vulnerability.Published.Year() == 2026 {
			continue
		}
		old++
		changes := All[api.Change](c, "/api/vulnerability/"+a.Vulnerability.ID+"/change-history/")
		if !slices.ContainsFunc(changes, func(ch api.Change) bool {
			return ch.CreatedAt.After(start) && ch.Source == "nvd" &&
				(ch.Type == "severity" || ch.Type == "kev" || ch.Type == "versions" || ch.Type == "products" && a.Evidence.Author == "nvd")
		}) {
			t.Errorf("%s alerted for nothing that matters: %.600s", Describe(a), Quote(changes))
		}
	}
	t.Logf("the summer's feeds raised %d alerts, %d of them on old records", len(summer), old)

	turned := turnedKnown(t, kev[0], kev[1])
	var ids []int64
	var want []string
	for _, id := range turned {
		if reply := c.Do("GET", "/api/vulnerability/"+id, nil); reply.Status == 200 {
			p := c.CVE(id).AffectedProducts[0]
			ids, want = append(ids, p.ID), append(want, id+" "+Slugs(p.Product))
		}
	}
	Call[api.Subscribed](c, 201, "POST", "P/products/", api.ProductIDs{IDs: ids})
	for range 2 {
		ask[catalog.Counts](i, "import", kev[1])
	}
	var marked, told []string
	for _, a := range alerts(time.Time{}.Add(time.Hour)) {
		if a.RansomwareNotifiedAt != nil {
			if marked = append(marked, Describe(a)); !slices.Contains(turned, a.Vulnerability.ID) {
				t.Errorf("%s did not turn to Known", Describe(a))
			}
		}
	}
	Eventually(t, "the ransomware notices have come", func() bool {
		told = wire.Map(slices.DeleteFunc(hook.Posts(), func(p Post) bool { return !p.RansomwareStatusChanged }), func(p Post) string { return Describe(p.Alert) })
		return len(told) >= len(marked)
	})
	SameSet(t, "ransomware notices", told, marked)
	SameSet(t, "alerts that were not told", slices.DeleteFunc(want, func(w string) bool { return slices.Contains(told, w) }), nil)
	if t.Logf("%d flags turned to Known, and gave %d notices", len(turned), len(told)); len(turned) != 40 {
		t.Errorf("want 21 entries that turn to Known, and 19 that arrive so")
	}
}

func turnedKnown(t *testing.T, before, after string) (ids []string) {
	t.Helper()
	was := map[string]string{}
	for _, path := range []string{before, after} {
		text, err := os.ReadFile(path)
		Must(t, err)
		var list struct {
			Vulnerabilities []struct{ CveID, KnownRansomwareCampaignUse string }
		}
		Must(t, json.Unmarshal(text, &list))
		for _, e := range list.Vulnerabilities {
			if path == after && e.KnownRansomwareCampaignUse == "Known" && was[e.CveID] != "Known" {
				ids = append(ids, e.CveID)
			}
			was[e.CveID] = e.KnownRansomwareCampaignUse
		}
	}
	return ids
}
