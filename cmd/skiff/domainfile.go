package main

import (
	"cmp"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/link"
)

func newDomainFileCommand() *cobra.Command {
	return group("file", "Manage a domain's logo, favicon.ico, robots.txt and files under .well-known/",
		newFilePutCommand(), newFileGetCommand(), newFileRemoveCommand())
}

func newFilePutCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "put DOMAIN NAME FILE", Short: "Have a domain serve FILE, or with - standard input, as NAME", Args: cobra.ExactArgs(3),
		Example: "  skiff domain file put go.example logo logo.svg\n" +
			"  skiff domain file put go.example .well-known/assetlinks.json assetlinks.json",
	}
	return changing(command, printDomainSettings, func(in invocation) (link.Domain, link.Unconfirmed, error) {
		file, err := openInput(in.args[2])
		if err != nil {
			return link.Domain{}, nil, err
		}
		defer func() { _ = file.Close() }()
		content, err := io.ReadAll(io.LimitReader(file, link.MaxDomainFileBytes+1))
		if len(content) > link.MaxDomainFileBytes {
			err = fmt.Errorf("%s is larger than the limit of %d bytes", in.args[2], link.MaxDomainFileBytes)
		}
		if err != nil {
			return link.Domain{}, nil, err
		}
		return in.PutDomainFile(in.ctx, in.args[0], in.args[1], content)
	})
}

func newFileGetCommand() *cobra.Command {
	command := &cobra.Command{Use: "get DOMAIN NAME", Short: "Write a domain's file to standard output", Args: cobra.ExactArgs(2)}
	return remote(command, func(command *cobra.Command, cluster *client.Client, args []string) error {
		content, err := cluster.DomainFile(command.Context(), args[0], args[1])
		if err == nil && !utf8.Valid(content) {
			err = checkRawOutput(command, "an image")
		}
		if err := cmp.Or(err, checkStandardOutput(command)); err != nil {
			return err
		}
		_, err = command.OutOrStdout().Write(content)
		return err
	})
}

func newFileRemoveCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "remove DOMAIN NAME", Aliases: []string{"delete"}, Short: "Stop serving a file", Args: cobra.ExactArgs(2),
	}
	return changing(command, func(p *printer, _ done) { p.row("Removed.") }, func(in invocation) (done, link.Unconfirmed, error) {
		unconfirmed, err := in.DeleteDomainFile(in.ctx, in.args[0], in.args[1])
		return done{1}, unconfirmed, err
	})
}
