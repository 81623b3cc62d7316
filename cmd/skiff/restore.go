package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/internal/server/node"
)

// offline adds the flags of a command that works on a stopped node, and returns its data directory.
func offline(command *cobra.Command, usage string) *string {
	addJSONFlag(command)
	return command.Flags().String("data-dir", cmp.Or(os.Getenv("SKIFF_DATA_DIR"), node.DefaultConfig().DataDir), usage)
}

func newRestoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "restore FILE", Short: "Seed a new cluster from a backup", Args: cobra.ExactArgs(1),
		Long: `Seed the first node of a new cluster from a backup. Restore on one node only;
the others start empty and join it. With - the backup is read from standard input.`,
		Example: "  skiff restore skiff.backup --data-dir /var/lib/skiff\n  skiff serve --data-dir /var/lib/skiff",
	}
	dataDir := offline(command, "a new or empty directory")
	command.RunE = func(command *cobra.Command, args []string) error {
		if args[0] == standardStream && isTerminal(os.Stdin) {
			return errors.New("standard input is a terminal; pipe a backup into it, or name a file")
		}
		revival, err := restore(command.Context(), args[0], *dataDir)
		if err != nil {
			return failed(err)
		}
		return failed(show(command, revival, func(p *printer, revival node.Revival) { printRevival(p, revival, *dataDir) }))
	}
	return command
}

// restore first copies what comes through a pipe, since a backup is verified before it is loaded.
func restore(ctx context.Context, path, dataDir string) (node.Revival, error) {
	info, err := os.Stat(path)
	isPipe := err == nil && info.Mode()&os.ModeNamedPipe != 0
	if path != standardStream && !isPipe {
		return node.Restore(path, dataDir, quietLogger())
	}
	input, err := openInput(path)
	if err != nil {
		return node.Revival{}, err
	}
	defer func() { _ = input.Close() }()
	copied, err := newSpool(dataDir)
	if err != nil {
		return node.Revival{}, err
	}
	defer copied.discard()
	if _, err := copied.fill(ctx, input); err != nil {
		return node.Revival{}, fmt.Errorf("nothing was restored: %w", err)
	}
	revival, err := node.Restore(copied.Name(), dataDir, quietLogger())
	if err != nil {
		return revival, errors.New(strings.ReplaceAll(err.Error(), copied.Name(), "the input"))
	}
	return revival, nil
}

func newRecoverCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "recover", Short: "Revive a cluster that lost its majority for good", Args: cobra.NoArgs,
		Long: `Make a stopped node the only member of a new cluster, with all that it holds.

Use it only when a majority of the voters is gone for good, and on the survivor
with the highest applied index in skiff status. Without --accept-loss it only
says what may be lost. The other old nodes cannot join the new cluster: empty
their data directories first.`,
		Example: "  skiff cluster recover --data-dir /var/lib/skiff --accept-loss",
	}
	dataDir := offline(command, "the surviving node's data directory")
	accepted := command.Flags().Bool("accept-loss", false, "go ahead, although the latest writes may be lost")
	command.RunE = func(command *cobra.Command, _ []string) error {
		revival, err := node.Recover(*dataDir, *accepted, quietLogger())
		if err != nil {
			return failed(err)
		}
		if *accepted {
			return failed(show(command, revival, func(p *printer, revival node.Revival) { printRevival(p, revival, *dataDir) }))
		}
		return failed(errors.Join(show(command, revival, printLoss), errors.New("nothing was changed; to go ahead, add --accept-loss")))
	}
	return command
}

func printLoss(p *printer, revival node.Revival) {
	p.linef("The data holds %s, and is current up to %s.", count(revival.Links, "link"), revival.CurrentAt.Format(time.RFC3339))
	p.row("Later writes may be lost: such links will be 404, and what was taken down since works again. Their generated codes are never issued again.")
}

func printRevival(p *printer, revival node.Revival, dataDir string) {
	printLoss(p, revival)
	p.row()
	p.linef("%s is now the only node of a new cluster, with the old one's API keys. Next:", dataDir)
	p.linef("  1. Make sure that every node of the old cluster is stopped.")
	p.linef("  2. skiff serve --data-dir %s", dataDir)
	p.linef("  3. Start empty nodes with --join.")
	p.linef("  4. skiff cluster unfreeze-aliases, once you accept that lost aliases can be taken by others.")
}
