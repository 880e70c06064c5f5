package api_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"vulnfeed/internal/api"
	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/wire"
)

func TestEachChangeIsLoggedOnceAndNoReadIs(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		s.Load()
		c := s.Project("pro")
		product := c.Subscribe("apache/tomcat")[0]
		s.Load(New("CVE-2030-0001").CPE("apache:tomcat"))
		for _, request := range []string{
			`PATCH P/ {"name":"Live"}`, `POST P/alerts/1/mark-as-read/ `, fmt.Sprintf(`PATCH P/products/%d/ {"versions":["9.0"]}`, product),
			`PUT P/webhooks/ {"url":"https://example.org/secret-path"}`, `PUT P/webhooks/ {"url":"https://example.org/secret-path","enabled":false}`, `DELETE P/webhooks/ `,
			`POST P/members/ {"email":"Colleague@example.org"}`, `PATCH P/members/1/ {"role":"admin"}`, `DELETE P/members/1/ `,
			fmt.Sprintf(`DELETE P/products/ {"product_ids":[%d]}`, product), `GET P/alerts/ `, `POST /api/cveql/search/ {"query":"id=x"}`,
		} {
			fields := strings.SplitN(request, " ", 3)
			if r := c.Do(fields[0], fields[1], fields[2]); r.Status/100 != 2 {
				t.Fatalf("%s = %+v", request, r)
			}
			c.Do(fields[0], fields[1], fields[2])
		}
		_, err := s.Accounts.SetTier(t.Context(), c.Owner, "enterprise")
		Must(t, err)
		log := All[api.Activity](c, "P/activity-log/?actor_type=api_token&page_size=4")
		got := wire.Map(log, func(a api.Activity) string { return fmt.Sprint(a.Action, " ", a.Target, ": ", a.Old, " → ", a.New) })
		slices.Reverse(got)
		want := []string{
			"subscription.created apache/tomcat:  → subscribed", "project.updated production: Production → Live", "alert.read alert 1 (CVE-2030-0001): unread → read",
			"subscription.updated apache/tomcat:  → 9.0", "webhook.created webhook:  → https://example.org/… (generic, enabled)",
			"webhook.updated webhook: https://example.org/… (generic, enabled) → https://example.org/… (generic, disabled)",
			"webhook.deleted webhook: https://example.org/… (generic, disabled) → ", "member.created colleague@example.org:  → member",
			"member.updated colleague@example.org: member → admin", "member.deleted colleague@example.org: admin → ", "subscription.deleted apache/tomcat: subscribed → ",
		}
		if !slices.Equal(got, want) {
			t.Errorf("the log is\n%s", strings.Join(got, "\n"))
		}
		if a := log[0]; a.TokenName != "everything" || a.TokenPrefix != c.Token[:11] || a.IPAddress != "127.0.0.1" || a.CreatedAt.IsZero() {
			t.Errorf("entry = %+v", a)
		}
		for query, want := range map[string]int{"actor_type=system": 2, "action=alert.read": 1, "actor_email=x@example.org": 0, "created_after=-1d": 13, "created_before=-1d": 0} {
			if got := Get[api.List[api.Activity]](c, "P/activity-log/?"+query).Count; got != want {
				t.Errorf("?%s counts %d, want %d", query, got, want)
			}
		}
	})
}

func TestMemberSlotsHoldUnderConcurrentRequestsAndADowngradeDeletesNothing(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		c := s.Project("starter")
		var requests sync.WaitGroup
		for i := range 8 {
			requests.Go(func() { c.Do("POST", "P/members/", api.NewMember{Email: fmt.Sprintf("person%d@example.org", i)}) })
		}
		requests.Wait()
		_, err := s.Accounts.SetTier(t.Context(), c.Owner, "free")
		Must(t, err)
		members := All[api.Member](c, "P/members/")
		refusal := c.Do("POST", "P/members/", api.NewMember{Email: "late@example.org"})
		if len(members) != 3 || members[0].Role != "owner" || !members[1].Invited || refusal.Status != 403 || refusal.Header.Get("X-Required-Tier") != "pro" {
			t.Errorf("members = %+v, then %+v", members, refusal)
		}
	})
}
