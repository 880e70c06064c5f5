package ratelimit

import (
	"strconv"
	"testing"
	"time"
)

func TestBudgetIsWholeAgainAfterItsWindow(t *testing.T) {
	l, key, start := New(10), Key{"project", "1"}, time.Unix(1000, 0)
	for _, tc := range []struct {
		second int
		want   Result
	}{
		{0, Result{true, 1, 60 * time.Second}},
		{20, Result{true, 0, 40 * time.Second}},
		{59, Result{false, 0, time.Second}},
		{60, Result{true, 1, 60 * time.Second}},
	} {
		if got := l.Spend(key, 2, start.Add(time.Duration(tc.second)*time.Second)); got != tc.want {
			t.Errorf("at %d s: %+v, want %+v", tc.second, got, tc.want)
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	l, now, allowed := New(100), time.Unix(1000, 0), 0
	for i := range 10_000 {
		if l.Spend(Key{"address", strconv.Itoa(i)}, 5, now).Allowed {
			allowed++
		}
	}
	if n := len(l.kinds["address"].windows); n > 101 || allowed != 105 || !l.Spend(Key{"project", "1"}, 1, now).Allowed {
		t.Errorf("%d windows, and %d requests allowed", n, allowed)
	}
	if l.Spend(Key{"address", "new"}, 5, now.Add(Window)); len(l.kinds["address"].windows) != 1 {
		t.Error("ended windows are kept")
	}
}
