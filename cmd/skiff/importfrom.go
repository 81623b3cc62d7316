package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/internal/transfer/pull"
)

const fromKeyVariable = "SKIFF_FROM_KEY"

func (r *importRequest) checkFrom() error {
	switch {
	case r.from != "" && !slices.Contains(pull.Products, strings.ToLower(r.from)):
		return fmt.Errorf("--from takes %s; from any other product, import its export", strings.Join(pull.Products, " or "))
	case r.from == "" && (r.fromKeyFile != "" || strings.HasPrefix(r.source, "http://") || strings.HasPrefix(r.source, "https://")):
		return fmt.Errorf("to import from a running server, add --from %s", strings.Join(pull.Products, " or --from "))
	case r.from != "" && r.fromKeyFile == "" && os.Getenv(fromKeyVariable) == "":
		return fmt.Errorf("put the API key of that server in %s, or give --from-key-file", fromKeyVariable)
	default:
		return nil
	}
}

// open returns the file to import. A server's links are all read first, so that one which fails midway leaves none imported.
func (r *importRequest) open(command *cobra.Command) (_ *io.SectionReader, closeFile func(), err error) {
	ctx := command.Context()
	if r.from == "" {
		return openTwice(ctx, r.source, namedDataDir(command))
	}
	key, err := readSecret("--from-key-file", r.fromKeyFile, fromKeyVariable)
	if err != nil {
		return nil, nil, err
	}
	meter := newRowMeter(0)
	defer meter.finish()
	server := pull.Server{
		Product: r.from, URL: r.source, Key: key, Progress: meter.show,
		Warn: func(warning string) { command.PrintErrln("Warning:", warning) },
	}
	pages, into := io.Pipe()
	go func() { into.CloseWithError(server.Write(ctx, into)) }()
	defer func() { _ = pages.Close() }()
	return spooled(ctx, pages, namedDataDir(command))
}
