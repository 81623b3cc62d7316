package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/link"
)

func newLinkCommand() *cobra.Command {
	create := newShortenCommand()
	create.Use = "create URL"
	return group("link", "List, change and take down links, and see their clicks",
		create, newLinkListCommand(), newLinkUpdateCommand(), newSwitchCommand("disable", true), newSwitchCommand("enable", false),
		newLinkGetCommand(), newLinkResolveCommand(), newLinkDeleteCommand(), newLinkMoveCommand(),
		newLinkHistoryCommand(), newLinkBinCommand(), newLinkRestoreCommand(),
		newQRCommand(), newLinkStatsCommand(), newLinkTopCommand())
}

func newLinkGetCommand() *cobra.Command {
	command := &cobra.Command{Use: "get CODE", Short: "Show a link", Args: cobra.ExactArgs(1), Example: "  skiff link get menu\n  skiff link get https://go.example/menu"}
	return reading(onLink(command), printLink, func(in invocation) (link.Link, error) {
		domain, code, err := in.link()
		if err != nil {
			return link.Link{}, err
		}
		return domain.GetLink(in.ctx, code)
	})
}

func expiryText(l link.Link) string {
	if l.ExpiresAt == nil {
		return "never"
	}
	return l.ExpiresAt.Format(time.RFC3339)
}

func printLink(p *printer, l link.Link) {
	p.row("Short URL", l.ShortURL)
	p.row("Destination", l.LongURL)
	for i, rule := range l.Rules {
		p.row(fmt.Sprint("Rule ", i+1), rule.When.String()+" → "+rule.LongURL)
	}
	p.row("Status", string(l.Status))
	p.row("Title", cmp.Or(l.Title, "-"))
	p.row("Tags", cmp.Or(strings.Join(l.Tags, ", "), "-"))
	p.row("Created", l.CreatedAt.Format(time.RFC3339)+" by "+l.Account+"/"+l.CreatedBy)
	if l.StartsAt != nil {
		p.row("Starts", l.StartsAt.Format(time.RFC3339))
	}
	p.row("Expires", expiryText(l))
	p.row("Options", cmp.Or(optionsText(l), "-"))
	p.row("Clicks", humanize.Comma(l.ClicksTotal)+" ("+humanize.Comma(l.Clicks24h)+" in the last 24 hours)")
	if l.LastClickedAt != nil {
		p.row("Last click", l.LastClickedAt.Format(time.RFC3339))
	}
}

func optionsText(l link.Link) string {
	var options []string
	if l.Editable {
		options = append(options, "editable")
	}
	if len(l.Rules) > 0 {
		options = append(options, count(len(l.Rules), "rule"))
	}
	if l.HasPassword {
		options = append(options, "password")
	}
	if l.MaxClicks != nil {
		options = append(options, fmt.Sprintf("%d of %d used", l.ClicksUsed, *l.MaxClicks))
	}
	if l.ForwardQuery {
		options = append(options, "forwards query")
	}
	if l.ForwardPath {
		options = append(options, "forwards path")
	}
	return strings.Join(options, ", ")
}

func newLinkListCommand() *cobra.Command {
	var query link.Query
	command := &cobra.Command{
		Use: "list", Short: "List links, newest first", Args: cobra.NoArgs,
		Example: "  skiff link list --tag spring\n  skiff link list --search example.com --limit 0 --json",
	}
	command.Flags().StringVar(&query.Tag, "tag", "", "only links with this tag")
	command.Flags().StringVarP(&query.Text, "search", "q", "", "only links with these words in code, short URL, title, tags or destination")
	command.Flags().StringVar(&query.LongURL, "long-url", "", "only links with exactly this destination")
	command.Flags().StringVar(&query.CreatedBy, "created-by", "", "only links that the person or key of this name or id made")
	command.Flags().StringVar(&query.Account, "account", "", "another account's links, or with * those of all, for admins")
	command.Flags().StringVar(&query.Domain, "domain", "", "only links on this domain")
	command.Flags().StringVar((*string)(&query.Status), "status", "", "only links that are active, flagged, scheduled, exhausted, expired, disabled or blocked")
	addPagingFlags(command, &query.Paging, 50)
	return reading(command, printLinks, func(in invocation) (all link.Page, err error) {
		all.Links, all.NextCursor, err = collect(query.Paging, func(paging link.Paging) ([]link.Link, string, error) {
			query.Paging = paging
			page, err := in.ListLinks(in.ctx, query)
			return page.Links, page.NextCursor, err
		})
		return all, err
	})
}

func printLinks(p *printer, page link.Page) {
	if len(page.Links) == 0 {
		p.row("No links were found.")
		return
	}
	severalDomains := slices.ContainsFunc(page.Links, func(l link.Link) bool { return l.Domain != page.Links[0].Domain })
	p.row(either(severalDomains, "SHORT URL", "CODE"), "STATUS", "CLICKS", "CREATED", "TITLE", "TAGS", "OPTIONS", "DESTINATION")
	for _, l := range page.Links {
		p.row(either(severalDomains, l.ShortURL, l.Code), string(l.Status), humanize.Comma(l.ClicksTotal), l.CreatedAt.Format(time.DateOnly),
			clip(l.Title, 30), clip(strings.Join(l.Tags, ","), 24), cmp.Or(optionsText(l), "-"), clip(l.LongURL, 70))
	}
	p.more(page.NextCursor)
}

func clip(text string, length int) string {
	if characters := []rune(text); len(characters) > length {
		return string(characters[:length-1]) + "…"
	}
	return cmp.Or(text, "-")
}

// blank turns the word by which a flag clears a field into the empty value.
func blank(value, word string) string {
	if value == word {
		return ""
	}
	return value
}
