package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/link"
)

func newLinkUpdateCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "update CODE", Short: "Change a link's expiry, title, tags, options or moderation, or where an editable one leads",
		Args: cobra.ExactArgs(1),
		Example: "  skiff link update menu --title 'Spring menu' --tag spring --expires-at never\n  skiff link update aB3dE9x --moderation blocked\n" +
			"  skiff link update menu --long-url example.com/menu/summer",
	}
	longURL := command.Flags().String("long-url", "", "a new destination, if the link was created editable")
	ruleFlags := addRuleFlags(command)
	noRules := command.Flags().Bool("no-rules", false, "remove the rules of an editable link; --rule and --rules-file replace them all")
	command.MarkFlagsMutuallyExclusive("rule", "rules-file", "no-rules")
	expiry := command.Flags().String("expires-at", "", "an RFC 3339 time with an offset, or never")
	title := command.Flags().String("title", "", "a name for people")
	tags := command.Flags().StringArray("tag", nil, "replaces the tags; may be repeated, and '' leaves none")
	moderation := command.Flags().String("moderation", "", "flagged, blocked or none, for admins")
	forwardQuery := command.Flags().Bool("forward-query", false, "merge each visitor's query into the destination's; --forward-query=false stops it")
	start := command.Flags().String("starts-at", "", "when the link starts to work, in RFC 3339 with an offset, or now")
	var maxClicks clickLimitValue
	command.Flags().Var(&maxClicks, "max-clicks", "how many visitors to let through, those so far included, or none")
	addPasswordFlag(command)
	noPassword := command.Flags().Bool("no-password", false, "stop asking visitors for a password")
	needsAFlag(command)
	command.MarkFlagsMutuallyExclusive(passwordFlag, "no-password")
	return changing(onLink(command), printLink, func(in invocation) (link.Link, link.Unconfirmed, error) {
		rules, err := ruleFlags.read()
		if err != nil {
			return link.Link{}, nil, err
		}
		rules.Set = rules.Set || *noRules
		password, err := readPassword(command)
		if err != nil {
			return link.Link{}, nil, err
		}
		if len(*tags) == 1 && (*tags)[0] == "" {
			*tags = nil
		}
		return in.updateLink(link.Patch{
			LongURL: given(in.flags, "long-url", *longURL), Rules: rules,
			ExpiresAt: given(in.flags, "expires-at", blank(*expiry, "never")), Title: given(in.flags, "title", *title),
			Tags: given(in.flags, "tag", *tags), Moderation: given(in.flags, "moderation", link.Status(blank(*moderation, "none"))),
			ForwardQuery: given(in.flags, "forward-query", *forwardQuery), StartsAt: given(in.flags, "starts-at", blank(*start, "now")),
			MaxClicks: given(in.flags, "max-clicks", int32(maxClicks)), Password: link.Change[string]{Set: password != "" || *noPassword, Value: password},
		})
	})
}

func newSwitchCommand(verb string, disabled bool) *cobra.Command {
	command := &cobra.Command{
		Use: verb + " (CODE | --tag TAG)", Short: strings.ToUpper(verb[:1]) + verb[1:] + " a link, or all links with a tag",
		Example: "  skiff link " + verb + " menu\n  skiff link " + verb + " --tag spring",
	}
	tag := command.Flags().String("tag", "", "all links with this tag, on every domain")
	account := command.Flags().String("account", "", "with --tag, another account's links, for admins")
	command.Args = func(command *cobra.Command, args []string) error {
		if *tag != "" {
			return cobra.ExactArgs(0)(command, args)
		}
		return cobra.ExactArgs(1)(command, args)
	}
	onLink(command).MarkFlagsMutuallyExclusive("tag", "domain")
	return changing(command, func(p *printer, d done) { p.linef("%s %sd.", count(d.Changed, "link"), verb) },
		func(in invocation) (done, link.Unconfirmed, error) {
			if *tag != "" {
				changed, unconfirmed, err := in.ChangeTag(in.ctx, *account, *tag, link.TagPatch{Disabled: link.To(disabled)}, progressOf(command))
				return done{changed}, unconfirmed, err
			}
			_, unconfirmed, err := in.updateLink(link.Patch{Disabled: link.To(disabled)})
			return done{1}, unconfirmed, err
		})
}

// clickLimitValue is a flag for max_clicks. It refuses 0, which a person means as no visitors and the API takes as no limit.
type clickLimitValue int32

func (*clickLimitValue) String() string { return "" }
func (*clickLimitValue) Type() string   { return "limit" }

func (v *clickLimitValue) Set(text string) error {
	if text == "none" {
		*v = 0
		return nil
	}
	limit, err := strconv.ParseInt(text, 10, 32)
	if err != nil || limit < 1 {
		return errors.New("write a whole number from 1 to 2147483647, or none")
	}
	*v = clickLimitValue(limit)
	return nil
}
