package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/link"
)

func newLinkMoveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "move (CODE | --from ACCOUNT (--tag TAG | --all)) --to ACCOUNT",
		Short: "Give links to another account, with their statistics; for admins",
		Example: "  skiff link move menu --to events\n  skiff link move --from marketing --tag spring --to events\n" +
			"  skiff link move --from marketing --all --to brand",
	}
	flags := command.Flags()
	to := flags.String("to", "", "the account that gets them")
	from := flags.String("from", "", "the account that has them now")
	tag := flags.String("tag", "", "with --from, its links with this tag")
	all := flags.Bool("all", false, "with --from, all its links")
	command.Args = func(_ *cobra.Command, args []string) error {
		isOne := len(args) == 1 && *from == "" && *tag == "" && !*all
		isMany := len(args) == 0 && *from != "" && (*tag != "") != *all
		if *to == "" || !isOne && !isMany {
			return errors.New("give --to, and either a CODE, or --from with one of --tag and --all")
		}
		return nil
	}
	onLink(command).MarkFlagsMutuallyExclusive("from", "domain")
	return changing(command, func(p *printer, d done) { p.linef("%s moved to %s.", count(d.Changed, "link"), *to) },
		func(in invocation) (done, link.Unconfirmed, error) {
			if *tag != "" {
				moved, unconfirmed, err := in.ChangeTag(in.ctx, *from, *tag, link.TagPatch{Account: link.To(*to)}, progressOf(command))
				return done{moved}, unconfirmed, err
			}
			if *all {
				moved, unconfirmed, err := in.MoveLinks(in.ctx, *from, "", *to)
				return done{moved}, unconfirmed, err
			}
			_, unconfirmed, err := in.updateLink(link.Patch{Account: link.To(*to)})
			return done{1}, unconfirmed, err
		})
}
