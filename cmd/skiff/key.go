package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/storage/datadir"
	"github.com/skifflinks/skiff/link"
)

type keyList struct {
	Keys []link.Key `json:"keys"`
}

func newKeyCommand() *cobra.Command {
	create := &cobra.Command{
		Use: "create ACCOUNT", Short: "Make an API key, and print it once", Args: cobra.ExactArgs(1),
		Example: "  skiff key create marketing --name dashboard --read-only",
	}
	name := create.Flags().String("name", "", "the person or program that will use it")
	readOnly := create.Flags().Bool("read-only", false, "may look but not change")
	return group("key", "Manage API keys",
		changing(create, printSecret, func(in invocation) (link.Key, link.Unconfirmed, error) {
			return in.CreateKey(in.ctx, in.args[0], *name, *readOnly)
		}),
		reading(&cobra.Command{Use: "list ACCOUNT", Short: "List an account's keys", Args: cobra.ExactArgs(1), Example: "  skiff key list admin"}, printKeys,
			func(in invocation) (list keyList, err error) {
				list.Keys, err = in.ListKeys(in.ctx, in.args[0])
				return list, err
			}),
		changing(&cobra.Command{
			Use: "revoke ACCOUNT ID", Short: "Stop a key for good; its links stay", Args: cobra.ExactArgs(2), Example: "  skiff key revoke marketing 3fa4c1d09b7e2a56",
		}, func(p *printer, _ done) { p.row("Revoked.") }, func(in invocation) (done, link.Unconfirmed, error) {
			unconfirmed, err := in.RevokeKey(in.ctx, in.args[0], in.args[1])
			return done{1}, unconfirmed, err
		}),
		newKeyInviteCommand(), newKeyRecoverCommand())
}

func printSecret(p *printer, key link.Key) { p.row(key.Secret) }

func printKeys(p *printer, list keyList) {
	p.row("ID", "NAME", "ACCESS", "CREATED")
	for _, key := range list.Keys {
		p.row(key.ID, key.Name, either(key.ReadOnly, "read-only", "read-write"), key.CreatedAt.Format(time.DateOnly))
	}
}

// signInURL is a link.SignInLink with the address before its path.
type signInURL struct {
	URL string `json:"url"`
	link.SignInLink
}

func newKeyInviteCommand() *cobra.Command {
	var invitation link.Invitation
	var front string
	command := &cobra.Command{
		Use: "invite [ACCOUNT]", Short: "Print a link that signs one browser in to the console",
		Long: "Print a link that signs one browser in to the console, once. With ACCOUNT, an admin makes a key there for a colleague, " +
			"whose secret nobody sees. Without, the link is for your own key.",
		Example: "  skiff key invite\n  skiff key invite marketing --name dana --console-url https://sk.example",
	}
	command.Flags().StringVar(&invitation.Name, "name", "", "with ACCOUNT, the person who will use it")
	command.Flags().BoolVar(&invitation.ReadOnly, "read-only", false, "with ACCOUNT, may look but not change")
	command.Flags().StringVar(&front, "console-url", "", "where the browser reaches a node; by default the one that this command calls")
	command.Args = cobra.MatchAll(cobra.MaximumNArgs(1), func(_ *cobra.Command, args []string) error {
		if len(args) == 1 {
			invitation.Account = args[0]
		}
		// A colleague must not end up in the admin's own account because the name was forgotten.
		if invitation.Account == "" && (len(args) == 1 || invitation != link.Invitation{}) {
			return errors.New("name the ACCOUNT in which to make the key")
		}
		if front != "" {
			parsed, err := url.Parse(front)
			if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
				return fmt.Errorf("--console-url %q is not a URL such as https://sk.example", front)
			}
			front = parsed.Scheme + "://" + parsed.Host
		}
		return nil
	})
	return changing(command, func(p *printer, made signInURL) { p.row(made.URL) }, func(in invocation) (signInURL, link.Unconfirmed, error) {
		made, unconfirmed, err := in.CreateSignInLink(in.ctx, invitation)
		if err == nil && !wantsJSON(command) {
			command.PrintErrf("This link works once, until %s.\n", made.ExpiresAt.Format(time.RFC3339))
		}
		return signInURL{cmp.Or(front, in.Server()) + made.Path, made}, unconfirmed, err
	})
}

func newKeyRecoverCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "recover", Short: "Get a new admin key when the last one is lost", Args: cobra.NoArgs,
		Long:    "Get a new key of the account admin. Run it on the host of a running node, as a user who can write to its data directory.",
		Example: "  sudo skiff key recover --data-dir /var/lib/skiff",
	}
	dataDir := offline(command, "a running node's data directory")
	command.RunE = func(command *cobra.Command, _ []string) error { return failed(recoverKey(command, *dataDir)) }
	return command
}

func recoverKey(command *cobra.Command, dataDir string) error {
	if !datadir.InUse(dataDir) {
		return fmt.Errorf("no node is running in %s, or this user may not read it; name its directory with --data-dir", dataDir)
	}
	ticket, withdraw, err := datadir.IssueTicket(dataDir)
	defer withdraw()
	if err != nil {
		return err
	}
	cluster, err := client.New([]string{readLine(dataDir, datadir.ServerFile)}, ticket)
	if err != nil {
		return err
	}
	defer cluster.Close()
	key, unconfirmed, err := cluster.RecoverAdmin(command.Context())
	if err != nil {
		return err
	}
	warnOf(command, unconfirmed)
	return show(command, key, printSecret)
}
