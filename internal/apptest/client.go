package apptest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"vulnfeed/internal/api"
	"vulnfeed/internal/wire"
)

// Client calls the API with a project's token.
type Client struct {
	T                  testing.TB
	URL, Token, Owner  string
	ProjectID, TokenID int64
	Header             http.Header
}

// Reply is the API's answer.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Do sends a request. A path that starts with "P/" is below the project. A string body goes as it is, and any other as JSON.
// The status is 0 if no reply came.
func (c *Client) Do(method, path string, body any) Reply {
	c.T.Helper()
	if rest, ok := strings.CutPrefix(path, "P/"); ok {
		path = fmt.Sprintf("/api/projects/%d/%s", c.ProjectID, rest)
	}
	text, isText := body.(string)
	if !isText && body != nil {
		text = Quote(body)
	}
	request, err := http.NewRequestWithContext(c.T.Context(), method, c.URL+strings.TrimPrefix(path, c.URL), strings.NewReader(text))
	Must(c.T, err)
	if c.Header != nil {
		request.Header = c.Header.Clone()
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return Reply{Body: err.Error()}
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return Reply{Body: err.Error()}
	}
	return Reply{response.StatusCode, response.Header, string(content)}
}

// Call sends a request that must get the given status, and decodes the reply.
func Call[T any](c *Client, status int, method, path string, body any) (result T) {
	c.T.Helper()
	reply := c.Do(method, path, body)
	if reply.Status != status {
		c.T.Fatalf("%s %s = %d %.500s, want %d", method, path, reply.Status, reply.Body, status)
	}
	Must(c.T, json.Unmarshal([]byte(reply.Body), &result))
	return result
}

// Get fetches something that must be there.
func Get[T any](c *Client, path string) T {
	c.T.Helper()
	return Call[T](c, http.StatusOK, http.MethodGet, path, nil)
}

// All follows a list through all its pages.
func All[T any](c *Client, path string) (items []T) {
	c.T.Helper()
	for next := &path; next != nil; {
		page := Get[api.List[T]](c, *next)
		items, next = append(items, page.Results...), page.Next
	}
	return items
}

// Subscribe subscribes to products given as "vendor/name", and returns their ids.
func (c *Client) Subscribe(products ...string) []int64 {
	c.T.Helper()
	var choice api.ProductChoice
	for _, p := range products {
		vendor, name, _ := strings.Cut(p, "/")
		choice.Products = append(choice.Products, api.ProductName{Vendor: vendor, Name: name})
	}
	return wire.Map(Call[api.Subscribed](c, http.StatusCreated, http.MethodPost, "P/products/", choice).Products, func(p wire.Product) int64 { return p.ID })
}

// CVE fetches a CVE.
func (c *Client) CVE(id string) wire.Vulnerability {
	c.T.Helper()
	return Get[wire.Vulnerability](c, "/api/vulnerability/"+id+"/")
}

// Slugs writes a product as "vendor/product".
func Slugs(p wire.Product) string { return p.Vendor.Slug + "/" + p.Slug }

// Describe writes an alert as "CVE vendor/product", with " withdrawn" if it is.
func Describe(a wire.Alert) string {
	return strings.TrimSuffix(a.Vulnerability.ID+" "+Slugs(a.Product)+" "+string(a.State), " active")
}

// Alerts describes all the project's alerts, sorted.
func (c *Client) Alerts() []string {
	c.T.Helper()
	return slices.Sorted(slices.Values(wire.Map(All[wire.Alert](c, "P/alerts/?page_size=100"), Describe)))
}

// WantAlerts fails the test unless the project has exactly these alerts, as Describe writes them.
func (c *Client) WantAlerts(want ...string) {
	c.T.Helper()
	SameSet(c.T, "alerts", c.Alerts(), want)
}

// SameSet fails the test unless the two lists hold the same items, as often, in any order.
func SameSet[T cmp.Ordered](t testing.TB, what string, got, want []T) {
	t.Helper()
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %d: %.3000s\nwant %d: %.3000s", what, len(got), Quote(got), len(want), Quote(want))
	}
}
