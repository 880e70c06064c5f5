package account

import (
	"strings"
	"testing"
)

func TestReadTiers(t *testing.T) {
	tiers, err := ReadTiers(strings.NewReader("\xef\xbb\xbf{\r\n\"Free\": {\"Subscriptions\": 50, \"projects\": null}}"))
	if err != nil || tiers[0].Subscriptions != 50 || tiers[0].Projects != NoLimit || tiers[0].Requests != 30 || tiers[1].Subscriptions != 20 {
		t.Errorf("ReadTiers = %+v, %v", tiers, err)
	}
	for text, want := range map[string]string{
		`free: 5`: "must be JSON", `{"gold": {}}`: "not a tier", `{"pro": {"seats": 1}}`: "member_slots", `{"pro": {"projects": -1}}`: "whole number",
		`{"pro": {"projects": "5"}}`: "whole number", strings.Repeat(" ", 1<<20): "64 KB",
	} {
		if _, err := ReadTiers(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: %v, want %q", text, err, want)
		}
	}
}
