package main

import (
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/link"
)

func newTagCommand() *cobra.Command {
	return group("tag", "List, rename, merge and remove tags", newTagListCommand(), newTagRenameCommand(), newTagRemoveCommand())
}

func addOtherAccountFlag(command *cobra.Command) *string {
	return command.Flags().String("account", "", "another account, for admins")
}

func newTagListCommand() *cobra.Command {
	var paging link.Paging
	command := &cobra.Command{Use: "list", Short: "List tags, with their links and clicks", Args: cobra.NoArgs, Example: "  skiff tag list"}
	account := addOtherAccountFlag(command)
	addPagingFlags(command, &paging, 0)
	return reading(command, printTags, func(in invocation) (list link.TagPage, err error) {
		list.Tags, list.NextCursor, err = collect(paging, func(paging link.Paging) ([]link.Tag, string, error) {
			page, err := in.ListTags(in.ctx, *account, paging)
			return page.Tags, page.NextCursor, err
		})
		return list, err
	})
}

func printTags(p *printer, list link.TagPage) {
	if len(list.Tags) == 0 {
		p.row("No link has a tag.")
		return
	}
	p.row("TAG", "LINKS", "CLICKS")
	for _, tag := range list.Tags {
		p.row(tag.Name, humanize.Comma(tag.Links), humanize.Comma(tag.Clicks))
	}
	p.more(list.NextCursor)
}

func newTagRenameCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "rename TAG NAME", Aliases: []string{"merge"}, Short: "Give a tag another name, or merge it into the tag with that name",
		Args: cobra.ExactArgs(2), Example: "  skiff tag rename spring spring-2031\n  skiff tag merge sprng spring",
	}
	account := addOtherAccountFlag(command)
	return changing(command, printRetagged, func(in invocation) (done, link.Unconfirmed, error) {
		changed, unconfirmed, err := in.ChangeTag(in.ctx, *account, in.args[0], link.TagPatch{Name: link.To(in.args[1])}, progressOf(command))
		return done{changed}, unconfirmed, err
	})
}

func newTagRemoveCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "remove TAG", Short: "Take a tag off all its links, which stay", Args: cobra.ExactArgs(1), Example: "  skiff tag remove draft",
	}
	account := addOtherAccountFlag(command)
	return changing(command, printRetagged, func(in invocation) (done, link.Unconfirmed, error) {
		changed, unconfirmed, err := in.RemoveTag(in.ctx, *account, in.args[0], progressOf(command))
		return done{changed}, unconfirmed, err
	})
}

func printRetagged(p *printer, d done) { p.linef("%s changed.", count(d.Changed, "link")) }

// progressOf reports on standard error, so that the result is all that a script reads.
func progressOf(command *cobra.Command) func(link.Progress) {
	return func(progress link.Progress) {
		command.PrintErrf("%s changed, %s to go\n", humanize.Comma(int64(progress.Changed)), humanize.Comma(progress.Remaining))
	}
}
