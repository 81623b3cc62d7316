package client

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/skifflinks/skiff/link"
)

func spanValues(query link.StatsQuery) url.Values {
	return url.Values{"from": {query.From}, "to": {query.To}, "bucket": {query.Bucket}, "tz": {query.TZ}}
}

// asCSV adds what asks for a table: the series alone, or every figure of the span.
func asCSV(values url.Values, withBreakdowns bool) url.Values {
	values.Set("format", "csv")
	if withBreakdowns {
		values.Set("breakdowns", "true")
	}
	return values
}

// inScope is withQuery for a call about many links.
func inScope(path string, scope link.Scope, values url.Values) string {
	values.Set("account", scope.Account)
	values.Set("tag", scope.Tag)
	values.Set("domain", scope.Domain)
	return withQuery(path, values)
}

// Stats says how often a link was followed.
func (c *Client) Stats(ctx context.Context, code string, query link.StatsQuery) (link.Stats, error) {
	return fetch[link.Stats](ctx, c, request{method: http.MethodGet, path: c.inDomain(linkPath(code)+"/stats", spanValues(query))})
}

// StatsCSV returns the series of Stats as CSV that is safe to open in a spreadsheet.
func (c *Client) StatsCSV(ctx context.Context, code string, query link.StatsQuery) ([]byte, error) {
	return c.download(ctx, c.inDomain(linkPath(code)+"/stats", asCSV(spanValues(query), false)))
}

// BreakdownsCSV is StatsCSV with the breakdowns and the visitors, in the columns breakdown, name and count.
func (c *Client) BreakdownsCSV(ctx context.Context, code string, query link.StatsQuery) ([]byte, error) {
	return c.download(ctx, c.inDomain(linkPath(code)+"/stats", asCSV(spanValues(query), true)))
}

// GroupStats is Stats for an account, or for its links with a tag or on a domain.
func (c *Client) GroupStats(ctx context.Context, scope link.Scope, query link.StatsQuery) (link.Stats, error) {
	return fetch[link.Stats](ctx, c, request{method: http.MethodGet, path: inScope("stats", scope, spanValues(query))})
}

// GroupStatsCSV is BreakdownsCSV for a scope.
func (c *Client) GroupStatsCSV(ctx context.Context, scope link.Scope, query link.StatsQuery) ([]byte, error) {
	return c.download(ctx, inScope("stats", scope, asCSV(spanValues(query), true)))
}

// TopLinks returns an account's most clicked links on all domains, most first. The account "" is the caller's, and the limit 0 is 10.
func (c *Client) TopLinks(ctx context.Context, account string, limit int) ([]link.Link, error) {
	return c.RankLinks(ctx, link.TopQuery{Scope: link.Scope{Account: account}, Limit: limit})
}

func topValues(query link.TopQuery) url.Values {
	values := spanValues(link.StatsQuery{From: query.From, To: query.To, TZ: query.TZ})
	if query.Limit != 0 {
		values.Set("limit", strconv.Itoa(query.Limit))
	}
	return values
}

// RankLinks is TopLinks for a span, a tag or a domain.
func (c *Client) RankLinks(ctx context.Context, query link.TopQuery) ([]link.Link, error) {
	page, err := fetch[link.Page](ctx, c, request{method: http.MethodGet, path: inScope("stats/top", query.Scope, topValues(query))})
	return page.Links, err
}

// RankLinksCSV returns the same as CSV that is safe to open in a spreadsheet.
func (c *Client) RankLinksCSV(ctx context.Context, query link.TopQuery) ([]byte, error) {
	return c.download(ctx, inScope("stats/top", query.Scope, asCSV(topValues(query), false)))
}
