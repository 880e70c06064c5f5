package alert_test

import (
	"fmt"
	"testing"

	. "vulnfeed/internal/apptest"
	"vulnfeed/internal/wire"
)

func TestRansomwareIsToldOncePerAlert(t *testing.T) {
	Each(t, func(t *testing.T, s *Server) {
		kev := func(day float64, known bool) {
			s.Import(KEV(Day(day), Exploited{ID: id, Vendor: "Apache", Product: "Tomcat", Ransomware: known}))
		}
		s.Load()
		early, late, gone := s.Project("pro"), s.Project("pro"), s.Project("pro")
		hooks := map[string]*Receiver{"early": early.Receive(nil), "late": late.Receive(nil), "gone": gone.Receive(nil)}
		early.Subscribe("apache/tomcat")
		ids := gone.Subscribe("apache/tomcat")
		s.Load(New(id).CPE("apache:tomcat"))
		kev(-5, false)
		late.Subscribe("apache/tomcat")
		gone.Do("DELETE", "P/products/", map[string][]int64{"product_ids": ids})
		s.Settled()
		for i, known := range []bool{true, true, false, true} {
			kev(float64(i-4), known)
		}
		s.Settled()
		for name, want := range map[string][]string{
			"early": {"new_vulnerability false", "ransomware_status_changed true"},
			"late":  {"ransomware_status_changed true"},
			"gone":  {"new_vulnerability false"},
		} {
			SameSet(t, name, wire.Map(hooks[name].Posts(), func(p Post) string { return fmt.Sprint(p.Reason, " ", p.RansomwareStatusChanged) }), want)
		}
		if a := All[wire.Alert](late, "P/alerts/"); len(a) != 1 || a[0].RansomwareNotifiedAt == nil || !a[0].Vulnerability.Ransomware {
			t.Errorf("alerts = %s", Quote(a))
		}
	})
}
