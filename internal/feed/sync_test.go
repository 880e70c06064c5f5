package feed

import (
	"errors"
	"testing"
	"time"
)

func TestBackoff(t *testing.T) {
	plain, throttled := errors.New("down"), &StatusError{Code: 429, RetryAfter: time.Hour}
	for _, tc := range []struct {
		interval time.Duration
		failures int
		cause    error
		want     time.Duration
	}{
		{24 * time.Hour, 1, plain, time.Minute},
		{2 * time.Minute, 3, plain, 4 * time.Minute},
		{2 * time.Minute, 500, plain, 32 * time.Minute},
		{time.Second, 2, plain, 2 * time.Second},
		{time.Second, 1, throttled, time.Hour},
	} {
		if got := backoff(tc.interval, tc.failures, tc.cause); got != tc.want {
			t.Errorf("backoff(%v, %d, %v) = %v, want %v", tc.interval, tc.failures, tc.cause, got, tc.want)
		}
	}
}
