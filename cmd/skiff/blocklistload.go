package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/internal/blocklist"
	"github.com/skifflinks/skiff/link"
)

// reportedLines is how many unreadable lines of a file are named.
const reportedLines = 20

// takingEntries starts a command whose entries blocklistLoad reads.
func takingEntries(verb, short string) *cobra.Command {
	command := &cobra.Command{
		Use: verb + " (ENTRY... | --file FILE)", Short: short,
		Example: "  skiff blocklist " + verb + " bad.example https://host.example/phish/\n  skiff blocklist " + verb + " --file hosts.txt",
	}
	file := command.Flags().String("file", "",
		"a list of domains or URLs, or a hosts, AdBlock, dnsmasq, RPZ or URLhaus file; - is standard input")
	command.Args = func(_ *cobra.Command, args []string) error {
		if (*file == "") == (len(args) == 0) {
			return errors.New("give entries or --file")
		}
		return nil
	}
	return command
}

// blocklistLoad sends entries in as few calls as the limits allow.
type blocklistLoad struct {
	Entries  int `json:"entries"`
	Changed  int `json:"changed"`
	Unusable int `json:"unusable"`
	// Skipped counts the rules that block no site.
	Skipped int `json:"skipped"`

	send    func([]string) error
	waiting []string
	bytes   int
}

func (l *blocklistLoad) run(command *cobra.Command, args []string, send func([]string) error) error {
	l.send = send
	l.waiting = args
	if path := command.Flag("file").Value.String(); path != "" {
		if err := l.addFile(command, path); err != nil {
			return err
		}
	}
	return l.flush()
}

func (l *blocklistLoad) addFile(command *cobra.Command, path string) error {
	input, err := openInput(path)
	if err != nil {
		return err
	}
	defer func() { _ = input.Close() }()
	return blocklist.Read(input, l.add, func(line int, err error) {
		if errors.Is(err, blocklist.ErrNoBlock) {
			l.Skipped++
			return
		}
		l.Unusable++
		if l.Unusable <= reportedLines {
			command.PrintErrf("%s:%d: %s\n", path, line, printable(err.Error()))
		}
	})
}

func (l *blocklistLoad) add(entry string) error {
	l.waiting = append(l.waiting, entry)
	l.bytes += len(entry)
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
	err := l.send(l.waiting)
	if err != nil && l.Entries > 0 {
		return fmt.Errorf("after %d entries, which it is safe to send again: %w", l.Entries, err)
	}
	l.Entries += len(l.waiting)
	l.waiting = nil
	l.bytes = 0
	return err
}

func (l *blocklistLoad) printSkipped(p *printer) {
	if l.Skipped > 0 {
		p.linef("Skipped %s for something other than blocking a site, such as hiding part of a page.", count(l.Skipped, "rule"))
	}
}

// failure is for the end of a load, whose other entries have been sent.
func (l *blocklistLoad) failure() error {
	switch {
	case l.Unusable > 0:
		return fmt.Errorf("%d of the file's entries could not be read, and were left out", l.Unusable)
	case l.Entries == 0 && l.Skipped > 0:
		return errors.New("no rule in the file blocks a site")
	default:
		return nil
	}
}
