package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/link"
)

type savedImage struct {
	File string `json:"file"`
}

func newQRCommand() *cobra.Command {
	command := onLink(&cobra.Command{
		Use: "qr CODE FILE", Short: "Save a link's QR code as a .png or .svg file", Args: cobra.ExactArgs(2),
		Long:    "Save a link's QR code as a .png or .svg file, or with - write it to standard output.",
		Example: "  skiff link qr menu menu.svg\n  skiff link qr menu - | lpr\n  skiff link qr menu poster.png --size 2000 --color 0a7480 --level H",
	})
	format := command.Flags().String("format", "", "png or svg (default: by the file's extension, or else png)")
	var options link.QROptions
	command.Flags().IntVar(&options.Size, "size", 0, "width and height in pixels (default: 16 for each module of a PNG)")
	margin := command.Flags().Int("margin", 4, "the blank border, in modules")
	command.Flags().StringVar(&options.Color, "color", "", "of the modules, as rrggbb (default black)")
	command.Flags().StringVar(&options.Background, "background", "", "as rrggbb, or transparent (default white)")
	command.Flags().StringVar(&options.Level, "level", "", "of error correction: L, M, Q or H (default Q)")
	command.PreRunE = func(command *cobra.Command, args []string) error {
		*format = strings.ToLower(cmp.Or(*format, strings.TrimPrefix(filepath.Ext(args[1]), ".")))
		switch {
		case !isStandardOutput(args[1]):
			return nil
		case *format == "svg":
			return checkStandardOutput(command)
		default:
			return checkRawOutput(command, "a PNG image")
		}
	}
	return remote(command, func(command *cobra.Command, cluster *client.Client, args []string) error {
		domain, code, err := invocation{cluster, command.Context(), args, command.Flags()}.link()
		if err != nil {
			return err
		}
		options.Format = *format
		if command.Flags().Changed("margin") {
			options.Margin = margin
		}
		image, err := domain.QRCodeWith(command.Context(), code, options)
		if err != nil {
			return err
		}
		file := args[1]
		if isStandardOutput(file) {
			_, err := command.OutOrStdout().Write(image)
			return err
		}
		if err := os.WriteFile(file, image, 0o644); err != nil { //nolint:gosec // It is made to be published.
			return err
		}
		return show(command, savedImage{file}, func(p *printer, s savedImage) { p.linef("Saved %s.", s.File) })
	})
}
