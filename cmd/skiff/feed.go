package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skifflinks/skiff/link"
)

func newFeedCommand() *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List the feeds, and say what is wrong with any", Args: cobra.NoArgs}
	return group("feed", "Have the cluster follow published blocklists",
		newFeedAddCommand(), reading(list, printFeeds, listFeeds), newFeedUpdateCommand(), newFeedDeleteCommand())
}

// addFeedFlags returns what reads them.
func addFeedFlags(flags *pflag.FlagSet) func() link.FeedPatch {
	var every secondsValue
	var except []string
	flags.Var(&every, "every", "how often it is fetched: 5m or more, and for a new feed 1h")
	limit := flags.Int32("max-stopped-links", 0, "hold back an update that would stop more working links; for a new feed 10")
	flags.Var(&listValue{items: &except}, "except", "entries that are not taken from it, comma-separated; replaces the list")
	return func() link.FeedPatch {
		return link.FeedPatch{
			IntervalSeconds: given(flags, "every", int32(every)), MaxStoppedLinks: given(flags, "max-stopped-links", *limit),
			Except: given(flags, "except", except),
		}
	}
}

func printFeedIsDue(p *printer, feed link.Feed) {
	p.linef("The leader fetches %s now, and then every %s. See how that went with: skiff blocklist feed list",
		feed.Name, new(secondsValue(feed.IntervalSeconds)))
}

func newFeedAddCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "add NAME URL", Short: "Follow a list in any form that blocklist add takes", Args: cobra.ExactArgs(2),
		Example: "  skiff blocklist feed add malware https://lists.example/hosts.txt --every 15m",
	}
	readFlags := addFeedFlags(command.Flags())
	return changing(command, printFeedIsDue, func(in invocation) (link.Feed, link.Unconfirmed, error) {
		patch := readFlags()
		patch.URL = link.To(in.args[1])
		return in.CreateFeed(in.ctx, in.args[0], patch)
	})
}

func newFeedUpdateCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "update NAME", Short: "Fetch a feed now, after changing what is given", Args: cobra.ExactArgs(1),
		Example: "  skiff blocklist feed update malware --accept\n  skiff blocklist feed update malware --except docs.example",
	}
	readFlags := addFeedFlags(command.Flags())
	address := command.Flags().String("url", "", "where the list is")
	accept := command.Flags().Bool("accept", false, "let through the update that is held back")
	return changing(command, printFeedIsDue, func(in invocation) (link.Feed, link.Unconfirmed, error) {
		patch := readFlags()
		patch.URL = given(in.flags, "url", *address)
		patch.Accept = *accept
		return in.UpdateFeed(in.ctx, in.args[0], patch)
	})
}

func newFeedDeleteCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "delete NAME", Aliases: []string{"remove"}, Short: "Stop following a feed, and remove its entries", Args: cobra.ExactArgs(1),
	}
	return changing(command, func(p *printer, _ done) { p.linef("Deleted.") }, func(in invocation) (done, link.Unconfirmed, error) {
		unconfirmed, err := in.DeleteFeed(in.ctx, in.args[0])
		return done{1}, unconfirmed, err
	})
}

type feedList struct {
	Feeds []link.Feed `json:"feeds"`
}

func listFeeds(in invocation) (list feedList, err error) {
	list.Feeds, err = in.ListFeeds(in.ctx)
	return list, err
}

func printFeeds(p *printer, list feedList) {
	if len(list.Feeds) == 0 {
		p.row("The cluster follows no feeds.")
		return
	}
	p.row("NAME", "HOST", "EVERY", "LIMIT", "ENTRIES", "STATUS", "CHECKED")
	for _, feed := range list.Feeds {
		checked := "never"
		if feed.CheckedAt != nil {
			checked = feed.CheckedAt.Format(time.RFC3339)
		}
		p.row(feed.Name, feed.Host, new(secondsValue(feed.IntervalSeconds)).String(), fmt.Sprint(feed.MaxStoppedLinks),
			humanize.Comma(feed.Entries), string(feed.Status), checked)
	}
	for _, feed := range list.Feeds {
		if feed.Problem != "" {
			p.linef("%s: %s.", feed.Name, feed.Problem)
		}
		if feed.HeldLinks > 0 {
			p.linef("  Most would be stopped by %s.", strings.Join(feed.HeldEntries, ", "))
			p.linef("  Run skiff blocklist feed update %s with --accept, or with --except and the entries that are wrong.", feed.Name)
		}
		if feed.UnreadableLines > 0 {
			p.linef("%s: %s could not be read.", feed.Name, count(int(feed.UnreadableLines), "line"))
		}
		if len(feed.Except) > 0 {
			p.linef("%s: except %s", feed.Name, strings.Join(feed.Except, ", "))
		}
	}
}
