package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/test/load"
	"github.com/skifflinks/skiff/link"
)

const (
	minBenchLinks, maxBenchLinks = 100, 1_000_000
	maxBenchClients              = 1024
	maxBenchDuration             = 10 * time.Minute
	benchBatchClients            = 4
)

type benchOptions struct {
	links, clients int
	duration       time.Duration
	redirectServer string
	agreed         bool
}

type benchReport struct {
	// Tag is on every link that the run made.
	Tag           string     `json:"tag"`
	LinksDisabled int        `json:"links_disabled"`
	Results       []benchRow `json:"results"`
}

type benchRow struct {
	Work     string `json:"work"`
	Clients  int    `json:"clients"`
	Requests int    `json:"requests"`
	// PerSecond counts links for a batch, and otherwise requests.
	PerSecond float64 `json:"per_second"`
	P50Millis float64 `json:"p50_ms"`
	P99Millis float64 `json:"p99_ms"`
}

func newBenchCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "bench", Short: "Measure creates and redirects on a cluster", Args: cobra.NoArgs,
		Long: `Measure creates and redirects on the first server, as fast as it answers, and check every answer.

It makes real links, to example.com, in the key's account. They get a tag of
their own and are disabled at the end, but their codes and their clicks stay for
good. The load competes with real visitors. Run it on another host than the node.`,
		Example: "  skiff bench --yes --server http://10.0.0.1:8080 --links 100000",
	}
	var options benchOptions
	flags := command.Flags()
	flags.IntVar(&options.links, "links", 10_000, "how many links to make, at most")
	flags.IntVar(&options.clients, "clients", 64, "connections that send at once")
	flags.DurationVar(&options.duration, "duration", 5*time.Second, "the longest that each measurement takes")
	flags.StringVar(&options.redirectServer, "redirect-server", "", "URL that serves redirects, if the API has an address of its own")
	flags.BoolVar(&options.agreed, "yes", false, "agree to the links and the load")
	command.PreRunE = func(*cobra.Command, []string) error { return options.check() }
	return remote(command, func(command *cobra.Command, cluster *client.Client, _ []string) error {
		report := benchReport{Tag: "skiff-bench-" + strings.ToLower(rand.Text()[:8]), Results: []benchRow{}}
		// A wrong key or address shows here, before anything is made.
		if _, err := cluster.ListLinks(command.Context(), link.Query{Tag: report.Tag}); err != nil {
			return err
		}
		command.PrintErrf("Making up to %s with the tag %s.\n", count(options.links, "link"), report.Tag)
		err := options.measure(command, &report)
		disabled, unconfirmed, disableErr := cluster.UpdateTag(context.WithoutCancel(command.Context()), "", report.Tag, true)
		if report.LinksDisabled = disabled; disableErr != nil {
			disableErr = fmt.Errorf("any links with the tag %s are still active: %w", report.Tag, disableErr)
		}
		warnOf(command, unconfirmed)
		return errors.Join(err, disableErr, show(command, report, printBench))
	})
}

func (o benchOptions) check() error {
	if o.redirectServer != "" {
		if _, err := client.New([]string{o.redirectServer}, ""); err != nil {
			return fmt.Errorf("--redirect-server: %w", err)
		}
	}
	switch {
	case o.links < minBenchLinks || o.links > maxBenchLinks:
		return fmt.Errorf("--links must be from %d to %d", minBenchLinks, maxBenchLinks)
	case o.clients < 1 || o.clients > maxBenchClients:
		return fmt.Errorf("--clients must be from 1 to %d", maxBenchClients)
	case o.duration <= 0 || o.duration > maxBenchDuration:
		return fmt.Errorf("--duration must be above zero and at most %s", maxBenchDuration)
	case !o.agreed:
		return fmt.Errorf("this loads the cluster fully and makes up to %d real links, whose codes stay taken for good; add --yes to go on", o.links)
	}
	return nil
}

func (o benchOptions) measure(command *cobra.Command, report *benchReport) error {
	servers, key, err := findCluster(command)
	if err != nil {
		return err
	}
	server := servers[0]
	links := &load.Links{Destinations: load.NewDestinations(nil)}
	run := func(name, server string, clients int, work load.Work) error {
		before := links.Len()
		result, err := load.Run(command.Context(), server, work, load.Plan{Clients: clients, Duration: o.duration})
		if err := cmp.Or(err, context.Cause(command.Context())); err != nil {
			return fmt.Errorf("%s: %w", strings.ToLower(name), err)
		}
		if result.Requests == 0 {
			return errors.New("--duration is too short for a single request")
		}
		report.Results = append(report.Results, benchRow{
			Work: name, Clients: clients, Requests: result.Requests,
			PerSecond: float64(max(result.Requests, links.Len()-before)) / result.Elapsed.Seconds(),
			P50Millis: result.P50.Seconds() * 1000, P99Millis: result.P99.Seconds() * 1000,
		})
		return nil
	}
	creates := func(batch, limit int) load.Work {
		return links.Creates(load.Order{Key: key, Tag: report.Tag, Batch: batch, Limit: limit})
	}
	if err := run("Creates", server, 1, creates(0, o.links/20)); err != nil {
		return err
	}
	if err := run("Creates", server, o.clients, creates(0, o.links/2)); err != nil {
		return err
	}
	if err := run("Batch creates", server, benchBatchClients, creates(link.MaxBatchLinks, o.links-links.Len())); err != nil {
		return err
	}
	visited := cmp.Or(o.redirectServer, server)
	if err := run("Redirects, one link", visited, o.clients, links.Visits(load.Hot)); err != nil {
		if o.redirectServer == "" && command.Context().Err() == nil {
			return fmt.Errorf("%w; if redirects have another address than the API, give it as --redirect-server", err)
		}
		return err
	}
	return run("Redirects, Zipf over all", visited, o.clients, links.Visits(load.Zipf(links.Len())))
}

func printBench(p *printer, report benchReport) {
	if len(report.Results) > 0 {
		p.row("WORK", "CLIENTS", "PER SECOND", "P50", "P99")
	}
	for _, r := range report.Results {
		p.row(r.Work, fmt.Sprint(r.Clients), fmt.Sprintf("%.0f", r.PerSecond), fmt.Sprintf("%.2f ms", r.P50Millis), fmt.Sprintf("%.2f ms", r.P99Millis))
	}
	p.linef("Disabled %s with the tag %s.", count(report.LinksDisabled, "link"), report.Tag)
}
