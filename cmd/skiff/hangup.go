package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// catchHangups keeps SIGHUP from ending the process, for the rest of its life.
func catchHangups() <-chan os.Signal {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	return hangups
}

// onHangup calls act for each hangup, until ctx ends.
func onHangup(ctx context.Context, hangups <-chan os.Signal, act func()) {
	for {
		select {
		case <-hangups:
			act()
		case <-ctx.Done():
			return
		}
	}
}

// stopsWithTerminal makes a closed terminal act as Ctrl-C, for a command that has something to clean up.
// Under nohup the command goes on.
func stopsWithTerminal(command *cobra.Command) *cobra.Command {
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, stop := context.WithCancel(command.Context())
		defer stop()
		if !signal.Ignored(syscall.SIGHUP) {
			go onHangup(ctx, catchHangups(), stop)
		}
		command.SetContext(ctx)
		return run(command, args)
	}
	return command
}
