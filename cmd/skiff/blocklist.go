package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/link"
)

type blocklistChange func(*client.Client, context.Context, []string) (int, link.Unconfirmed, error)

func newBlocklistCommand() *cobra.Command {
	return group("blocklist", "Block destinations, for new links and those that exist",
		newBlocklistAddCommand(), newBlocklistRemoveCommand(), newBlocklistListCommand(), newFeedCommand())
}

func newBlocklistListCommand() *cobra.Command {
	var paging link.Paging
	command := &cobra.Command{Use: "list", Short: "Print the blocklist", Args: cobra.NoArgs}
	addPagingFlags(command, &paging, 0)
	return reading(command, func(p *printer, page link.BlocklistPage) {
		for _, entry := range page.Entries {
			p.row(entry)
		}
		p.more(page.NextCursor)
	}, func(in invocation) (all link.BlocklistPage, err error) {
		all.Entries, all.NextCursor, err = collect(paging, func(paging link.Paging) ([]string, string, error) {
			page, err := in.ListBlocklist(in.ctx, paging)
			return page.Entries, page.NextCursor, err
		})
		return all, err
	})
}

func newBlocklistAddCommand() *cobra.Command {
	command := takingEntries("add", "Block domains, with their subdomains, and URL prefixes")
	command.Example += "\n  skiff blocklist add --file urlhaus.csv --dry-run"
	dryRun := command.Flags().Bool("dry-run", false, "say which links would stop, and change nothing")
	return remote(command, func(command *cobra.Command, cluster *client.Client, args []string) error {
		if *dryRun {
			return tryBlocklist(command, cluster, args)
		}
		return changeBlocklist(command, cluster, args, "added", (*client.Client).AddToBlocklist)
	})
}

func newBlocklistRemoveCommand() *cobra.Command {
	command := takingEntries("remove", "Take entries off the blocklist, and keep feeds from bringing them back")
	return remote(command, func(command *cobra.Command, cluster *client.Client, args []string) error {
		return changeBlocklist(command, cluster, args, "removed", (*client.Client).RemoveFromBlocklist)
	})
}

func changeBlocklist(command *cobra.Command, cluster *client.Client, args []string, past string, change blocklistChange) error {
	var unconfirmed link.Unconfirmed
	var load blocklistLoad
	err := load.run(command, args, func(entries []string) (err error) {
		var changed int
		changed, unconfirmed, err = change(cluster, command.Context(), entries)
		load.Changed += changed
		return err
	})
	if err != nil {
		return err
	}
	warnOf(command, unconfirmed)
	err = show(command, &load, func(p *printer, l *blocklistLoad) {
		p.linef("%d of %d %s; the rest made no difference.", l.Changed, l.Entries, past)
		l.printSkipped(p)
	})
	return errors.Join(err, load.failure())
}

// namedLinks is how many of the links that would stop are shown.
const namedLinks = 10

type blocklistTrial struct {
	blocklistLoad
	DryRun       bool        `json:"dry_run"`
	StoppedLinks int         `json:"stopped_links"`
	MostClicked  []link.Link `json:"most_clicked"`
	// stopped holds short URLs, since entries of several calls may stop one link.
	stopped map[string]bool
}

func tryBlocklist(command *cobra.Command, cluster *client.Client, args []string) error {
	trial := &blocklistTrial{DryRun: true, MostClicked: []link.Link{}, stopped: map[string]bool{}}
	err := trial.run(command, args, func(entries []string) error {
		for paging := (link.Paging{Limit: link.MaxPageSize}); ; {
			page, err := cluster.TryBlocklist(command.Context(), entries, paging)
			trial.note(page.Links)
			if paging.Cursor = page.NextCursor; err != nil || paging.Cursor == "" {
				return err
			}
		}
	})
	if err != nil {
		return err
	}
	return errors.Join(show(command, trial, printTrial), trial.failure())
}

func (t *blocklistTrial) note(links []link.Link) {
	for _, stopped := range links {
		if !t.stopped[stopped.ShortURL] {
			t.stopped[stopped.ShortURL] = true
			t.MostClicked = append(t.MostClicked, stopped)
		}
	}
	t.StoppedLinks = len(t.stopped)
	slices.SortStableFunc(t.MostClicked, func(a, b link.Link) int { return cmp.Compare(b.ClicksTotal, a.ClicksTotal) })
	t.MostClicked = t.MostClicked[:min(len(t.MostClicked), namedLinks)]
}

func printTrial(p *printer, trial *blocklistTrial) {
	p.linef("%s would stop %s.", either(trial.Entries == 1, "The entry", fmt.Sprintf("The %d entries", trial.Entries)),
		count(trial.StoppedLinks, "working link"))
	if trial.StoppedLinks > 0 {
		p.row("CLICKS", "SHORT URL", "ACCOUNT", "DESTINATION")
	}
	for _, stopped := range trial.MostClicked {
		p.row(humanize.Comma(stopped.ClicksTotal), stopped.ShortURL, stopped.Account, clip(stopped.LongURL, 60))
	}
	trial.printSkipped(p)
	p.linef("This was a dry run: nothing was changed.")
}
