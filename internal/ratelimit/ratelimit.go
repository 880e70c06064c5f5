// Package ratelimit counts requests against budgets, in a bounded amount of memory.
package ratelimit

import (
	"maps"
	"sync"
	"time"
)

// Window is the time that a budget is for. It starts with the first request after the last one ended.
const Window = time.Minute

// Key names a budget: its kind, and whose it is.
type Key struct{ Kind, Owner string }

// Limiter holds the budgets that are in use.
type Limiter struct {
	mu      sync.Mutex
	kinds   map[string]*kind
	maxKeys int
}

type kind struct {
	windows map[string]window
	swept   time.Time
}

type window struct {
	ends time.Time
	used int
}

// New returns a limiter that tracks at most maxKeys owners of each kind. Any further ones share a budget.
func New(maxKeys int) *Limiter { return &Limiter{kinds: map[string]*kind{}, maxKeys: maxKeys} }

// Result is the state of a budget after a request.
type Result struct {
	Allowed   bool
	Remaining int
	// Reset is the time until the budget is whole again.
	Reset time.Duration
}

// Spend counts a request against a budget of limit requests. One that is refused costs nothing.
func (l *Limiter) Spend(key Key, limit int, now time.Time) Result {
	l.mu.Lock()
	defer l.mu.Unlock()
	k := l.kinds[key.Kind]
	if k == nil {
		k = &kind{windows: map[string]window{}}
		l.kinds[key.Kind] = k
	}
	if age := now.Sub(k.swept); age > Window || age > time.Second && len(k.windows) >= l.maxKeys {
		maps.DeleteFunc(k.windows, func(_ string, w window) bool { return !now.Before(w.ends) })
		k.swept = now
	}
	if _, known := k.windows[key.Owner]; !known && len(k.windows) >= l.maxKeys {
		key.Owner = ""
	}
	w := k.windows[key.Owner]
	if !now.Before(w.ends) {
		w = window{ends: now.Add(Window)}
	}
	allowed := w.used < limit
	if allowed {
		w.used++
	}
	k.windows[key.Owner] = w
	return Result{allowed, max(0, limit-w.used), w.ends.Sub(now)}
}
