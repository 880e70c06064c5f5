package webhook

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"vulnfeed/internal/account"
	"vulnfeed/internal/alert"
	"vulnfeed/internal/fault"
	"vulnfeed/internal/notify"
	"vulnfeed/internal/store"
	"vulnfeed/internal/vuln"
	"vulnfeed/internal/wire"
)

// DefaultWait is the time between two attempts that the specification sets.
const DefaultWait = time.Minute

// maxReply is how much of a receiver's reply is logged.
const maxReply = 4 << 10

// Policy allows five retries.
func (c *Channel) Policy() notify.Policy {
	return notify.Policy{Name: "webhook", Feature: account.Webhook, Retries: 5, Wait: c.Wait}
}

// Enabled returns those of the projects whose webhook is on.
func (c *Channel) Enabled(ctx context.Context, q store.Querier, projectIDs []int64) ([]int64, error) {
	return store.All(ctx, q, store.Column[int64], "SELECT project_id FROM webhooks WHERE enabled AND project_id = ANY($1)", projectIDs)
}

// Payload is the body in the generic format.
type Payload struct {
	wire.Alert
	RansomwareStatusChanged bool `json:"ransomware_status_changed"`
}

// Send posts a message once.
func (c *Channel) Send(ctx context.Context, m notify.Message) (notify.Result, error) {
	endpoint, err := c.read(ctx, c.DB.Querier, m.Alert.ProjectID)
	if errors.Is(err, errNone) || err == nil && !endpoint.Enabled {
		return notify.Result{}, notify.ErrOff
	} else if err != nil {
		return notify.Result{}, err
	}
	payload := Payload{c.Site.Alert(m.Alert, wire.Full), m.Reason == alert.RansomwareKnown}
	payload.Reason = m.Reason
	request, err := c.request(ctx, endpoint, m.ID, payload)
	if err != nil {
		return notify.Result{}, fmt.Errorf("write the webhook request: %w", fault.WithoutURL(err))
	}
	reply, err := c.Client.Do(request)
	if err != nil {
		return notify.Result{Failure: fault.WithoutURL(err).Error(), Final: errors.Is(err, notify.ErrRefusedTarget)}, nil
	}
	defer reply.Body.Close()
	// The status decides; a body that breaks off is logged as far as it came.
	body, _ := io.ReadAll(io.LimitReader(reply.Body, 2*maxReply))
	result := notify.Result{StatusCode: reply.StatusCode, Body: vuln.Clip(endpoint.redact(string(body)), maxReply)}
	if reply.StatusCode/100 != 2 {
		result.Failure = fmt.Sprintf("the receiver answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
		result.Final = reply.StatusCode == http.StatusGone
	}
	return result, nil
}

func (c *Channel) request(ctx context.Context, e Endpoint, id string, payload Payload) (*http.Request, error) {
	body, err := json.Marshal(payload)
	if err != nil {
		return nil, err
	}
	signer, err := standard.NewWebhook(e.Secret)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", c.UserAgent)
	request.Header.Set("X-Webhook-Secret", e.Secret)
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", strconv.FormatInt(now.Unix(), 10))
	request.Header.Set("Webhook-Signature", signature)
	return request, nil
}

// redact takes the endpoint's secrets out of a reply: many receivers echo the request.
func (e Endpoint) redact(reply string) string {
	secrets := []string{strings.TrimPrefix(e.Secret, "whsec_")}
	if u, err := url.Parse(e.URL); err == nil && len(u.RawQuery) >= 8 {
		secrets = append(secrets, u.RawQuery)
	}
	for _, secret := range secrets {
		reply = strings.ReplaceAll(reply, secret, "[redacted]")
	}
	return reply
}
