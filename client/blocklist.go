package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/skifflinks/skiff/link"
)

// AddToBlocklist blocks domains and URL prefixes, up to link.MaxBlocklistEntries, and counts the new ones.
func (c *Client) AddToBlocklist(ctx context.Context, entries []string) (int, link.Unconfirmed, error) {
	return c.changeBlocklist(ctx, http.MethodPost, entries)
}

// RemoveFromBlocklist undoes AddToBlocklist.
func (c *Client) RemoveFromBlocklist(ctx context.Context, entries []string) (int, link.Unconfirmed, error) {
	return c.changeBlocklist(ctx, http.MethodDelete, entries)
}

func (c *Client) changeBlocklist(ctx context.Context, method string, entries []string) (int, link.Unconfirmed, error) {
	reply, unconfirmed, err := change[counted](ctx, c, request{method: method, path: "blocklist", body: encode(link.BlocklistPage{Entries: entries})})
	return reply.Changed, unconfirmed, err
}

// ListBlocklist returns a page of the blocklist.
func (c *Client) ListBlocklist(ctx context.Context, paging link.Paging) (link.BlocklistPage, error) {
	return fetch[link.BlocklistPage](ctx, c, paged("blocklist", paging, url.Values{}))
}

// TryBlocklist returns a page, which may be empty, of the working links that some entries would stop. It changes nothing.
func (c *Client) TryBlocklist(ctx context.Context, entries []string, paging link.Paging) (link.Page, error) {
	call := paged("blocklist/try", paging, url.Values{})
	call.method = http.MethodPost
	call.body = encode(link.BlocklistPage{Entries: entries})
	return fetch[link.Page](ctx, c, call)
}

const feedsPath = "blocklist/feeds"

// CreateFeed has the cluster follow a published blocklist.
func (c *Client) CreateFeed(ctx context.Context, name string, with link.FeedPatch) (link.Feed, link.Unconfirmed, error) {
	body := encode(struct {
		Name string `json:"name"`
		link.FeedPatch
	}{name, with})
	return change[link.Feed](ctx, c, request{method: http.MethodPost, path: feedsPath, body: body, once: true})
}

// ListFeeds returns every feed, by name.
func (c *Client) ListFeeds(ctx context.Context) ([]link.Feed, error) {
	list, err := fetch[struct {
		Feeds []link.Feed `json:"feeds"`
	}](ctx, c, request{method: http.MethodGet, path: feedsPath})
	return list.Feeds, err
}

// UpdateFeed changes a feed, and has it fetched at once.
func (c *Client) UpdateFeed(ctx context.Context, name string, patch link.FeedPatch) (link.Feed, link.Unconfirmed, error) {
	path := feedsPath + "/" + url.PathEscape(name)
	return change[link.Feed](ctx, c, request{method: http.MethodPatch, path: path, body: encode(patch), once: patch.Accept})
}

// DeleteFeed also removes the entries that nobody else has added. After a lost answer it may report NotFound for its own success.
func (c *Client) DeleteFeed(ctx context.Context, name string) (link.Unconfirmed, error) {
	return c.remove(ctx, feedsPath+"/"+url.PathEscape(name))
}
