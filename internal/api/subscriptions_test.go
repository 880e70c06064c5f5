package api_test

import (
	"fmt"
	"net/url"
	"sync"
	"testing"

	"vulnfeed/internal/api"
	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/wire"
)

func search(c *Client, text string) []api.FoundProduct {
	return Get[api.List[api.FoundProduct]](c, "P/products/search/?q="+url.QueryEscape(text)).Results
}

func subscribed(c *Client) []string {
	return wire.Map(All[api.Subscription](c, "P/subscriptions/"), func(s api.Subscription) string { return Slugs(s.Product) })
}

func TestSubscribeAndUnsubscribe(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		s.Load(New("CVE-2030-0001").CPE("apache:tomcat").CPE("apache:struts"), New("CVE-2030-0002").CPE("apache:tomcat"))
		c := s.Project("free")
		tomcat := search(c, "tomcat")[0]
		Call[api.Problem](c, 400, "POST", "P/products/", api.ProductIDs{IDs: []int64{tomcat.ID, 999}})
		SameSet(t, "after a refusal", subscribed(c), nil)
		for _, added := range [][]int64{{tomcat.ID}, nil} {
			SameSet(t, "added", Call[api.Subscribed](c, 201, "POST", "P/products/", api.ProductIDs{IDs: []int64{tomcat.ID, tomcat.ID}}).Added, added)
		}
		SameSet(t, "subscriptions", subscribed(c), []string{"apache/tomcat"})
		found := Get[api.List[api.FoundProduct]](c, "P/products/search/?keyword=apache").Results
		SameSet(t, "found", wire.Map(found, func(p api.FoundProduct) string { return fmt.Sprint(p.Slug, " ", p.IsSubscribed, p.CVECount) }), []string{"tomcat true 2", "struts false 1"})
		if search(s.Project("free"), "tomcat")[0].IsSubscribed {
			t.Error("another project shows as subscribed")
		}
		for _, removed := range [][]int64{{tomcat.ID}, nil} {
			SameSet(t, "removed", Call[api.Unsubscribed](c, 200, "DELETE", "P/products/", api.ProductIDs{IDs: []int64{tomcat.ID}}).Removed, removed)
		}
		SameSet(t, "at the end", subscribed(c), nil)
	})
}

func TestSubscriptionLimitHoldsUnderConcurrentRequests(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		record := New("CVE-2030-0001")
		for i := range 16 {
			record = record.CPE(fmt.Sprint("acme:tool", i))
		}
		s.Load(record)
		c := s.Project("free")
		var requests sync.WaitGroup
		for _, p := range search(c, "acme") {
			requests.Go(func() { c.Do("POST", "P/products/", api.ProductIDs{IDs: []int64{p.ID}}) })
		}
		requests.Wait()
		reply := c.Do("POST", "P/products/", `{"products":[{"vendor":"Initech","name":"TPS Portal"}]}`)
		if n := len(subscribed(c)); n != 10 || reply.Status != 403 || reply.Header.Get("X-Required-Tier") != "starter" || len(search(c, "initech")) != 0 {
			t.Errorf("%d subscriptions, then %+v", n, reply)
		}
	})
}
