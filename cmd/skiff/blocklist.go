package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/blocklist"
	"github.com/skifflinks/skiff/link"
)

// reportedLines is how many unreadable lines of a file are named.
const reportedLines = 20

type blocklistChange func(*client.Client, context.Context, []string) (int, link.Unconfirmed, error)

func newBlocklistCommand() *cobra.Command {
	var paging link.Paging
	list := &cobra.Command{Use: "list", Short: "Print the blocklist", Args: cobra.NoArgs}
	addPagingFlags(list, &paging, 0)
	return group("blocklist", "Block destinations, for new links and those that exist",
		newBlocklistChangeCommand("add", "Block domains, with their subdomains, and URL prefixes", "added", (*client.Client).AddToBlocklist),
		newBlocklistChangeCommand("remove", "Take entries off the blocklist", "removed", (*client.Client).RemoveFromBlocklist),
		reading(list, func(p *printer, page link.BlocklistPage) {
			for _, entry := range page.Entries {
				p.row(entry)
			}
			p.more(page.NextCursor)
		}, func(in invocation) (all link.BlocklistPage, err error) {
			all.Entries, all.NextCursor, err = collect(paging, func(paging link.Paging) ([]string, string, error) {
				page, err := in.ListBlocklist(in.ctx, paging)
				return page.Entries, page.NextCursor, err
			})
			return all, err
		}))
}

// blocklistLoad sends entries in as few calls as the limits allow.
type blocklistLoad struct {
	Entries  int `json:"entries"`
	Changed  int `json:"changed"`
	Unusable int `json:"unusable"`

	send        func([]string) (int, link.Unconfirmed, error)
	waiting     []string
	bytes       int
	unconfirmed link.Unconfirmed
}

func (l *blocklistLoad) add(entry string) error {
	l.waiting, l.bytes = append(l.waiting, entry), l.bytes+len(entry)
	// JSON may spend six bytes on a character.
	if len(l.waiting) == link.MaxBlocklistEntries || l.bytes > link.MaxBulkBodyBytes/8 {
		return l.flush()
	}
	return nil
}

func (l *blocklistLoad) flush() error {
	if len(l.waiting) == 0 {
		return nil
	}
	slices.Sort(l.waiting) // neighbours are cheaper to store
	changed, unconfirmed, err := l.send(l.waiting)
	if err != nil && l.Entries > 0 {
		return fmt.Errorf("after %d entries, which it is safe to send again: %w", l.Entries, err)
	}
	l.Entries, l.Changed, l.unconfirmed, l.waiting, l.bytes = l.Entries+len(l.waiting), l.Changed+changed, unconfirmed, nil, 0
	return err
}

func (l *blocklistLoad) addFile(command *cobra.Command, path string) error {
	input := io.NopCloser(command.InOrStdin())
	if path != "-" {
		var err error
		if input, err = os.Open(path); err != nil {
			return err
		}
	}
	defer func() { _ = input.Close() }()
	return blocklist.Read(input, l.add, func(line int, err error) {
		if l.Unusable++; l.Unusable <= reportedLines {
			command.PrintErrf("%s:%d: %s\n", path, line, printable(err.Error()))
		}
	})
}

func newBlocklistChangeCommand(verb, short, past string, change blocklistChange) *cobra.Command {
	command := &cobra.Command{
		Use: verb + " (ENTRY... | --file FILE)", Short: short,
		Example: "  skiff blocklist " + verb + " bad.example https://host.example/phish/\n  skiff blocklist " + verb + " --file hosts.txt",
	}
	file := command.Flags().String("file", "", "a list of domains, a hosts file or a list of URLs; - is standard input")
	command.Args = func(_ *cobra.Command, args []string) error {
		if (*file == "") == (len(args) == 0) {
			return errors.New("give entries or --file")
		}
		return nil
	}
	return remote(command, func(command *cobra.Command, cluster *client.Client, args []string) error {
		load := &blocklistLoad{waiting: args, send: func(entries []string) (int, link.Unconfirmed, error) {
			return change(cluster, command.Context(), entries)
		}}
		if *file != "" {
			if err := load.addFile(command, *file); err != nil {
				return err
			}
		}
		if err := load.flush(); err != nil {
			return err
		}
		warnOf(command, load.unconfirmed)
		err := show(command, load, func(p *printer, l *blocklistLoad) {
			p.linef("%d of %d %s; the rest made no difference.", l.Changed, l.Entries, past)
		})
		if load.Unusable > 0 {
			err = errors.Join(err, fmt.Errorf("%d of the file's entries could not be read, and were left out", load.Unusable))
		}
		return err
	})
}
