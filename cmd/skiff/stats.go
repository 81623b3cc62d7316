package main

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // The chart is labelled in the caller's zone, also on a host without a zone database.

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/link"
)

const (
	// maxChartRows fits a month of days, or a day of hours, with a row for each.
	maxChartRows = 31
	barWidth     = 40
	maxShares    = 5
)

func newLinkStatsCommand() *cobra.Command {
	var query link.StatsQuery
	command := onLink(&cobra.Command{
		Use: "stats CODE", Short: "Show how often a link was followed, when and from where",
		Example: "  skiff link stats menu\n  skiff link stats menu --from 2031-03-01 --to 2031-03-02 --bucket hour --tz Asia/Kolkata\n  skiff link stats menu --csv > clicks.csv",
	})
	flags := command.Flags()
	flags.StringVar(&query.From, "from", "", "a date or an RFC 3339 time; by default the span is the last seven days")
	flags.StringVar(&query.To, "to", "", "a date or an RFC 3339 time, which is not included")
	flags.StringVar(&query.Bucket, "bucket", "", "minute, hour or day (default day)")
	flags.StringVar(&query.TZ, "tz", "", "a time zone such as Europe/Warsaw (default UTC)")
	format := flags.String("format", "text", "text, json, or csv for the series alone")
	asCSV := flags.Bool("csv", false, "the same as --format csv")
	command.Args = func(command *cobra.Command, args []string) error {
		if *format != "text" && *format != "json" && *format != "csv" {
			return fmt.Errorf("--format %q is not known; use text, json or csv", *format)
		}
		if *asCSV && wantsJSON(command) || flags.Changed("format") && (*asCSV || wantsJSON(command)) {
			return errors.New("give only one of --format, --csv and --json")
		}
		if *format == "json" {
			_ = flags.Set("json", "true") // remote adds the flag
		}
		return cobra.ExactArgs(1)(command, args)
	}
	return remote(command, func(command *cobra.Command, cluster *client.Client, args []string) error {
		ctx := command.Context()
		domain, code, err := invocation{cluster, ctx, args, flags}.link()
		if err != nil {
			return err
		}
		if *asCSV || *format == "csv" {
			table, err := domain.StatsCSV(ctx, code, query)
			if err == nil {
				_, err = command.OutOrStdout().Write(table)
			}
			return err
		}
		stats, err := domain.Stats(ctx, code, query)
		if err != nil {
			return err
		}
		return show(command, stats, printStats)
	})
}

func printStats(p *printer, stats link.Stats) {
	zone, err := time.LoadLocation(stats.TZ)
	if err != nil {
		zone = time.UTC // the heading names the zone that is used
	}
	layout := "2006-01-02 15:04"
	if stats.Bucket == "day" {
		layout = "Mon 2006-01-02"
	}
	rows, step := chartRows(stats.Series, stats.Bucket)
	var total, most int64
	for _, row := range rows {
		total, most = total+row.Clicks, max(most, row.Clicks)
	}
	p.row("Clicks", humanize.Comma(stats.Clicks))
	p.row("Bots", humanize.Comma(stats.BotClicks))
	p.row("In this span", humanize.Comma(total))
	p.row()
	p.linef("Clicks per %s, in %s:", strings.TrimPrefix(count(step, stats.Bucket), "1 "), zone)
	for _, row := range rows {
		p.linef("%s  %*s%s", row.Start.In(zone).Format(layout), len(humanize.Comma(most)), humanize.Comma(row.Clicks), bar(row.Clicks, most))
	}
	printShares(p, "REFERRER", stats.Referrers)
	printShares(p, "COUNTRY", stats.Countries)
	printShares(p, "DEVICE", stats.Devices)
	printShares(p, "BROWSER", stats.Browsers)
}

// chartRows adds up each step buckets, so that a long series fits a screen.
func chartRows(series []link.Bucket, unit string) (rows []link.Bucket, step int) {
	step = max(1, (len(series)+maxChartRows-1)/maxChartRows)
	for _, round := range roundSteps(unit) {
		if round >= step {
			step = round
			break
		}
	}
	for i, bucket := range series {
		if i%step == 0 {
			rows = append(rows, link.Bucket{Start: bucket.Start})
		}
		rows[len(rows)-1].Clicks += bucket.Clicks
	}
	return rows, step
}

// roundSteps are the numbers of a unit that people count time in.
func roundSteps(unit string) []int {
	switch unit {
	case "minute":
		return []int{1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720}
	case "hour":
		return []int{1, 2, 3, 6, 12, 24, 48, 168}
	default:
		return []int{1, 2, 7, 14, 28}
	}
}

// bar is drawn in eighths of a character, and shows even one click among millions.
func bar(clicks, most int64) string {
	if clicks <= 0 {
		return ""
	}
	eighths := max(1, int(float64(clicks)/float64(most)*barWidth*8))
	return " " + strings.Repeat("█", eighths/8) + [8]string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}

func printShares(p *printer, heading string, shares []link.Share) {
	var total int64
	for _, share := range shares {
		total += share.Clicks
	}
	if total == 0 {
		return
	}
	p.row()
	p.row(heading, "CLICKS", "SHARE")
	for _, share := range shares[:min(len(shares), maxShares)] {
		p.row(clip(share.Name, 50), humanize.Comma(share.Clicks), fmt.Sprintf("%.0f%%", 100*float64(share.Clicks)/float64(total)))
	}
	if len(shares) > maxShares {
		p.linef("and %d more, which --json shows", len(shares)-maxShares)
	}
}

func newLinkTopCommand() *cobra.Command {
	command := &cobra.Command{Use: "top", Short: "List the most clicked links, on all domains", Args: cobra.NoArgs, Example: "  skiff link top --limit 25"}
	limit := command.Flags().Int("limit", 10, "how many to show, up to 100")
	account := command.Flags().String("account", "", "another account's links, for admins")
	return reading(command, printTop, func(in invocation) (top link.Page, err error) {
		top.Links, err = in.TopLinks(in.ctx, *account, *limit)
		return top, err
	})
}

func printTop(p *printer, top link.Page) {
	if len(top.Links) == 0 {
		p.row("No link has been clicked yet.")
		return
	}
	p.row("CLICKS", "LAST 24H", "SHORT URL", "TITLE", "DESTINATION")
	for _, l := range top.Links {
		p.row(humanize.Comma(l.ClicksTotal), humanize.Comma(l.Clicks24h), l.ShortURL, clip(l.Title, 30), clip(l.LongURL, 70))
	}
}
