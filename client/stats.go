package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/skifflinks/skiff/link"
)

func (c *Client) statsPath(code string, query link.StatsQuery, format string) string {
	return c.inDomain(linkPath(code)+"/stats", url.Values{"from": {query.From}, "to": {query.To}, "bucket": {query.Bucket}, "tz": {query.TZ}, "format": {format}})
}

// Stats says how often a link was followed.
func (c *Client) Stats(ctx context.Context, code string, query link.StatsQuery) (link.Stats, error) {
	return fetch[link.Stats](ctx, c, request{method: http.MethodGet, path: c.statsPath(code, query, "")})
}

// StatsCSV returns the series of Stats as CSV that is safe to open in a spreadsheet.
func (c *Client) StatsCSV(ctx context.Context, code string, query link.StatsQuery) ([]byte, error) {
	return c.download(ctx, c.statsPath(code, query, "csv"))
}

// TopLinks returns an account's most clicked links on all domains, most first. The account "" is the caller's, and the limit 0 is 10.
func (c *Client) TopLinks(ctx context.Context, account string, limit int) ([]link.Link, error) {
	page, err := fetch[link.Page](ctx, c, paged("stats/top", link.Paging{Limit: limit}, url.Values{"account": {account}}))
	return page.Links, err
}
