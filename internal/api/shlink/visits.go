package shlink

type visitsSummary struct {
	Total   int64 `json:"total"`
	NonBots int64 `json:"nonBots"`
	Bots    int64 `json:"bots"`
}

func summaryOf(people, bots int64) visitsSummary { return visitsSummary{people + bots, people, bots} }

// visitTotals has no orphan visits, like a Shlink that is set not to track them.
func (c call) visitTotals() error {
	type visits struct {
		NonOrphanVisits visitsSummary `json:"nonOrphanVisits"`
		OrphanVisits    visitsSummary `json:"orphanVisits"`
	}
	totals, err := c.service.AccountTotals(c.ctx, c.caller)
	return answer(c, struct {
		Visits visits `json:"visits"`
	}{visits{NonOrphanVisits: summaryOf(totals.Clicks, totals.BotClicks)}}, err)
}
