package client

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"unicode/utf8"

	"github.com/skifflinks/skiff/link"
)

// CreateLink makes one link, however many nodes it has to try.
func (c *Client) CreateLink(ctx context.Context, draft link.Draft) (link.Link, error) {
	return c.CreateLinkOnce(ctx, draft, rand.Text())
}

// CreateLinkOnce is CreateLink with the caller's idempotency key: for 24 hours,
// the same key and draft give the same link.
func (c *Client) CreateLinkOnce(ctx context.Context, draft link.Draft, idempotencyKey string) (link.Link, error) {
	// Encoding would replace the bad bytes, and the link would lead elsewhere.
	if !utf8.ValidString(draft.LongURL) {
		return link.Link{}, link.Errorf(link.InvalidURL, "the URL is not UTF-8; convert it, or write the other bytes as %%XX")
	}
	return fetch[link.Link](ctx, c, request{method: http.MethodPost, path: "links", body: encode(draft), idempotencyKey: idempotencyKey})
}

// GetLink returns the link with a code.
func (c *Client) GetLink(ctx context.Context, code string) (link.Link, error) {
	return fetch[link.Link](ctx, c, request{method: http.MethodGet, path: "links/" + url.PathEscape(code)})
}
