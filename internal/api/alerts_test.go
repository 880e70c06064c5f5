package api_test

import (
	"fmt"
	"strings"
	"testing"

	"vulnfeed/internal/api"
	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/wire"
)

func TestListAndMarkAlerts(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		s.Load()
		c, other := s.Project("pro"), s.Project("pro")
		c.Subscribe("apache/tomcat")
		for i, score := range []float64{5, 9.8, 2, 7} {
			s.Load(New(fmt.Sprint("CVE-2030-000", i+1)).CPE("apache:tomcat").Scored(score))
		}
		third := All[wire.Alert](c, "P/alerts/?severity=low")[0]
		mark := fmt.Sprintf("P/alerts/%d/mark-as-read/", third.ID)
		Call[api.Problem](other, 404, "POST", mark, nil)
		for range 2 {
			if a := Call[wire.Alert](c, 200, "POST", mark, nil); !a.IsRead || a.ID != third.ID {
				t.Errorf("marked = %s", Quote(a))
			}
		}
		created := third.CreatedAt.Format("2006-01-02T15:04:05.999999Z")
		for query, want := range map[string]string{
			"":                          "4321",
			"order_by=created_at":       "1234",
			"order_by=-severity":        "2413",
			"order_by=-is_read":         "3421",
			"is_read=False":             "421",
			"is_read=true":              "3",
			"severity=HIGH,critical":    "42",
			"status=new&state=active":   "4321",
			"status=resolved":           "",
			"created_after=" + created:  "43",
			"created_before=" + created: "21",
		} {
			got := wire.Map(All[wire.Alert](c, "P/alerts/?page_size=1&"+query), func(a wire.Alert) string { return a.Vulnerability.ID[12:] })
			if strings.Join(got, "") != want {
				t.Errorf("?%s gives %v, want %s", query, got, want)
			}
		}
		path := fmt.Sprintf("/api/v1/projects/%d/alerts/?is_read=false&page=%%d&page_size=1", c.ProjectID)
		page := Get[api.List[wire.Alert]](c, fmt.Sprintf(path, 2))
		if page.Count != 3 || *page.Previous != s.URL+fmt.Sprintf(path, 1) || *page.Next != s.URL+fmt.Sprintf(path, 3) {
			t.Errorf("page 2: count %d, previous %s, next %s", page.Count, *page.Previous, *page.Next)
		}
		if n := Call[api.Marked](c, 200, "POST", "P/alerts/mark-all-as-read/", nil).Marked; n != 3 {
			t.Errorf("marked %d, want 3", n)
		}
		if Call[wire.Alert](c, 200, "POST", strings.Replace(mark, "read", "unread", 1), nil).IsRead {
			t.Error("the alert is still read")
		}
	})
}
