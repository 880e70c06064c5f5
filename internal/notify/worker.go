package notify

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/riverqueue/river"

	"vulnfeed/internal/alert"
	"vulnfeed/internal/project"
	"vulnfeed/internal/store"
)

type deliverJob struct {
	DeliveryID string `json:"delivery_id"`
}

func (deliverJob) Kind() string { return "deliver" }

type delivery struct {
	id                 string
	projectID, alertID int64
	channel, state     string
	reason             alert.Reason
	attempts           int
}

// perReceiver is how many attempts go to one project's channel at a time.
const perReceiver = 4

type receiver struct {
	projectID int64
	channel   string
}

type worker struct {
	river.WorkerDefaults[deliverJob]
	queue    *Queue
	projects *project.Service
	alerts   *alert.Service
	log      *slog.Logger
	slots    sync.Map // receiver → chan struct{}
}

// NextRetry applies to a job whose process died, or whose database failed: it is tried again soon.
func (w *worker) NextRetry(job *river.Job[deliverJob]) time.Time {
	return time.Now().Add(min(time.Duration(job.Attempt)*time.Second, time.Minute))
}

func (w *worker) Work(ctx context.Context, job *river.Job[deliverJob]) error {
	d := delivery{id: job.Args.DeliveryID}
	err := w.queue.db.One(ctx, "SELECT project_id, alert_id, channel, state, reason, attempts FROM deliveries WHERE id = $1", d.id).
		Scan(&d.projectID, &d.alertID, &d.channel, &d.state, &d.reason, &d.attempts)
	if errors.Is(err, store.ErrNoRows) || err == nil && d.state != pending {
		return nil
	} else if err != nil {
		return fmt.Errorf("read delivery %s: %w", d.id, err)
	}
	i := slices.IndexFunc(w.queue.channels, func(c Channel) bool { return c.Policy().Name == d.channel })
	if i < 0 {
		return fmt.Errorf("delivery %s is for the unknown channel %q", d.id, d.channel)
	}
	found, _ := w.slots.LoadOrStore(receiver{d.projectID, d.channel}, make(chan struct{}, perReceiver))
	slots := found.(chan struct{})
	select {
	case slots <- struct{}{}:
	case <-time.After(time.Second):
		// The receiver is slow. Its other messages step back, and leave their workers to others.
		return river.JobSnooze(2 * time.Second)
	}
	result, took, err := w.send(ctx, w.queue.channels[i], d)
	<-slots
	if errors.Is(err, ErrOff) {
		_, err = w.queue.db.Exec(ctx, "UPDATE deliveries SET state = $1, finished_at = $2 WHERE id = $3", skipped, store.Now(), d.id)
		return err
	}
	if err != nil {
		return err
	}
	if result.Failure != "" && errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err() // the server is stopping, which is not the receiver's failure
	}
	return w.settle(context.WithoutCancel(ctx), d, w.queue.channels[i].Policy(), result, took)
}

func (w *worker) send(ctx context.Context, channel Channel, d delivery) (Result, time.Duration, error) {
	access, err := w.projects.AsSystem(ctx, d.projectID)
	if err != nil {
		return Result{}, 0, err
	}
	if !access.Tier.Has(channel.Policy().Feature) {
		return Result{}, 0, ErrOff
	}
	a, err := w.alerts.Get(ctx, access, d.alertID)
	if err != nil {
		return Result{}, 0, err
	}
	start := time.Now()
	result, err := channel.Send(ctx, Message{d.id, d.reason, a, access})
	return result, time.Since(start), err
}

// settle logs an attempt, and ends the delivery or has it tried again.
func (w *worker) settle(ctx context.Context, d delivery, policy Policy, result Result, took time.Duration) error {
	d.attempts++
	state, finished := delivered, store.Now()
	started := finished.Add(-took)
	if result.Failure != "" && (result.Final || d.attempts > policy.Retries) {
		state = failed
		w.log.Warn("delivery failed for good", "channel", d.channel, "project", d.projectID, "id", d.id, "attempts", d.attempts, "cause", result.Failure)
	} else if result.Failure != "" {
		state, finished = pending, time.Time{}
	}
	err := w.queue.db.Write(ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(ctx, "UPDATE deliveries SET state = $1, attempts = $2, finished_at = $3 WHERE id = $4", state, d.attempts, finished, d.id)
		if err == nil {
			_, err = tx.Exec(ctx, `INSERT INTO delivery_attempts (delivery_id, project_id, attempt, status_code, response_body, error, duration_ms, created_at)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, d.id, d.projectID, d.attempts, result.StatusCode, result.Body, result.Failure, took.Milliseconds(), started)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("log an attempt of delivery %s: %w", d.id, err)
	}
	if state == pending {
		return river.JobSnooze(policy.Wait)
	}
	return nil
}
