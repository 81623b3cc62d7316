package main

import (
	"cmp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/link"
)

func newLinkDeleteCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "delete CODE", Short: "Move a link to the bin for 30 days; its code is never given to another", Args: cobra.ExactArgs(1),
		Example: "  skiff link delete menu\n  skiff link delete menu --permanent",
	}
	permanent := command.Flags().Bool("permanent", false, "skip the bin, or take the link out of it for good")
	return changing(onLink(command), func(p *printer, _ done) { p.row("Deleted. Visitors get 410, and the code stays taken.") },
		func(in invocation) (done, link.Unconfirmed, error) {
			domain, code, err := in.link()
			if err != nil {
				return done{}, nil, err
			}
			remove := domain.DeleteLink
			if *permanent {
				remove = domain.DeleteLinkPermanently
			}
			unconfirmed, err := remove(in.ctx, code)
			return done{1}, unconfirmed, err
		})
}

func newLinkRestoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "restore CODE", Short: "Bring a deleted link back from the bin, as it was", Args: cobra.ExactArgs(1),
		Example: "  skiff link restore menu",
	}
	return changing(onLink(command), printLink, func(in invocation) (link.Link, link.Unconfirmed, error) {
		domain, code, err := in.link()
		if err != nil {
			return link.Link{}, nil, err
		}
		return domain.RestoreLink(in.ctx, code)
	})
}

func newLinkBinCommand() *cobra.Command {
	command := &cobra.Command{Use: "bin", Short: "List the deleted links that can be restored", Args: cobra.NoArgs}
	account := command.Flags().String("account", "", "another account's bin, for admins")
	var start link.Paging
	addPagingFlags(command, &start, 50)
	return reading(command, printBin, func(in invocation) (all link.BinPage, err error) {
		all.Deleted, all.NextCursor, err = collect(start, func(paging link.Paging) ([]link.DeletedLink, string, error) {
			page, err := in.ListBin(in.ctx, *account, paging)
			return page.Deleted, page.NextCursor, err
		})
		return all, err
	})
}

func printBin(p *printer, page link.BinPage) {
	if len(page.Deleted) == 0 {
		p.row("The bin is empty.")
		return
	}
	p.row("SHORT URL", "DELETED", "RESTORABLE UNTIL", "TITLE", "DESTINATION")
	for _, d := range page.Deleted {
		p.row(d.Link.ShortURL, d.DeletedAt.Format(time.RFC3339), d.RestorableUntil.Format(time.RFC3339),
			clip(d.Link.Title, 30), clip(d.Link.LongURL, 70))
	}
	p.more(page.NextCursor)
}

func newLinkHistoryCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "history CODE", Short: "Show who changed a link, and what, newest first", Args: cobra.ExactArgs(1),
		Example: "  skiff link history menu",
	}
	var start link.Paging
	addPagingFlags(command, &start, 50)
	return reading(onLink(command), printHistory, func(in invocation) (all link.HistoryPage, err error) {
		domain, code, err := in.link()
		if err != nil {
			return all, err
		}
		all.Revisions, all.NextCursor, err = collect(start, func(paging link.Paging) ([]link.Revision, string, error) {
			page, err := domain.History(in.ctx, code, paging)
			return page.Revisions, page.NextCursor, err
		})
		return all, err
	})
}

func printHistory(p *printer, page link.HistoryPage) {
	p.row("TIME", "BY", "ACTION", "CHANGE")
	for _, revision := range page.Revisions {
		when, by := revision.Time.Format(time.RFC3339), strings.TrimPrefix(revision.Account+"/"+revision.By, "/")
		if len(revision.Changes) == 0 {
			p.row(when, by, revision.Action, "-")
		}
		for _, change := range revision.Changes {
			p.row(when, by, revision.Action, change.Field+": "+cmp.Or(change.From, "none")+" → "+cmp.Or(change.To, "none"))
		}
	}
	p.more(page.NextCursor)
}
