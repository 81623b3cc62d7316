package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/datadir"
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
		newKeyRecoverCommand())
}

func printSecret(p *printer, key link.Key) { p.row(key.Secret) }

func printKeys(p *printer, list keyList) {
	p.row("ID", "NAME", "ACCESS", "CREATED")
	for _, key := range list.Keys {
		p.row(key.ID, key.Name, either(key.ReadOnly, "read-only", "read-write"), key.CreatedAt.Format(time.DateOnly))
	}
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
