package feed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"vulnfeed/internal/fault"
)

// Client fetches from sources.
type Client struct {
	http      http.Client
	userAgent string
	// Stall is how long a server may stay silent, before its reply or within it.
	Stall time.Duration
}

// NewClient returns a client that honours the proxy variables of the environment.
func NewClient(userAgent string) *Client {
	c := &Client{userAgent: userAgent, Stall: 45 * time.Second}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 8
	c.http.Transport = transport
	c.http.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if next.URL.Host != via[0].URL.Host {
			next.Header.Del("apiKey")
		}
		if len(via) >= 10 {
			return errors.New("too many redirects")
		}
		return nil
	}
	return c
}

// StatusError is a reply other than 200.
type StatusError struct {
	Code       int
	Header     http.Header
	RetryAfter time.Duration
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code))
	if e.RetryAfter > 0 {
		text += fmt.Sprintf(", and asks to wait %s", e.RetryAfter)
	}
	return text
}

// IsStatus reports whether err is a reply with the given status.
func IsStatus(err error, code int) bool {
	status, ok := errors.AsType[*StatusError](err)
	return ok && status.Code == code
}

// Get calls read with the reply. Its errors name the address, without any password or query.
func (c *Client) Get(ctx context.Context, address string, header http.Header, read func(*http.Response) error) error {
	if err := c.get(ctx, address, header, read); err != nil {
		return fmt.Errorf("%s: %w", Redact(address), describe(err))
	}
	return nil
}

func (c *Client) get(ctx context.Context, address string, header http.Header, read func(*http.Response) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := fmt.Errorf("the server stalled: it sent nothing for %s", c.Stall)
	watchdog := time.AfterFunc(c.Stall, func() { cancel(stalled) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return fault.WithoutURL(err)
	}
	if header != nil {
		request.Header = header.Clone()
	}
	request.Header.Set("User-Agent", c.userAgent)
	reply, err := c.http.Do(request)
	if err == nil {
		defer reply.Body.Close()
		if watchdog.Stop(); reply.StatusCode != http.StatusOK {
			return &StatusError{reply.StatusCode, reply.Header, retryAfter(reply.Header)}
		}
		reply.Body = watchedBody{reply.Body, watchdog, c.Stall}
		err = read(reply)
	}
	if err != nil && errors.Is(context.Cause(ctx), stalled) {
		return stalled
	}
	return fault.WithoutURL(err)
}

func retryAfter(header http.Header) time.Duration {
	const longest = 6 * time.Hour
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longest)
	}
	if at, err := http.ParseTime(value); err == nil {
		return min(time.Until(at).Round(time.Second), longest)
	}
	return 0
}

// watchedBody runs the watchdog while it waits for the server, and not while its reader is busy.
type watchedBody struct {
	io.ReadCloser
	watchdog *time.Timer
	stall    time.Duration
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.watchdog.Reset(b.stall)
	defer b.watchdog.Stop()
	return b.ReadCloser.Read(p)
}

// Redact drops the parts of an address that can hold a secret.
func Redact(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "the source's address"
	}
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	return u.String()
}
