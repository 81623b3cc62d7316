package main

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // The chart is labelled in the caller's zone, also on a host without a zone database.

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/link"
)

const (
	// maxChartRows fits a month of days, or a day of hours, with a row for each.
	maxChartRows = 31
	barWidth     = 40
	maxShares    = 5
)

func addSpanFlags(flags *pflag.FlagSet, from, to, zone *string, byDefault string) {
	flags.StringVar(from, "from", "", "a date or an RFC 3339 time; by default "+byDefault)
	flags.StringVar(to, "to", "", "a date or an RFC 3339 time, which is not included")
	flags.StringVar(zone, "tz", "", "a time zone such as Europe/Warsaw (default UTC)")
}

func addStatsFlags(flags *pflag.FlagSet, query *link.StatsQuery) {
	addSpanFlags(flags, &query.From, &query.To, &query.TZ, "the span is the last seven days")
	flags.StringVar(&query.Bucket, "bucket", "", "minute, hour or day (default day)")
}

// addScopeFlags is for a command without arguments.
func addScopeFlags(command *cobra.Command, scope *link.Scope) {
	flags := command.Flags()
	flags.StringVar(&scope.Tag, "tag", "", "only the links that have this tag now")
	flags.StringVar(&scope.Domain, "domain", "", "only the links on this domain")
	flags.StringVar(&scope.Account, "account", "", "another account's links, or with * every account's; for admins")
	command.Args = func(command *cobra.Command, args []string) error {
		if flags.Changed("tag") && scope.Tag == "" {
			return errors.New("--tag is empty; leave it out for all the account's links")
		}
		return cobra.NoArgs(command, args)
	}
}

// tabulating is reading for a result that the cluster can also give as CSV.
func tabulating[T any](
	command *cobra.Command, forPeople func(*printer, T), call func(invocation) (T, error), table func(invocation) ([]byte, error),
) *cobra.Command {
	flags, checkArgs := command.Flags(), command.Args
	format := flags.String("format", "text", "text, json or csv")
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
		return checkArgs(command, args)
	}
	return remote(command, func(command *cobra.Command, cluster *client.Client, args []string) error {
		in := invocation{cluster, command.Context(), args, flags}
		if *asCSV || *format == "csv" {
			rows, err := table(in)
			if err == nil {
				_, err = command.OutOrStdout().Write(rows)
			}
			return err
		}
		result, err := call(in)
		if err != nil {
			return err
		}
		return show(command, result, forPeople)
	})
}

func newStatsCommand() *cobra.Command {
	var scope link.Scope
	var query link.StatsQuery
	command := &cobra.Command{
		Use: "stats", Short: "Show the clicks of an account, a tag or a domain",
		Example: "  skiff stats\n  skiff stats --tag spring --from 2031-03-01\n  skiff stats --domain go.example --csv > clicks.csv",
	}
	addScopeFlags(command, &scope)
	addStatsFlags(command.Flags(), &query)
	return tabulating(command, printStats,
		func(in invocation) (link.Stats, error) { return in.GroupStats(in.ctx, scope, query) },
		func(in invocation) ([]byte, error) { return in.GroupStatsCSV(in.ctx, scope, query) })
}

func newLinkStatsCommand() *cobra.Command {
	var query link.StatsQuery
	command := onLink(&cobra.Command{
		Use: "stats CODE", Short: "Show how often a link was followed, when and from where", Args: cobra.ExactArgs(1),
		Example: "  skiff link stats menu\n  skiff link stats menu --from 2031-03-01 --to 2031-03-02 --bucket hour --tz Asia/Kolkata\n" +
			"  skiff link stats menu --csv > clicks.csv",
	})
	addStatsFlags(command.Flags(), &query)
	withBreakdowns := command.Flags().Bool("breakdowns", false, "with --csv, every figure of the span, and not the series alone")
	return tabulating(command, printStats, func(in invocation) (link.Stats, error) {
		domain, code, err := in.link()
		if err != nil {
			return link.Stats{}, err
		}
		return domain.Stats(in.ctx, code, query)
	}, func(in invocation) ([]byte, error) {
		domain, code, err := in.link()
		if err != nil {
			return nil, err
		}
		if *withBreakdowns {
			return domain.BreakdownsCSV(in.ctx, code, query)
		}
		return domain.StatsCSV(in.ctx, code, query)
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
	printShares(p, "SYSTEM", stats.OS)
	printShares(p, "BROWSER", stats.Browsers)
	printShares(p, "RULE", stats.Rules)
	if len(stats.Visitors) > 0 {
		p.row()
		p.row("DAY IN UTC", "VISITORS, ABOUT")
	}
	for _, day := range stats.Visitors {
		p.row(day.Date, humanize.Comma(day.Visitors))
	}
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
