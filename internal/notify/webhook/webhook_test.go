package webhook_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"vulnfeed/internal/alert"
	"vulnfeed/internal/api"
	"vulnfeed/internal/app"
	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/notify/webhook"
)

func raise(s *Server, answer func(http.ResponseWriter, Post, int)) (*Client, *Receiver) {
	s.Load()
	c := s.Project("pro")
	c.Subscribe("apache/tomcat")
	hook := c.Receive(answer)
	s.Load(New("CVE-2030-0001").CPE("apache:tomcat").Scored(9.8))
	return c, hook
}

func attempts(c *Client) []api.Attempt { return All[api.Attempt](c, "P/webhooks/deliveries/") }

func TestPostCarriesTheAlertAndItsSecret(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c, hook := raise(s, func(w http.ResponseWriter, p Post, _ int) {
			fmt.Fprint(w, "you sent ", p.Header.Get("X-Webhook-Secret"), " to ?sig=a-secret-signature\x00", strings.Repeat("x", 1<<20))
		})
		s.Settled()
		posts, log := hook.Posts(), attempts(c)
		if len(posts) != 1 || len(log) != 1 {
			t.Fatalf("%d posts and %d attempts, want one", len(posts), len(log))
		}
		p := posts[0]
		if Describe(p.Alert) != "CVE-2030-0001 apache/tomcat" || p.Reason != alert.NewVulnerability || p.ProjectID != c.ProjectID ||
			p.ProjectSlug != "production" || p.Vulnerability.Severity != "critical" || p.RansomwareStatusChanged {
			t.Errorf("body = %s", p.Body)
		}
		verifier, err := standard.NewWebhook(hook.Secret)
		Must(t, err)
		if err := verifier.Verify(p.Body, p.Header); err != nil || p.Header.Get("X-Webhook-Secret") != hook.Secret {
			t.Errorf("headers = %v: %v", p.Header, err)
		}
		if a := log[0]; !a.Success || *a.StatusCode != 200 || a.WebhookID != p.Header.Get("Webhook-Id") || len(a.ResponseBody) > 4200 ||
			!strings.HasPrefix(a.ResponseBody, "you sent whsec_[redacted] to ?[redacted]") {
			t.Errorf("attempt = %.300s", Quote(a))
		}
		var address, secret []byte
		Must(t, s.DB.One(t.Context(), "SELECT url, secret FROM webhooks").Scan(&address, &secret))
		if bytes.Contains(address, []byte("signature")) || bytes.Contains(secret, []byte("whsec")) {
			t.Error("a secret is stored in the clear")
		}
	})
}

func TestRetries(t *testing.T) {
	for name, tc := range map[string]struct {
		statuses []int
		state    string
	}{
		"recovers":             {[]int{500, 404, 204}, "delivered"},
		"five retries at most": {[]int{503, 503, 503, 503, 503, 503}, "failed"},
		"410 means stop":       {[]int{410}, "failed"},
		"redirects fail":       {[]int{307, 200}, "delivered"},
	} {
		t.Run(name, func(t *testing.T) {
			Each(t, func(t *testing.T, s *Server) {
				c, hook := raise(s, func(w http.ResponseWriter, _ Post, n int) {
					w.Header().Set("Location", "/elsewhere")
					w.WriteHeader(tc.statuses[min(n, len(tc.statuses))-1])
				})
				s.Settled()
				posts, log := hook.Posts(), attempts(c)
				if len(posts) != len(tc.statuses) || len(log) != len(posts) {
					t.Fatalf("%d posts and %d attempts, want %d", len(posts), len(log), len(tc.statuses))
				}
				for i, p := range posts {
					a := log[len(log)-1-i]
					if p.Header.Get("Webhook-Id") != log[0].WebhookID || a.Attempt != i+1 || *a.StatusCode != tc.statuses[i] || a.DeliveryState != tc.state {
						t.Errorf("attempt %d = %s", i+1, Quote(a))
					}
				}
			})
		})
	}
}

func TestRetryIsAMinuteLater(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c, _ := raise(s, func(w http.ResponseWriter, _ Post, _ int) { w.WriteHeader(http.StatusInternalServerError) })
		var due string
		Eventually(t, "the retry is scheduled", func() bool {
			return s.DB.One(t.Context(), "SELECT scheduled_at FROM river_job WHERE state = 'scheduled'").Scan(&due) == nil
		})
		at, err := time.Parse(time.RFC3339, due)
		Must(t, err)
		// The wait starts once the attempt is logged, which lies between the attempt and now.
		if tried := attempts(c)[0].CreatedAt; at.Before(tried.Add(time.Minute-time.Millisecond)) || at.After(time.Now().Add(time.Minute+time.Millisecond)) {
			t.Errorf("tried at %v, and due again at %v", tried, at)
		}
	}, func(a *app.App, _ *app.ServeConfig) { a.Webhooks.Wait = webhook.DefaultWait })
}

func TestLoopbackIsRefusedUnlessAllowed(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c, hook := raise(s, nil)
		s.Settled()
		log := attempts(c)
		if len(hook.Posts()) != 0 || len(log) != 1 || log[0].StatusCode != nil || !strings.Contains(log[0].Error, "--allow-targets") {
			t.Fatalf("%d posts; log = %s", len(hook.Posts()), Quote(log))
		}
		if text := log[0].Error + s.Output.String(); strings.Contains(text, "signature") {
			t.Errorf("the address's secret shows in %q", text)
		}
	}, func(_ *app.App, cfg *app.ServeConfig) { cfg.AllowTargets = nil })
}

func TestNothingIsSentWhileTheChannelIsOffOrOutsideTheTier(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		s.Load()
		off, downgraded := s.Project("pro"), s.Project("pro")
		hooks := []*Receiver{off.Receive(nil), downgraded.Receive(nil)}
		off.Subscribe("apache/tomcat")
		downgraded.Subscribe("apache/tomcat")
		if again := Call[api.Webhook](off, 200, "PUT", "P/webhooks/", api.WebhookSettings{URL: hooks[0].URL, Enabled: new(false)}); again.SigningSecret != "" {
			t.Error("the secret was shown twice")
		}
		_, err := s.Accounts.SetTier(t.Context(), downgraded.Owner, "free")
		Must(t, err)
		s.Load(New("CVE-2030-0001").CPE("apache:tomcat"))
		s.Settled()
		if downgraded.WantAlerts("CVE-2030-0001 apache/tomcat"); len(hooks[0].Posts())+len(hooks[1].Posts()) > 0 {
			t.Error("something was sent")
		}
	})
}
