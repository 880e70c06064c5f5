// Package webhook is the channel that posts each alert to a project's own address.
package webhook

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"vulnfeed/internal/account"
	"vulnfeed/internal/fault"
	"vulnfeed/internal/project"
	"vulnfeed/internal/secret"
	"vulnfeed/internal/store"
	"vulnfeed/internal/wire"
)

// Channel keeps the endpoints and posts to them. A process that only queues deliveries needs no field but DB.
type Channel struct {
	DB        *store.DB
	Key       *secret.Key
	Client    *http.Client
	Site      wire.Site
	UserAgent string
	// Wait is the time between two attempts.
	Wait time.Duration
}

// Generic is the payload format that posts the alert as the API shows it.
const Generic = "generic"

// Endpoint is a project's one webhook.
type Endpoint struct {
	URL                  string
	Format               string
	Enabled              bool
	CreatedAt, UpdatedAt time.Time
	// Secret is shown only when it is new.
	Secret string
}

// String describes the endpoint with nothing secret, which a URL's path and query can be.
func (e Endpoint) String() string {
	u, err := url.Parse(e.URL)
	if err != nil || e.URL == "" {
		return ""
	}
	return fmt.Sprintf("%s://%s/… (%s, %s)", u.Scheme, u.Host, e.Format, map[bool]string{true: "enabled", false: "disabled"}[e.Enabled])
}

var errNone = fault.New(fault.NotFound, "the project has no webhook")

func (c *Channel) read(ctx context.Context, q store.Querier, projectID int64) (Endpoint, error) {
	var e Endpoint
	var address, key []byte
	err := q.One(ctx, "SELECT url, secret, payload_format, enabled, created_at, updated_at FROM webhooks WHERE project_id = $1", projectID).
		Scan(&address, &key, &e.Format, &e.Enabled, &e.CreatedAt, &e.UpdatedAt)
	if errors.Is(err, store.ErrNoRows) {
		return e, errNone
	}
	if err == nil {
		e.URL, err = c.Key.Open(address)
	}
	if err == nil {
		e.Secret, err = c.Key.Open(key)
	}
	if err != nil {
		return e, fmt.Errorf("read the webhook of project %d: %w", projectID, err)
	}
	return e, nil
}

// Get returns the project's endpoint, without its secret.
func (c *Channel) Get(ctx context.Context, a project.Access) (Endpoint, error) {
	if err := a.Require(project.Integrations.Read(), account.Webhook); err != nil {
		return Endpoint{}, err
	}
	e, err := c.read(ctx, c.DB.Querier, a.Project.ID)
	e.Secret = ""
	return e, err
}

func check(a project.Access, e Endpoint) error {
	if e.Format != Generic {
		if err := a.Require(project.Integrations.Write(), account.AdaptiveCard); err != nil {
			return err
		}
		return fault.Field("payload_format", "this release sends only the generic format")
	}
	u, err := url.Parse(e.URL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || len(e.URL) > 2048 || strings.Contains(e.URL, " ") {
		return fault.Field("url", "must be an http or https address of at most 2,048 characters")
	}
	return nil
}

// Set creates or replaces the project's endpoint. The result has the secret only if the endpoint is new.
func (c *Channel) Set(ctx context.Context, a project.Access, e Endpoint) (Endpoint, error) {
	if err := a.Require(project.Integrations.Write(), account.Webhook); err != nil {
		return Endpoint{}, err
	}
	e.URL = strings.TrimSpace(e.URL)
	if err := check(a, e); err != nil {
		return Endpoint{}, err
	}
	key := make([]byte, 32)
	rand.Read(key)
	e.Secret, e.UpdatedAt = "whsec_"+base64.StdEncoding.EncodeToString(key), store.Now()
	e.CreatedAt = e.UpdatedAt
	err := c.DB.Write(ctx, func(tx *store.Tx) error {
		created, err := tx.Exec(ctx, `INSERT INTO webhooks (project_id, url, secret, payload_format, enabled, created_at, updated_at)
			VALUES ($1, $2, $3, $4, $5, $6, $6) ON CONFLICT DO NOTHING`, a.Project.ID, c.Key.Seal(e.URL), c.Key.Seal(e.Secret), e.Format, e.Enabled, e.UpdatedAt)
		if err != nil {
			return fmt.Errorf("save the webhook: %w", err)
		}
		if created > 0 {
			return a.Record(ctx, tx, project.Deed{Action: project.WebhookCreated, Target: "webhook", New: e.String()})
		}
		return c.replace(ctx, tx, a, &e)
	})
	return e, err
}

func (c *Channel) replace(ctx context.Context, tx *store.Tx, a project.Access, e *Endpoint) error {
	old, err := c.read(ctx, tx.Querier, a.Project.ID)
	if err != nil {
		return err
	}
	if e.Secret, e.CreatedAt = "", old.CreatedAt; e.URL == old.URL && e.Format == old.Format && e.Enabled == old.Enabled {
		e.UpdatedAt = old.UpdatedAt
		return nil
	}
	_, err = tx.Exec(ctx, "UPDATE webhooks SET url = $2, payload_format = $3, enabled = $4, updated_at = $5 WHERE project_id = $1",
		a.Project.ID, c.Key.Seal(e.URL), e.Format, e.Enabled, e.UpdatedAt)
	if err != nil {
		return fmt.Errorf("save the webhook: %w", err)
	}
	return a.Record(ctx, tx, project.Deed{Action: project.WebhookUpdated, Target: "webhook", Old: old.String(), New: e.String()})
}

// Delete removes the project's endpoint, on any tier. Its log stays.
func (c *Channel) Delete(ctx context.Context, a project.Access) error {
	if err := a.Require(project.Integrations.Write()); err != nil {
		return err
	}
	return c.DB.Write(ctx, func(tx *store.Tx) error {
		old, err := c.read(ctx, tx.Querier, a.Project.ID)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, "DELETE FROM webhooks WHERE project_id = $1", a.Project.ID); err != nil {
			return fmt.Errorf("delete the webhook: %w", err)
		}
		return a.Record(ctx, tx, project.Deed{Action: project.WebhookDeleted, Target: "webhook", Old: old.String()})
	})
}
