package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/skifflinks/skiff/link"
)

// History returns a page of the changes to a link, newest first.
func (c *Client) History(ctx context.Context, code string, paging link.Paging) (link.HistoryPage, error) {
	return fetch[link.HistoryPage](ctx, c, paged(linkPath(code)+"/history", paging, url.Values{"domain": {c.domain}}))
}

// DeleteLink moves a link to the bin, where it can be restored for 30 days. After a lost answer it may report NotFound
// for its own success.
func (c *Client) DeleteLink(ctx context.Context, code string) (link.Unconfirmed, error) {
	return c.remove(ctx, c.inDomain(linkPath(code), url.Values{}))
}

// DeleteLinkPermanently is DeleteLink without the bin. It also takes a link that is in the bin.
func (c *Client) DeleteLinkPermanently(ctx context.Context, code string) (link.Unconfirmed, error) {
	return c.remove(ctx, c.inDomain(linkPath(code), url.Values{"permanent": {"true"}}))
}

// RestoreLink brings a link back from the bin as it was, and returns it.
func (c *Client) RestoreLink(ctx context.Context, code string) (link.Link, link.Unconfirmed, error) {
	return change[link.Link](ctx, c, request{method: http.MethodPost, path: c.inDomain(linkPath(code)+"/restore", url.Values{})})
}

// ListBin returns a page of the links that can be restored, on every domain. The account "" is the caller's.
func (c *Client) ListBin(ctx context.Context, account string, paging link.Paging) (link.BinPage, error) {
	return fetch[link.BinPage](ctx, c, paged("bin", paging, url.Values{"account": {account}}))
}
