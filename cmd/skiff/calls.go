package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/link"
)

// invocation is what a client command has to work with.
type invocation struct {
	*client.Client
	ctx   context.Context
	args  []string
	flags *pflag.FlagSet
}

// reading completes a command that makes one call and prints its result.
func reading[T any](command *cobra.Command, forPeople func(*printer, T), call func(invocation) (T, error)) *cobra.Command {
	return changing(command, forPeople, func(in invocation) (T, link.Unconfirmed, error) {
		result, err := call(in)
		return result, nil, err
	})
}

// changing is reading for a change that every node is asked to confirm.
func changing[T any](command *cobra.Command, forPeople func(*printer, T), call func(invocation) (T, link.Unconfirmed, error)) *cobra.Command {
	return remote(command, func(command *cobra.Command, cluster *client.Client, args []string) error {
		result, unconfirmed, err := call(invocation{cluster, command.Context(), args, command.Flags()})
		if err != nil {
			return err
		}
		warnOf(command, unconfirmed)
		return show(command, result, forPeople)
	})
}

func warnOf(command *cobra.Command, unconfirmed link.Unconfirmed) {
	if len(unconfirmed) > 0 {
		command.PrintErrf("The change is made, but not confirmed by %s, where the old state may be served for now; see skiff status.\n", printable(strings.Join(unconfirmed, ", ")))
	}
}

// given sets a value if its flag was given.
func given[T any](flags *pflag.FlagSet, name string, value T) link.Change[T] {
	if flags.Changed(name) {
		return link.To(value)
	}
	return link.Change[T]{}
}

// needsAFlag makes it wrong usage to give none of the flags that the command has so far, beyond those of remote.
func needsAFlag(command *cobra.Command) {
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	command.PreRunE = func(command *cobra.Command, _ []string) error {
		if !slices.ContainsFunc(names, command.Flags().Changed) {
			return errors.New("nothing to change; give --" + strings.Join(names, ", --"))
		}
		return nil
	}
}

// done is the result of a change that returns nothing else.
type done struct {
	Changed int `json:"changed"`
}

// collect gathers pages until it has limit items, or with zero all. It returns the cursor at which it stopped.
func collect[T any](start link.Paging, fetch func(link.Paging) ([]T, string, error)) (items []T, cursor string, err error) {
	items = []T{}
	for paging := start; ; {
		if paging.Limit = link.MaxPageSize; start.Limit != 0 {
			paging.Limit = min(start.Limit-len(items), link.MaxPageSize)
		}
		var page []T
		page, paging.Cursor, err = fetch(paging)
		if items = append(items, page...); err != nil || paging.Cursor == "" || start.Limit != 0 && len(items) >= start.Limit {
			return items, paging.Cursor, err
		}
	}
}

func addPagingFlags(command *cobra.Command, paging *link.Paging, limit int) {
	command.Flags().IntVar(&paging.Limit, "limit", limit, "how many to show; 0 is all")
	command.Flags().StringVar(&paging.Cursor, "cursor", "", "go on where an earlier list stopped")
}

func (p *printer) more(cursor string) {
	if cursor != "" {
		p.linef("There are more: add --cursor=%s", cursor)
	}
}
