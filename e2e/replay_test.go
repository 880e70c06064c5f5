package e2e

import (
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"vulnfeed/internal/api"
	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/feed"
	"vulnfeed/internal/link"
	"vulnfeed/internal/store"
	"vulnfeed/internal/store/storetest"
	"vulnfeed/internal/testenv"
	"vulnfeed/internal/wire"
)

var watched = []string{"linux/linux_kernel", "google/chrome", "microsoft/windows_11_24h2"}

func shared(t *testing.T, folder, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, "data/"+folder), pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no %s in %s: %v", pattern, folder, err)
	}
	return paths
}

// TestReplay loads the real catalogue, subscribes, and plays the next four days of NVD: first calmly by import,
// then through sync on both databases, with and without kills. All must give the same alerts.
func TestReplay(t *testing.T) {
	t.Parallel()
	replay := shared(t, "replay", "*.json.gz")
	calm := replayByImport(t, replay)
	t.Run("sync", func(t *testing.T) {
		t.Parallel()
		SameSet(t, "alerts", replayBySync(t, storetest.SQLite(t), replay, false), calm)
	})
	t.Run("killed", func(t *testing.T) {
		storetest.Each(t, func(t *testing.T, cfg store.Config) { SameSet(t, "alerts", replayBySync(t, cfg, replay, true), calm) })
	})
}

func replayByImport(t *testing.T, replay []string) []string {
	i, nvd := newInstall(t, storetest.SQLite(t)), testenv.Shared(t, "data/nvd")
	if got := ask[catalog.Counts](i, "import", nvd); got.Records != 106_856 || got.Created != 104_259 || got.Skipped != 0 {
		t.Errorf("first import: %+v", got)
	}
	if got := ask[catalog.Counts](i, "import", nvd); got.Unchanged != 106_856 {
		t.Errorf("second import: %+v", got)
	}
	i.serve()
	c := i.project()
	findsWhatPeopleType(t, c)
	c.Subscribe(watched...)
	hook := c.Receive(nil)
	created := 0
	for _, path := range replay {
		created += ask[catalog.Counts](i, "import", path).Created
	}
	alerts := c.Alerts()
	gained := gainedCPEs(t, shared(t, "nvd", "*.json.gz"), replay)
	t.Logf("%d new CVEs and %d alerts; %d CVEs gained a watched CPE", created, len(alerts), len(gained))
	if created != 730 || len(gained) == 0 {
		t.Errorf("%d new CVEs, %d with a watched CPE", created, len(gained))
	}
	// Each CVE that gains a watched CPE alerts. Any other alert comes from the text of a record that NVD has not analysed.
	var byText []string
	for _, a := range All[wire.Alert](c, "P/alerts/?page_size=100") {
		if a.Evidence.LinkedBy == link.ByText && !slices.Contains(gained, Describe(a)) {
			byText = append(byText, Describe(a))
			if !strings.Contains(a.Vulnerability.Description, a.Evidence.Found[0]) {
				t.Errorf("%s: the text does not say %q", Describe(a), a.Evidence.Found)
			}
		}
	}
	SameSet(t, "alerts", alerts, slices.Concat(gained, byText))
	for _, path := range slices.Concat(replay, []string{replay[3], replay[2], replay[1], replay[0]}) {
		if got := ask[catalog.Counts](i, "import", path); got.Unchanged != got.Records {
			t.Errorf("%s again: %+v", path, got)
		}
	}
	c.WantAlerts(alerts...)
	if repeats := awaitDeliveries(t, c, hook); repeats > 0 {
		t.Errorf("%d alerts came twice", repeats)
	}
	laterSources(t, i, c, hook)
	i.kill()
	return alerts
}

// awaitDeliveries waits until every alert has reached the receiver and is logged
// as delivered. It checks that each came under one id, and returns the number of repeats.
func awaitDeliveries(t *testing.T, c *Client, hook *Receiver) (repeats int) {
	t.Helper()
	alerts := wire.Map(All[wire.Alert](c, "P/alerts/?page_size=100"), func(a wire.Alert) int64 { return a.ID })
	Eventually(t, "every alert is delivered", func() bool {
		return Get[api.List[api.Attempt]](c, "P/webhooks/deliveries/").Count >= len(alerts)
	})
	ids, posts := map[int64]string{}, hook.Posts()
	for _, p := range posts {
		if first, seen := ids[p.ID]; seen && first != p.Header.Get("Webhook-Id") {
			t.Errorf("alert %d came as %s and as %s", p.ID, first, p.Header.Get("Webhook-Id"))
		}
		ids[p.ID] = p.Header.Get("Webhook-Id")
	}
	SameSet(t, "delivered alerts", slices.Collect(maps.Keys(ids)), alerts)
	return len(posts) - len(ids)
}

func replayBySync(t *testing.T, cfg store.Config, replay []string, kills bool) []string {
	host := NewHost(t)
	serveFile := func(name, path string) {
		host.Handle("/"+name, func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, path) })
	}
	for _, path := range shared(t, "nvd", "*") {
		serveFile(filepath.Base(path), path)
	}
	i, db := newInstall(t, cfg), storetest.Open(t, cfg)
	i.serve()
	c := i.project()
	c.Subscribe(watched...)
	// The receiver reports each post before it answers, so that a kill can fall between the two.
	posted := make(chan struct{}, 1)
	hook := c.Receive(func(http.ResponseWriter, Post, int) {
		select {
		case posted <- struct{}{}:
		default:
		}
		time.Sleep(30 * time.Millisecond)
	})
	i.kill()
	flags := []string{"--source", "nvd=" + host.URL, "--sync-interval", "200ms"}
	i.start(flags...)

	random, killed, lastKill := rand.New(rand.NewPCG(1, 2)), 0, time.Now()
	follow := func(metaPath string, times int, longest time.Duration) {
		for range map[bool]int{true: times}[kills] {
			select {
			case <-time.After(time.Duration(random.Int64N(int64(longest)))):
			case <-posted:
			}
			i.kill()
			i.start(flags...)
			killed, lastKill = killed+1, time.Now()
		}
		file, err := os.Open(metaPath)
		Must(t, err)
		defer file.Close()
		meta, err := feed.ParseMeta(file)
		Must(t, err)
		Eventually(t, metaPath+" is loaded", func() bool {
			var cursor string
			err := db.One(t.Context(), "SELECT cursor FROM sources WHERE name = 'nvd' AND baseline = 'done'").Scan(&cursor)
			return err == nil && strings.Contains(cursor, meta.SHA256)
		})
	}
	follow(shared(t, "nvd", "*modified.meta")[0], 5, 5*time.Second)
	c.WantAlerts()
	for _, path := range replay {
		metaPath := strings.TrimSuffix(path, ".json.gz") + ".meta"
		serveFile("nvdcve-2.0-modified.json.gz", path)
		serveFile("nvdcve-2.0-modified.meta", metaPath)
		follow(metaPath, 4, 2*time.Second)
	}
	Eventually(t, "the server answers", func() bool { return c.Do("GET", "/readyz", nil).Status == 200 })
	repeats := awaitDeliveries(t, c, hook)
	t.Logf("%d kills, %d repeated deliveries; all delivered %s after the last kill", killed, repeats, time.Since(lastKill).Round(time.Second))
	if !kills && repeats > 0 {
		t.Errorf("%d alerts came twice", repeats)
	}
	return c.Alerts()
}
