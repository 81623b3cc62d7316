package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/link"
)

func newShortenCommand() *cobra.Command {
	var draft link.Draft
	var idempotencyKey string
	command := &cobra.Command{
		Use:   "shorten URL",
		Short: "Make a short link, and print it",
		Example: `  skiff shorten https://example.com/a/long/address
  skiff shorten example.com/menu --alias menu --expires-at 2031-03-01T12:00:00+01:00
  skiff shorten example.com/offer --domain go.example --max-clicks 1 --password-file -
  skiff shorten example.com/app --editable --rule 'os=ios https://apps.apple.com/app/id1'
  skiff shorten https://bugs.example.com/browse --alias bugs --forward-path`,
		Args: cobra.ExactArgs(1),
	}
	flags := command.Flags()
	flags.StringVar(&draft.Alias, "alias", "", "the code to use, in place of a generated one")
	flags.StringVar(&draft.ExpiresAt, "expires-at", "", "when the link stops working, in RFC 3339 with an offset")
	flags.StringVar(&draft.Title, "title", "", "a name for people")
	flags.StringArrayVar(&draft.Tags, "tag", nil, "a tag; may be repeated")
	flags.IntVar(&draft.RedirectStatus, "redirect-status", 0, "302, 307, 301 or 308 (default 302)")
	flags.StringVar(&draft.Domain, "domain", "", "the short domain, if not the default one")
	flags.BoolVar(&draft.ForwardQuery, "forward-query", false, "merge each visitor's query into the destination's")
	flags.StringVar(&draft.StartsAt, "starts-at", "", "when the link starts to work, in RFC 3339 with an offset")
	flags.Var((*clickLimitValue)(&draft.MaxClicks), "max-clicks", "how many visitors to let through")
	flags.BoolVar(&draft.Reuse, "reuse", false, "print your working link with this destination and the same options, if there is one")
	flags.Var((*secondsValue)(&draft.ExpiresIn), "expires-in", "how long the link works, such as 36h or 90d")
	editable := flags.Bool("editable", false, "let its destination be changed later; --editable=false makes it fixed (default: as the domain says)")
	flags.BoolVar(&draft.ForwardPath, "forward-path", false, "add what follows the code and a slash to the destination's path")
	ruleFlags := addRuleFlags(command)
	addPasswordFlag(command)
	flags.StringVar(&idempotencyKey, "idempotency-key", "", "makes it safe to run the command again")
	return remote(command, func(command *cobra.Command, cluster *client.Client, args []string) error {
		rules, err := ruleFlags.read()
		if err != nil {
			return err
		}
		if draft.Password, err = readPassword(command); err != nil {
			return err
		}
		draft.LongURL = args[0]
		draft.Rules = rules.Value
		if flags.Changed("editable") {
			draft.Editable = editable
		}
		created, err := cluster.CreateLinkOnce(command.Context(), draft, cmp.Or(idempotencyKey, rand.Text()))
		if refusal, ok := errors.AsType[*link.Error](err); ok && len(refusal.Suggestions) > 0 {
			return fmt.Errorf("%w, such as %s", err, strings.Join(refusal.Suggestions, ", "))
		} else if err != nil {
			return err
		}
		return show(command, created, func(p *printer, created link.Link) { p.row(created.ShortURL) })
	})
}
