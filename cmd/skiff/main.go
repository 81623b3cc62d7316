// Command skiff runs a node of the Skiff URL shortener, and talks to a cluster of them.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

const (
	exitFailed = 1
	exitUsage  = 2
)

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal then ends the process at once.
	context.AfterFunc(ctx, stop)

	command, err := newRootCommand().ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	message := printable(strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "; "))
	if _, ran := errors.AsType[failure](err); ran {
		fmt.Fprintln(os.Stderr, "skiff:", message)
		return exitFailed
	}
	fmt.Fprintf(os.Stderr, "skiff: %s (see %s --help)\n", message, command.CommandPath())
	return exitUsage
}

func newRootCommand() *cobra.Command {
	root := group("skiff", "Skiff is a URL shortener that replicates every link",
		newServeCommand(), stopsWithTerminal(newDevCommand()), newShortenCommand(), newStatusCommand(), newClusterCommand(),
		newLinkCommand(), newStatsCommand(), newTagCommand(), newWebhookCommand(),
		newDomainCommand(), newAccountCommand(), newMemberCommand(), newGroupCommand(), newKeyCommand(),
		newBlocklistCommand(), newSettingsCommand(), newAuditCommand(),
		stopsWithTerminal(newImportCommand()), newExportCommand(), stopsWithTerminal(newBackupCommand()),
		stopsWithTerminal(newRestoreCommand()), newBenchCommand(), newVersionCommand())
	root.SilenceErrors, root.SilenceUsage = true, true
	return root
}

// group makes a command that only holds others.
func group(use, short string, members ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{
		Use: use, Short: short, SuggestionsMinimumDistance: 2, Args: cobra.ArbitraryArgs,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return command.Help()
			}
			if similar := command.SuggestionsFor(args[0]); len(similar) > 0 {
				return fmt.Errorf("unknown command %q; did you mean %s?", args[0], strings.Join(similar, " or "))
			}
			return fmt.Errorf("unknown command %q", args[0])
		},
	}
	command.AddCommand(members...)
	return command
}

// failure is an error of a command that was used rightly. Any other is wrong usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// failed marks an error, if there is one, as a failure.
func failed(err error) error {
	if err == nil {
		return nil
	}
	return failure{err}
}
