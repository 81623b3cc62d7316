package rest

import (
	"github.com/skifflinks/skiff/link"
)

func (a *API) stats(c call) error {
	query := link.StatsQuery{From: c.query("from"), To: c.query("to"), Bucket: c.query("bucket"), TZ: c.query("tz")}
	stats, err := a.service.Stats(c.ctx, c.caller, c.query("domain"), c.params[0], query)
	return answer(c, stats, err)
}

func (a *API) topLinks(c call) error {
	limit, err := c.limit()
	if err != nil {
		return err
	}
	links, err := a.service.TopLinks(c.ctx, c.caller, c.query("account"), limit)
	return answer(c, link.Page{Links: links}, err)
}
