package client

import (
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"strconv"
	"unicode/utf8"

	"github.com/skifflinks/skiff/link"
)

func linkPath(code string) string { return "links/" + url.PathEscape(code) }

// CreateLink makes one link, however many nodes it has to try.
func (c *Client) CreateLink(ctx context.Context, draft link.Draft) (link.Link, error) {
	return c.CreateLinkOnce(ctx, draft, rand.Text())
}

// CreateLinkOnce is CreateLink with the caller's idempotency key: for 24 hours,
// the same key and draft give the same link.
func (c *Client) CreateLinkOnce(ctx context.Context, draft link.Draft, idempotencyKey string) (link.Link, error) {
	if err := checkEncoding(draft); err != nil {
		return link.Link{}, err
	}
	return fetch[link.Link](ctx, c, request{method: http.MethodPost, path: c.inDomain("links", url.Values{}), body: encode(draft), idempotencyKey: idempotencyKey})
}

// GetLink returns the link with a code.
func (c *Client) GetLink(ctx context.Context, code string) (link.Link, error) {
	return fetch[link.Link](ctx, c, request{method: http.MethodGet, path: c.inDomain(linkPath(code), url.Values{})})
}

// checkEncoding refuses bytes that JSON would replace, so that the link would lead elsewhere.
func checkEncoding(drafts ...link.Draft) error {
	for _, draft := range drafts {
		if !utf8.ValidString(draft.Password) {
			return link.Errorf(link.InvalidRequest, "the password is not UTF-8, so no visitor could type it; convert it")
		}
		for _, rule := range append([]link.Rule{{LongURL: draft.LongURL}}, draft.Rules...) {
			if !utf8.ValidString(rule.LongURL) {
				return link.Errorf(link.InvalidURL, "the URL %.80q is not UTF-8; convert it, or write the other bytes as %%XX", rule.LongURL)
			}
		}
	}
	return nil
}

// CreateLinks makes a link of each draft that it can, up to link.MaxBatchLinks, and each at most once.
func (c *Client) CreateLinks(ctx context.Context, drafts []link.Draft) ([]link.BatchResult, error) {
	if err := checkEncoding(drafts...); err != nil {
		return nil, err
	}
	body := encode(struct {
		Links []link.Draft `json:"links"`
	}{drafts})
	reply, err := fetch[struct {
		Results []link.BatchResult `json:"results"`
	}](ctx, c, request{method: http.MethodPost, path: c.inDomain("links/batch", url.Values{}), body: body, idempotencyKey: rand.Text()})
	return reply.Results, err
}

// ListLinks returns a page of links, newest first.
func (c *Client) ListLinks(ctx context.Context, query link.Query) (link.Page, error) {
	return fetch[link.Page](ctx, c, c.selecting("links", query))
}

// UpdateLink changes a link, and returns it.
func (c *Client) UpdateLink(ctx context.Context, code string, patch link.Patch) (link.Link, link.Unconfirmed, error) {
	if err := checkEncoding(link.Draft{LongURL: patch.LongURL.Value, Rules: patch.Rules.Value, Password: patch.Password.Value}); err != nil {
		return link.Link{}, nil, err
	}
	return change[link.Link](ctx, c, request{method: http.MethodPatch, path: c.inDomain(linkPath(code), url.Values{}), body: encode(patch)})
}

// UpdateTag turns all links with a tag off or on, and counts those that changed. The account "" is the caller's.
func (c *Client) UpdateTag(ctx context.Context, account, tag string, disabled bool) (int, link.Unconfirmed, error) {
	path := "tags/" + url.PathEscape(tag) + "?account=" + url.QueryEscape(account)
	reply, unconfirmed, err := change[counted](ctx, c, request{method: http.MethodPatch, path: path, body: encode(link.Patch{Disabled: link.To(disabled)}), long: true})
	return reply.Changed, unconfirmed, err
}

// Resolve says where a short URL or a code leads. A short URL names its own domain.
func (c *Client) Resolve(ctx context.Context, shortURL string) (link.Resolution, error) {
	return c.ResolveFor(ctx, shortURL, link.Visitor{})
}

// ResolveFor is Resolve for a visitor, on whom it tries the link's rules.
func (c *Client) ResolveFor(ctx context.Context, shortURL string, visitor link.Visitor) (link.Resolution, error) {
	return fetch[link.Resolution](ctx, c, request{method: http.MethodGet, path: c.inDomain("resolve", url.Values{
		"url": {shortURL}, "user_agent": {visitor.UserAgent}, "os": {visitor.OS}, "device": {visitor.Device},
		"country": {visitor.Country}, "language": {visitor.Language}, "query": {visitor.Query}, "at": {visitor.At},
	})})
}

// QRCode draws a link's short URL, as "png" or "svg".
func (c *Client) QRCode(ctx context.Context, code, format string) (image []byte, err error) {
	return c.QRCodeWith(ctx, code, link.QROptions{Format: format})
}

// QRCodeWith is QRCode with a size, a margin, colours or a level of error correction.
func (c *Client) QRCodeWith(ctx context.Context, code string, options link.QROptions) (image []byte, err error) {
	values := url.Values{"format": {options.Format}, "color": {options.Color}, "background": {options.Background}, "level": {options.Level}}
	if options.Size != 0 {
		values.Set("size", strconv.Itoa(options.Size))
	}
	if options.Margin != nil {
		values.Set("margin", strconv.Itoa(*options.Margin))
	}
	return c.download(ctx, c.inDomain(linkPath(code)+"/qr", values))
}
