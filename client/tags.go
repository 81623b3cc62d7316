package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/skifflinks/skiff/link"
)

// linksPerCall is about a second of a change to a tag.
const linksPerCall = 5000

// ListTags returns a page of an account's tags. The account "" is the caller's.
func (c *Client) ListTags(ctx context.Context, account string, paging link.Paging) (link.TagPage, error) {
	return fetch[link.TagPage](ctx, c, paged("tags", paging, url.Values{"account": {account}}))
}

// ChangeTag switches, renames or moves all the links with a tag, a few thousand in each call, and counts those that
// changed. Unless it is nil, report hears of the progress between two calls. After an error, repeating it finishes the work.
func (c *Client) ChangeTag(
	ctx context.Context, account, tag string, patch link.TagPatch, report func(link.Progress),
) (int, link.Unconfirmed, error) {
	return c.inSteps(ctx, request{method: http.MethodPatch, body: encode(patch)}, account, tag, report)
}

// RemoveTag is ChangeTag for taking the tag off its links.
func (c *Client) RemoveTag(ctx context.Context, account, tag string, report func(link.Progress)) (int, link.Unconfirmed, error) {
	return c.inSteps(ctx, request{method: http.MethodDelete}, account, tag, report)
}

func (c *Client) inSteps(
	ctx context.Context, r request, account, tag string, report func(link.Progress),
) (int, link.Unconfirmed, error) {
	r.long = true
	var total link.Progress
	for {
		paging := link.Paging{Cursor: total.NextCursor, Limit: linksPerCall}
		r.path = paged("tags/"+url.PathEscape(tag), paging, url.Values{"account": {account}}).path
		step, unconfirmed, err := change[link.Progress](ctx, c, r)
		step.Changed += total.Changed
		total = step
		if err != nil || total.NextCursor == "" {
			return total.Changed, unconfirmed, err
		}
		if report != nil {
			report(total)
		}
	}
}
