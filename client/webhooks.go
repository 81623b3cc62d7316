package client

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/skifflinks/skiff/link"
)

// webhookPath takes what follows /webhooks, already escaped.
func webhookPath(account string, segments ...string) string {
	return withQuery(strings.Join(append([]string{"webhooks"}, segments...), "/"), url.Values{"account": {account}})
}

// CreateWebhook has an account's events posted to a URL. Only its result has the secret. The account "" is the caller's.
func (c *Client) CreateWebhook(ctx context.Context, account string, wanted link.NewWebhook) (link.Webhook, link.Unconfirmed, error) {
	return change[link.Webhook](ctx, c, request{method: http.MethodPost, path: webhookPath(account), body: encode(wanted), once: true})
}

// ListWebhooks returns an account's webhooks, oldest first.
func (c *Client) ListWebhooks(ctx context.Context, account string) ([]link.Webhook, error) {
	list, err := fetch[struct {
		Webhooks []link.Webhook `json:"webhooks"`
	}](ctx, c, request{method: http.MethodGet, path: webhookPath(account)})
	return list.Webhooks, err
}

// GetWebhook returns one of them.
func (c *Client) GetWebhook(ctx context.Context, account, id string) (link.Webhook, error) {
	return fetch[link.Webhook](ctx, c, request{method: http.MethodGet, path: webhookPath(account, url.PathEscape(id))})
}

// DeleteWebhook also drops the events that wait for it. After a lost answer it may report NotFound for its own success.
func (c *Client) DeleteWebhook(ctx context.Context, account, id string) (link.Unconfirmed, error) {
	return c.remove(ctx, webhookPath(account, url.PathEscape(id)))
}

// TestWebhook has a node post a test event. That the receiver did not take it is in the result, and is no error.
func (c *Client) TestWebhook(ctx context.Context, account, id string) (link.Delivery, error) {
	return fetch[link.Delivery](ctx, c, request{method: http.MethodPost, path: webhookPath(account, url.PathEscape(id), "test")})
}
