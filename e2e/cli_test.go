package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/catalog"
	"vulnfeed/internal/store"
	"vulnfeed/internal/store/storetest"
)

func TestCommandsAndExitCodes(t *testing.T) {
	storetest.Each(t, func(t *testing.T, cfg store.Config) {
		i := newInstall(t, cfg)
		for _, tc := range []struct {
			args string
			code int
			want string
		}{
			{"--help", 0, "import"},
			{"frobnicate", 2, "frobnicate"},
			{"import", 2, "<path>"},
			{"import no-such-file.json", 1, "no-such-file.json"},
			{"import " + File(t, "page.json", []byte("<html>")), 1, "HTML page"},
			{"serve --offline --allow-targets nearby", 2, "10.0.0.0/8"},
			{"serve --offline --source nvd", 2, "nvd=off"},
			{"sync --offline", 2, "every source is off"},
			{"sync --offline nvda", 2, "not a source"},
			{"admin user create --email First@Example.org --password-stdin", 0, "first@example.org, on the enterprise tier"},
			{"admin user create --email first@example.org --tier pro", 1, "already an account"},
			{"admin user create --email second@example.org --tier gold", 2, "not a tier"},
			{"admin user create --email second", 2, "not an email address"},
			{"admin user create --email second@example.org --json", 0, `"tier":"free"`},
			{"admin user reset-password --email second@example.org", 0, "The new password"},
			{"admin user set-tier --email third@example.org --tier pro", 1, "no account"},
			{"admin user list", 0, "second@example.org"},
			{"admin project create --owner first@example.org --name 2030 --json", 0, `"id":1,"slug":"project-2030"`},
			{"admin project create --owner second@example.org --name 2030", 0, "project-2030-2"},
			{"admin project create --owner second@example.org --name More", 1, "limit for projects is 1"},
			{"admin project list", 0, "project-2030-2"},
			{"admin token create --project 1 --name a --scope alerts:admin", 2, "not a scope"},
			{"admin token create --project 99 --name a --scope alerts:read", 1, "no project 99"},
			{"admin token create --project 1 --name a --scope alerts:read --mcp --expires 90d", 0, "vf_"},
			{"admin token revoke 1", 0, "is revoked"},
			{"admin token revoke 2", 1, "no such token"},
			{"admin token list --json", 0, `"revoked_at":"2`},
			{"admin user disable --email second@example.org", 0, "is disabled"},
		} {
			r := i.run("a long password\n", strings.Fields(tc.args)...)
			if said := map[bool]string{true: r.stdout, false: r.stderr}[tc.code == 0]; r.code != tc.code || !strings.Contains(said, tc.want) {
				t.Errorf("vulnfeed %s = %+v, want exit %d and %q", tc.args, r, tc.code, tc.want)
			}
		}
	})
}

func TestCommandsWorkBesideTheServer(t *testing.T) {
	storetest.Each(t, func(t *testing.T, cfg store.Config) {
		i := newInstall(t, cfg)
		i.serve()
		c := i.project()
		c.Subscribe("apache/tomcat")
		hook := c.Receive(nil)
		ask[catalog.Counts](i, "import", File(t, "first", Page(time.Time{})))
		ask[catalog.Counts](i, "import", File(t, "second", Page(time.Time{}, New("CVE-2030-0001").CPE("apache:tomcat"))))
		Eventually(t, "the webhook comes", func() bool { return len(hook.Posts()) == 1 })
		ask[created](i, "admin", "token", "revoke", "--prefix", c.Token[:11])
		if reply := c.Do("GET", "P/", nil); reply.Status != 401 {
			t.Errorf("a revoked token gets %+v", reply)
		}
		Must(t, i.server.Process.Signal(os.Interrupt))
		if err := i.server.Wait(); err != nil || strings.Contains(i.log.String(), c.Token) {
			t.Errorf("the server ended with %v", err)
		}
	})
}

func TestInterruptedImportIsCompletedWithoutAlerts(t *testing.T) {
	storetest.Each(t, func(t *testing.T, cfg store.Config) {
		const total = 20_000
		records := make([]fmt.Stringer, total)
		for n := range records {
			records[n] = New(fmt.Sprintf("CVE-2030-%05d", n)).CPE("apache:tomcat")
		}
		path := File(t, "feed.json.gz", Gzip(Page(time.Time{}, records...)))
		i := newInstall(t, cfg)
		i.serve()
		c := i.project()
		c.Subscribe("apache/tomcat")
		for n, signal := range []os.Signal{os.Interrupt, os.Kill} {
			cmd := i.command("import", path)
			Must(t, cmd.Start())
			Eventually(t, "the import is under way", func() bool {
				return c.Do("GET", fmt.Sprintf("/api/vulnerability/CVE-2030-%05d", n*total/4), nil).Status == 200
			})
			_ = cmd.Process.Signal(signal) // on a very fast machine it may be done
			_ = cmd.Wait()
		}
		if counts := ask[catalog.Counts](i, "import", path); counts.Created+counts.Unchanged != total || counts.Unchanged == 0 {
			t.Errorf("counts = %+v", counts)
		}
		c.CVE(fmt.Sprintf("CVE-2030-%05d", total-1))
		c.WantAlerts()
	})
}
