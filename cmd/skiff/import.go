package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/transfer/importer"
	"github.com/skifflinks/skiff/internal/transfer/pull"
	"github.com/skifflinks/skiff/link"
)

// maxUnpackedBytes fits a workbook's sheet with as many rows as one can have.
const maxUnpackedBytes = 1 << 30

// shownProblems keeps the summary within reach of a terminal's scrollback.
const shownProblems = 100

type importRequest struct {
	importer.Options
	// source is a file, or with from a server.
	source, output, report string
	from, fromKeyFile      string
}

func newImportCommand() *cobra.Command {
	request := importRequest{Options: importer.Options{MaxUnpackedBytes: maxUnpackedBytes}}
	command := &cobra.Command{
		Use: "import (FILE | --from PRODUCT URL)", Args: cobra.ExactArgs(1),
		Short: "Bring in links from another shortener, a spreadsheet or a list",
		Long: `Import the links in FILE, or with - in standard input.

FILE is an export of Bitly, Shlink, YOURLS, Kutt, Dub, Sink, Chhoto, golink or
Skiff; a CSV, TSV or .xlsx file with a long_url column and perhaps an alias
column; a _redirects file or an nginx map; or a list of URLs. With --from, the
links come from a running Shlink or Kutt, whose API key is in SKIFF_FROM_KEY.

Codes are kept, and no link is renamed. None is changed either, unless it is
editable and --update is given.

Rows that fail are listed with their lines, the rest are imported, and the exit
status is 1. Running the same import again makes only what is missing.`,
		Example: `  skiff import short_urls.csv --dry-run
  skiff import bitly.csv --account marketing --map-domain go.old.example=go.example
  skiff import mailing.csv --tag spring --output mailing-with-links.csv
  skiff import links.json --column long_url=value --column code=key
  SKIFF_FROM_KEY=... skiff import --from shlink https://s.example --dry-run`,
	}
	flags := command.Flags()
	flags.BoolVar(&request.DryRun, "dry-run", false, "check every row, show how the file is read, and change nothing")
	flags.StringVar(&request.Account, "account", "", "the account that owns the links, for admins")
	flags.StringVar(&request.Domain, "domain", "", "the domain for links that would go to the default one")
	flags.StringArrayVar(&request.MapDomains, "map-domain", nil, "`OLD=NEW` puts the links of a host on a domain; may be repeated")
	flags.StringArrayVar(&request.Tags, "tag", nil, "a tag to add to every link; may be repeated")
	flags.StringVar(&request.DateOrder, "date-order", "", "dmy or mdy, for dates such as 03/04/2027")
	flags.StringVar(&request.TZ, "tz", "", "the `ZONE` of times without an offset, such as Europe/Berlin (default UTC)")
	flags.StringVar(&request.Format, "format", "", "one of "+strings.Join(importer.Formats, ", ")+"; by default the content tells")
	flags.StringArrayVar(&request.Columns, "column", nil, "`FIELD=NAME` says which column holds a field, such as long_url; may be repeated")
	flags.StringVar(&request.Sheet, "sheet", "", "the `NAME` of the sheet to import from a workbook")
	flags.StringVar(&request.from, "from", "", "read the links from a running `PRODUCT`: "+strings.Join(pull.Products, " or "))
	flags.StringVar(&request.fromKeyFile, "from-key-file", "", "`FILE` with that server's API key, in place of "+fromKeyVariable)
	flags.BoolVar(&request.AnyCase, "any-case", false, "make the codes match in any letter case")
	flags.BoolVar(&request.Editable, "editable", false, "make the new links editable, where the domain allows that")
	flags.BoolVar(&request.ForwardPath, "forward-path", false, "make the new links add what follows their code to the destination's path")
	flags.BoolVar(&request.Update, "update", false, "give an editable link that exists its row's destination and rules")
	flags.StringVar(&request.output, "output", "", "write the rows to this `FILE`, each with its short URL; - is standard output")
	flags.StringVar(&request.report, "report", "", "write every problem to this `FILE`, as CSV; - is standard output")
	command.PreRunE = func(command *cobra.Command, args []string) error {
		request.source = args[0]
		return cmp.Or(request.Check(), request.checkFrom(), request.checkFiles(command))
	}
	return remote(command, func(command *cobra.Command, cluster *client.Client, _ []string) error {
		return request.run(command, cluster)
	})
}

func (r *importRequest) run(command *cobra.Command, cluster *client.Client) error {
	ctx := command.Context()
	if r.printsSheet() {
		command.SetOut(command.ErrOrStderr())
	}
	file, closeFile, err := r.open(command)
	if err != nil {
		return err
	}
	defer closeFile()
	var told sync.Once
	r.RateLimited = func(limit *link.Error) {
		told.Do(func() {
			command.PrintErrf("The import goes on as fast as the account's rate allows (%s).\n", printable(limit.Message))
		})
	}
	var meter *rowMeter
	r.Progress = func() { meter.advance() }
	planned, err := importer.Plan(ctx, cluster, file, r.Options)
	if err != nil {
		return fmt.Errorf("nothing was imported: %w", err)
	}
	sheets, err := r.createSheets(planned)
	if err != nil {
		return err
	}
	defer sheets.discard()
	if !wantsJSON(command) {
		for _, warning := range planned.Warnings() {
			command.PrintErrln("Warning:", printable(warning))
		}
	}
	meter = newRowMeter(planned.Rows())
	report, err := planned.Run(ctx, sheets.add)
	meter.finish()
	warnOf(command, report.Unconfirmed)
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if err != nil {
		err = fmt.Errorf("stopped after %d of %s: %w; run the same command again to finish", report.Rows, count(planned.Rows(), "row"), err)
	} else {
		err = sheets.keep()
	}
	if err = cmp.Or(err, show(command, report, r.printReport)); err != nil || report.Failed == 0 {
		return err
	}
	if r.DryRun {
		return fmt.Errorf("%s would fail", count(report.Failed, "row"))
	}
	return fmt.Errorf("%s failed; fix what is listed and import the file again, which skips what is done", count(report.Failed, "row"))
}

func (r *importRequest) printReport(p *printer, report importer.Report) {
	printReading(p, report)
	for _, problem := range report.Problems[:min(len(report.Problems), shownProblems)] {
		if problem.Code == "" {
			p.linef("line %d: %s", problem.Line, problem.Message)
		} else {
			p.linef("line %d (%s): %s", problem.Line, problem.Code, problem.Message)
		}
	}
	if len(report.Problems) > shownProblems && r.report == "" {
		p.row("There are more: add --report FILE to get them all.")
	} else if len(report.Problems) > shownProblems {
		p.linef("There are more in %s.", outputName(r.report))
	}
	created := fmt.Sprint(report.Created, " created")
	if report.Disabled > 0 {
		created += fmt.Sprintf(" (%d of them disabled)", report.Disabled)
	}
	if r.Update {
		created += fmt.Sprintf(", %d updated", report.Updated)
	}
	p.linef("Read %s (%s): %s, %d already there, %d failed.", count(report.Rows, "row"), report.Format, created, report.Existing, report.Failed)
	if report.DryRun {
		p.row("This was a dry run: nothing was changed.")
	}
}

// printReading shows how a dry run has understood a file.
func printReading(p *printer, report importer.Report) {
	if len(report.Columns) > 0 {
		p.row("COLUMN", "BECOMES", "EXAMPLE")
		for _, column := range report.Columns {
			p.row(clip(column.Name, 40), cmp.Or(column.Field, "(not imported)"), clip(column.Example, 60))
		}
		p.linef("")
	}
	if len(report.Samples) == 0 {
		return
	}
	day := func(t time.Time) string { return either(t.IsZero(), "-", t.Format(time.RFC3339)) }
	p.row("CODE", "DESTINATION", "TITLE", "CREATED", "EXPIRES", "CLICKS")
	for _, sample := range report.Samples {
		p.row(path.Join(sample.Domain, cmp.Or(sample.Code, "(generated)")), clip(cmp.Or(sample.LongURL, "(deleted)"), 50),
			clip(cmp.Or(sample.Title, "-"), 30), day(sample.CreatedAt), day(sample.ExpiresAt), fmt.Sprint(sample.ClicksTotal))
	}
	p.linef("")
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// rowMeter counts rows on standard error: in place on a terminal, and now and then in a log.
type rowMeter struct {
	terminal     bool
	done, total  int
	began, shown time.Time
}

func newRowMeter(total int) *rowMeter {
	return &rowMeter{terminal: isTerminal(os.Stderr), total: total, began: time.Now(), shown: time.Now()}
}

func (m *rowMeter) advance() { m.show(m.done+1, m.total) }

func (m *rowMeter) show(done, total int) {
	m.done = done
	m.total = total
	format, interval := "%d of %d rows (%.0f a second)\n", 2*time.Second
	if m.terminal {
		format, interval = "\r\033[K%d of %d rows (%.0f a second)", 100*time.Millisecond
	}
	if time.Since(m.shown) >= interval {
		m.shown = time.Now()
		fmt.Fprintf(os.Stderr, format, m.done, m.total, float64(m.done)/time.Since(m.began).Seconds())
	}
}

func (m *rowMeter) finish() {
	if m.terminal {
		fmt.Fprint(os.Stderr, "\r\033[K")
	}
}
