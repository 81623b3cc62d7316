package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"
)

func addJSONFlag(command *cobra.Command) {
	command.Flags().Bool("json", false, "print the result as JSON")
}

func wantsJSON(command *cobra.Command) bool {
	wanted, _ := command.Flags().GetBool("json")
	return wanted
}

// show prints a result, as JSON or for people.
func show[T any](command *cobra.Command, result T, forPeople func(*printer, T)) error {
	if wantsJSON(command) {
		encoder := json.NewEncoder(command.OutOrStdout())
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(result)
	}
	p := &printer{tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)}
	forPeople(p, result)
	return p.table.Flush()
}

// printer writes lines, and aligns the rows that follow each other. Errors show when it is flushed.
type printer struct{ table *tabwriter.Writer }

func (p *printer) row(cells ...string) {
	for i, cell := range cells {
		cells[i] = printable(cell)
	}
	_, _ = io.WriteString(p.table, strings.Join(cells, "\t")+"\n")
}

func (p *printer) linef(format string, args ...any) { p.row(fmt.Sprintf(format, args...)) }

// printable keeps text that others wrote from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}

func count[N int | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
