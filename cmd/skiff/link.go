package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/link"
)

func newLinkCommand() *cobra.Command {
	create := newShortenCommand()
	create.Use = "create URL"
	return group("link", "List, change and take down links",
		create, newLinkListCommand(), newLinkUpdateCommand(), newSwitchCommand("disable", true), newSwitchCommand("enable", false), newQRCommand(),
		reading(&cobra.Command{Use: "get CODE", Short: "Show a link", Args: cobra.ExactArgs(1), Example: "  skiff link get menu"}, printLink,
			func(in invocation) (link.Link, error) { return in.GetLink(in.ctx, in.args[0]) }),
		reading(&cobra.Command{
			Use: "resolve SHORT_URL", Short: "Say where a short URL or a code leads", Args: cobra.ExactArgs(1), Example: "  skiff link resolve https://sk.example/menu",
		}, func(p *printer, found link.Resolution) { p.row(found.Code, string(found.Status), found.LongURL) },
			func(in invocation) (link.Resolution, error) { return in.Resolve(in.ctx, in.args[0]) }),
		changing(&cobra.Command{
			Use: "delete CODE", Short: "Remove a link for good; its code can never be used again", Args: cobra.ExactArgs(1), Example: "  skiff link delete menu",
		}, func(p *printer, _ done) { p.row("Deleted. Visitors get 410, and the code stays taken.") },
			func(in invocation) (done, link.Unconfirmed, error) {
				unconfirmed, err := in.DeleteLink(in.ctx, in.args[0])
				return done{1}, unconfirmed, err
			}))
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
	p.row("Status", string(l.Status))
	p.row("Title", cmp.Or(l.Title, "-"))
	p.row("Tags", cmp.Or(strings.Join(l.Tags, ", "), "-"))
	p.row("Created", l.CreatedAt.Format(time.RFC3339)+" by "+l.Account+"/"+l.CreatedBy)
	p.row("Expires", expiryText(l))
}

func newLinkListCommand() *cobra.Command {
	var query link.Query
	command := &cobra.Command{
		Use: "list", Short: "List links, newest first", Args: cobra.NoArgs,
		Example: "  skiff link list --tag spring\n  skiff link list --search example.com --limit 0 --json",
	}
	command.Flags().StringVar(&query.Tag, "tag", "", "only links with this tag")
	command.Flags().StringVarP(&query.Text, "search", "q", "", "only links with this text in code, title or destination")
	command.Flags().StringVar(&query.Account, "account", "", "another account's links, for admins")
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
	p.row("CODE", "STATUS", "CREATED", "TITLE", "TAGS", "DESTINATION")
	for _, l := range page.Links {
		p.row(l.Code, string(l.Status), l.CreatedAt.Format(time.DateOnly), clip(l.Title, 30), clip(strings.Join(l.Tags, ","), 24), clip(l.LongURL, 70))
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

func newLinkUpdateCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "update CODE", Short: "Change a link's expiry, title, tags or moderation", Args: cobra.ExactArgs(1),
		Example: "  skiff link update menu --title 'Spring menu' --tag spring --expires-at never\n  skiff link update aB3dE9x --moderation blocked",
	}
	expiry := command.Flags().String("expires-at", "", "an RFC 3339 time with an offset, or never")
	title := command.Flags().String("title", "", "a name for people")
	tags := command.Flags().StringArray("tag", nil, "replaces the tags; may be repeated, and '' leaves none")
	moderation := command.Flags().String("moderation", "", "flagged, blocked or none, for admins")
	needsAFlag(command)
	return changing(command, printLink, func(in invocation) (link.Link, link.Unconfirmed, error) {
		if len(*tags) == 1 && (*tags)[0] == "" {
			*tags = nil
		}
		return in.UpdateLink(in.ctx, in.args[0], link.Patch{
			ExpiresAt: given(in.flags, "expires-at", blank(*expiry, "never")), Title: given(in.flags, "title", *title),
			Tags: given(in.flags, "tag", *tags), Moderation: given(in.flags, "moderation", link.Status(blank(*moderation, "none"))),
		})
	})
}

func newSwitchCommand(verb string, disabled bool) *cobra.Command {
	command := &cobra.Command{
		Use: verb + " (CODE | --tag TAG)", Short: strings.ToUpper(verb[:1]) + verb[1:] + " a link, or all links with a tag",
		Example: "  skiff link " + verb + " menu\n  skiff link " + verb + " --tag spring",
	}
	tag := command.Flags().String("tag", "", "all links with this tag")
	account := command.Flags().String("account", "", "with --tag, another account's links, for admins")
	command.Args = func(command *cobra.Command, args []string) error {
		if *tag != "" {
			return cobra.ExactArgs(0)(command, args)
		}
		return cobra.ExactArgs(1)(command, args)
	}
	return changing(command, func(p *printer, d done) { p.linef("%s %sd.", count(d.Changed, "link"), verb) },
		func(in invocation) (done, link.Unconfirmed, error) {
			if *tag != "" {
				changed, unconfirmed, err := in.UpdateTag(in.ctx, *account, *tag, disabled)
				return done{changed}, unconfirmed, err
			}
			_, unconfirmed, err := in.UpdateLink(in.ctx, in.args[0], link.Patch{Disabled: link.To(disabled)})
			return done{1}, unconfirmed, err
		})
}

func newQRCommand() *cobra.Command {
	type saved struct {
		File string `json:"file"`
	}
	return reading(&cobra.Command{
		Use: "qr CODE FILE", Short: "Save a link's QR code as a .png or .svg file", Args: cobra.ExactArgs(2), Example: "  skiff link qr menu menu.svg",
	}, func(p *printer, s saved) { p.linef("Saved %s.", s.File) }, func(in invocation) (saved, error) {
		file := in.args[1]
		image, err := in.QRCode(in.ctx, in.args[0], strings.ToLower(strings.TrimPrefix(filepath.Ext(file), ".")))
		if err == nil {
			err = os.WriteFile(file, image, 0o644) //nolint:gosec // It is made to be published.
		}
		return saved{file}, err
	})
}
