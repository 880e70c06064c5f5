package notify

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/riverqueue/river"

	"vulnfeed/internal/alert"
	"vulnfeed/internal/project"
	"vulnfeed/internal/store"
)

// jobTimeout bounds one attempt. It is also how long a job stays claimed by a
// process that died; River looks for such jobs every 30 seconds.
const jobTimeout = 15 * time.Second

// The states of a delivery.
const (
	pending   = "pending"
	delivered = "delivered"
	failed    = "failed"
	skipped   = "skipped" // the channel was off, or outside the tier, when its turn came
)

// Queue holds deliveries. Any process can add to it; servers work it off.
type Queue struct {
	db       *store.DB
	channels []Channel
	jobs     *river.Client[*sql.Tx]
	worker   *worker
}

// NewQueue returns the queue in db.
func NewQueue(db *store.DB, projects *project.Service, alerts *alert.Service, log *slog.Logger, channels ...Channel) (*Queue, error) {
	q := &Queue{db: db, channels: channels}
	q.worker = &worker{queue: q, projects: projects, alerts: alerts, log: log}
	workers := river.NewWorkers()
	river.AddWorker(workers, q.worker)
	var err error
	q.jobs, err = river.NewClient(db.JobDriver(), &river.Config{
		Logger:               slog.New(warningsOnly{log.Handler()}),
		Workers:              workers,
		Queues:               map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 100}},
		FetchCooldown:        20 * time.Millisecond,
		FetchPollInterval:    500 * time.Millisecond,
		JobTimeout:           jobTimeout,
		RescueStuckJobsAfter: jobTimeout,
		SoftStopTimeout:      5 * time.Second,
		// A delivery counts its own attempts. River's count only crashes and failures of the database.
		MaxAttempts: 10_000,
	})
	if err != nil {
		return nil, fmt.Errorf("set up the job queue: %w", err)
	}
	return q, nil
}

type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn
}

// Run delivers until ctx ends, and then gives attempts in flight a moment to finish.
func (q *Queue) Run(ctx context.Context) error {
	if err := q.jobs.Start(ctx); err != nil && ctx.Err() == nil {
		return fmt.Errorf("start delivering: %w", err)
	}
	<-q.jobs.Stopped()
	return nil
}

// Dispatch queues each notice on each channel that its project has switched on.
func (q *Queue) Dispatch(ctx context.Context, tx *store.Tx, notices []alert.Notice) error {
	projects := make([]int64, len(notices))
	for i, n := range notices {
		projects[i] = n.ProjectID
	}
	rows := store.Bulk{Query: "INSERT INTO deliveries (id, project_id, alert_id, channel, reason, state, created_at) VALUES ..."}
	var jobs []river.InsertManyParams
	now := store.Now()
	for _, channel := range q.channels {
		enabled, err := channel.Enabled(ctx, tx.Querier, projects)
		if err != nil {
			return fmt.Errorf("find the projects with a %s: %w", channel.Policy().Name, err)
		}
		slices.Sort(enabled)
		for _, n := range notices {
			if _, on := slices.BinarySearch(enabled, n.ProjectID); on {
				id := "msg_" + rand.Text()
				rows.Add(id, n.ProjectID, n.AlertID, channel.Policy().Name, string(n.Reason), pending, now)
				jobs = append(jobs, river.InsertManyParams{Args: deliverJob{id}})
			}
		}
	}
	if err := tx.Insert(ctx, &rows); err != nil {
		return err
	}
	for batch := range slices.Chunk(jobs, 1000) {
		if _, err := q.jobs.InsertManyTx(ctx, tx.SQL, batch); err != nil {
			return fmt.Errorf("queue deliveries: %w", err)
		}
	}
	return nil
}
