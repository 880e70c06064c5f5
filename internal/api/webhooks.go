package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"vulnfeed/internal/account"
	"vulnfeed/internal/alert"
	"vulnfeed/internal/notify"
	"vulnfeed/internal/notify/webhook"
	"vulnfeed/internal/project"
	"vulnfeed/internal/store"
)

// WebhookSettings is what a project says of its webhook.
type WebhookSettings struct {
	URL           string `json:"url" example:"https://hooks.example.com/vulnfeed"`
	PayloadFormat string `json:"payload_format,omitempty" enum:"generic,adaptive_card" doc:"generic if left out."`
	Enabled       *bool  `json:"enabled,omitempty" doc:"true if left out."`
}

// Webhook is a project's one endpoint.
type Webhook struct {
	URL           string    `json:"url"`
	PayloadFormat string    `json:"payload_format"`
	Enabled       bool      `json:"enabled"`
	CreatedAt     time.Time `json:"created_at"`
	UpdatedAt     time.Time `json:"updated_at"`
	SigningSecret string    `json:"signing_secret,omitempty" doc:"Shown only when it is new."`
}

// Attempt is one try at delivering a message.
type Attempt struct {
	ID            int64        `json:"id"`
	WebhookID     string       `json:"webhook_id" doc:"The webhook-id header, which all attempts at one message share."`
	DeliveryState string       `json:"delivery_state" enum:"pending,delivered,failed,skipped"`
	AlertID       int64        `json:"alert_id"`
	CVE           string       `json:"cve_id"`
	Reason        alert.Reason `json:"reason"`
	Attempt       int          `json:"attempt" doc:"1 for the first."`
	Success       bool         `json:"success"`
	StatusCode    *int         `json:"status_code" doc:"Null if no reply came."`
	ResponseBody  string       `json:"response_body" doc:"The first 4 KB."`
	Error         string       `json:"error"`
	DurationMS    int64        `json:"duration_ms"`
	CreatedAt     time.Time    `json:"created_at"`
}

// Deleted is the result of deleting.
type Deleted struct {
	Deleted bool `json:"deleted"`
}

func (s *Server) webhookRoutes() {
	at := func(id, method, below, summary string, features ...account.Feature) route {
		return route{id: id, method: method, path: inProject + "/webhooks" + below, summary: summary, resource: project.Integrations, features: features}
	}
	handle(s, at("get-webhook", http.MethodGet, "", "Get the webhook", account.Webhook), s.getWebhook)
	handle(s, at("put-webhook", http.MethodPut, "", "Create or replace the webhook", account.Webhook), s.setWebhook)
	handle(s, at("post-webhook", http.MethodPost, "", "Create or replace the webhook", account.Webhook), s.setWebhook)
	handle(s, at("delete-webhook", http.MethodDelete, "", "Delete the webhook"), s.deleteWebhook)
	handle(s, at("list-webhook-deliveries", http.MethodGet, "/deliveries", "List the webhook's attempts, newest first", account.Webhook), s.listAttempts)
}

func showWebhook(e webhook.Endpoint, err error) (Webhook, error) {
	return Webhook{e.URL, e.Format, e.Enabled, e.CreatedAt, e.UpdatedAt, e.Secret}, err
}

func (s *Server) getWebhook(ctx context.Context, c call, _ *ProjectPath) (Webhook, error) {
	return showWebhook(s.Webhooks.Get(ctx, c.Access))
}

func (s *Server) setWebhook(ctx context.Context, c call, in *struct {
	ProjectPath
	Body WebhookSettings
}) (Webhook, error) {
	e := webhook.Endpoint{URL: in.Body.URL, Format: cmp.Or(in.Body.PayloadFormat, webhook.Generic), Enabled: in.Body.Enabled == nil || *in.Body.Enabled}
	return showWebhook(s.Webhooks.Set(ctx, c.Access, e))
}

func (s *Server) deleteWebhook(ctx context.Context, c call, _ *ProjectPath) (Deleted, error) {
	return Deleted{true}, s.Webhooks.Delete(ctx, c.Access)
}

func (s *Server) listAttempts(ctx context.Context, c call, in *ProjectList) (List[Attempt], error) {
	show := func(a notify.Attempt) Attempt {
		var status *int
		if a.StatusCode != 0 {
			status = &a.StatusCode
		}
		return Attempt{a.ID, a.DeliveryID, a.DeliveryState, a.AlertID, a.CVE, a.Reason, a.Number, a.Failure == "", status, a.Body, a.Failure, a.Milliseconds, a.CreatedAt}
	}
	return list(s, c, in.Paging, show, func(p store.Page) ([]notify.Attempt, int, error) {
		return s.Queue.Attempts(ctx, c.Access, s.Webhooks, p)
	})
}
