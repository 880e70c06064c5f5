// Package notify delivers alerts through channels, at least once. A channel
// tries once; the jobs here own the retries, their timing and their log.
package notify

import (
	"context"
	"errors"
	"time"

	"vulnfeed/internal/account"
	"vulnfeed/internal/alert"
	"vulnfeed/internal/project"
	"vulnfeed/internal/store"
)

// Channel is a way to reach a project.
type Channel interface {
	Policy() Policy
	// Enabled returns those of the projects that have the channel set up and switched on.
	Enabled(ctx context.Context, q store.Querier, projectIDs []int64) ([]int64, error)
	// Send tries once. It returns an error only if it could not try: ErrOff, or a failure of our own.
	Send(ctx context.Context, m Message) (Result, error)
}

// ErrOff says that the channel was removed or switched off after the message was queued.
var ErrOff = errors.New("the channel is off")

// Policy is how a channel is used.
type Policy struct {
	Name    string
	Feature account.Feature
	Retries int
	Wait    time.Duration // between two attempts
}

// Message is what a channel sends.
type Message struct {
	// ID stays the same over all attempts, so that a receiver can drop repeats.
	ID     string
	Reason alert.Reason
	Alert  alert.Alert
	Access project.Access
}

// Result is how an attempt went.
type Result struct {
	StatusCode int
	Body       string
	// Failure is empty for a success. It must hold no secret.
	Failure string
	// Final is set for a failure that no retry can mend.
	Final bool
}
