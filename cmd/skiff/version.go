package main

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/internal/version"
)

func newVersionCommand() *cobra.Command {
	type release struct {
		Version        string `json:"version"`
		MaxFormatLevel int    `json:"max_format_level"`
		Go             string `json:"go"`
	}
	command := &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return failed(show(command, release{version.String(), version.FormatLevel, runtime.Version()}, func(p *printer, r release) {
				p.linef("skiff %s (format level %d, %s)", r.Version, r.MaxFormatLevel, r.Go)
			}))
		},
	}
	addJSONFlag(command)
	return command
}
