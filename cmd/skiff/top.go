package main

import (
	"cmp"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/link"
)

func newLinkTopCommand() *cobra.Command {
	var query link.TopQuery
	command := &cobra.Command{
		Use: "top", Short: "List the most clicked links",
		Example: "  skiff link top --limit 25\n  skiff link top --tag spring --from 2031-03-01 --csv > top.csv",
	}
	command.Flags().IntVar(&query.Limit, "limit", 10, "how many to show, up to 100")
	addScopeFlags(command, &query.Scope)
	addSpanFlags(command.Flags(), &query.From, &query.To, &query.TZ, "links are ranked by all their clicks")
	return tabulating(command, printTop, func(in invocation) (top link.Page, err error) {
		top.Links, err = in.RankLinks(in.ctx, query)
		return top, err
	}, func(in invocation) ([]byte, error) { return in.RankLinksCSV(in.ctx, query) })
}

func printTop(p *printer, top link.Page) {
	if len(top.Links) == 0 {
		p.row("No link has been clicked yet.")
		return
	}
	p.row(either(top.Links[0].ClicksInSpan > 0, "IN THE SPAN", "CLICKS"), "LAST 24H", "SHORT URL", "TITLE", "DESTINATION")
	for _, l := range top.Links {
		clicks := cmp.Or(l.ClicksInSpan, l.ClicksTotal)
		p.row(humanize.Comma(clicks), humanize.Comma(l.Clicks24h), l.ShortURL, clip(l.Title, 30), clip(l.LongURL, 70))
	}
}
