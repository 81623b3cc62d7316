package rest

import (
	"cmp"
	"time"

	"github.com/skifflinks/skiff/link"
)

func (a *API) stats(c call) error {
	return answerStats(c, func(query link.StatsQuery) (link.Stats, error) {
		return a.service.Stats(c.ctx, c.caller, c.query("domain"), c.params[0], query)
	})
}

func (a *API) groupStats(c call) error {
	return answerStats(c, func(query link.StatsQuery) (link.Stats, error) {
		scope, err := c.scope()
		if err != nil {
			return link.Stats{}, err
		}
		return a.service.GroupStats(c.ctx, c.caller, scope, query)
	})
}

func (c call) scope() (link.Scope, error) {
	// A script whose variable is empty means one campaign, and must not take the whole account's figures for it.
	if c.http.QueryArgs().Has("tag") && c.query("tag") == "" {
		return link.Scope{}, link.Errorf(link.InvalidRequest, "tag is empty; leave it out for all the account's links")
	}
	return link.Scope{Account: c.query("account"), Tag: c.query("tag"), Domain: c.query("domain")}, nil
}

func (c call) wantsCSV() (bool, error) {
	format := c.query("format")
	if format != "" && format != "json" && format != "csv" {
		return false, link.Errorf(link.InvalidRequest, "the format %.20q is not known; use json or csv", format)
	}
	return format == "csv", nil
}

func answerStats(c call, read func(link.StatsQuery) (link.Stats, error)) error {
	asCSV, formatErr := c.wantsCSV()
	withBreakdowns, err := c.yesOrNo("breakdowns")
	if err := cmp.Or(formatErr, err); err != nil {
		return err
	}
	stats, err := read(link.StatsQuery{From: c.query("from"), To: c.query("to"), Bucket: c.query("bucket"), TZ: c.query("tz")})
	if err != nil || !asCSV {
		return answerList(c, &stats, "series", &stats.Series, err)
	}
	zone, err := time.LoadLocation(stats.TZ)
	if err != nil {
		return err
	}
	if withBreakdowns {
		return answerCSV(c, "statistics.csv", breakdownTable(stats, zone))
	}
	return answerCSV(c, "clicks.csv", seriesTable(stats.Series, zone))
}

func (a *API) topLinks(c call) error {
	limit, limitErr := c.limit()
	asCSV, err := c.wantsCSV()
	if err := cmp.Or(limitErr, err); err != nil {
		return err
	}
	query := link.TopQuery{
		Scope: link.Scope{Account: c.query("account"), Tag: c.query("tag"), Domain: c.query("domain")},
		From:  c.query("from"), To: c.query("to"), TZ: c.query("tz"), Limit: limit,
	}
	links, err := a.service.TopLinks(c.ctx, c.caller, query)
	if err != nil || !asCSV {
		return answer(c, link.Page{Links: links}, err)
	}
	return answerCSV(c, "top-links.csv", topTable(links))
}
