package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skifflinks/skiff/internal/transfer/exporter"
	"github.com/skifflinks/skiff/internal/transfer/importer"
)

// signedNumber matches the cells that start like a formula and should stay numbers.
var signedNumber = regexp.MustCompile(`^[+-]\d+([.,]\d+)*$`)

// checkFiles keeps an import from writing over what it reads, or over a device.
func (r *importRequest) checkFiles(command *cobra.Command) error {
	input, _ := os.Stat(r.source)
	if r.source == standardStream {
		input, _ = os.Stdin.Stat()
	}
	for _, path := range []string{r.output, r.report} {
		existing, err := os.Stat(path)
		if isStandardOutput(path) {
			existing, err = os.Stdout.Stat()
		}
		if err != nil {
			continue
		}
		isPlain := existing.Mode().IsRegular()
		if isPlain && os.SameFile(existing, input) || !isPlain && !isStandardOutput(path) {
			return fmt.Errorf("%s is the file to import, or not a plain file; write to another name", path)
		}
	}
	bothPrinted := isStandardOutput(r.output) && isStandardOutput(r.report)
	if bothPrinted || r.output != "" && filepath.Clean(r.output) == filepath.Clean(r.report) {
		return errors.New("--output and --report name the same file")
	}
	if r.output != "" && r.DryRun {
		return errors.New("a dry run makes no short links for --output; leave out one of the two")
	}
	if r.printsSheet() {
		// Cells are not made printable, so they could steer a terminal.
		return checkRawOutput(command, "the rows safely")
	}
	return nil
}

func (r *importRequest) printsSheet() bool {
	return isStandardOutput(r.output) || isStandardOutput(r.report)
}

// openTwice opens a file so that it can be read again. What comes through a pipe is first copied to a spool.
func openTwice(ctx context.Context, path, dataDir string) (_ *io.SectionReader, closeFile func(), err error) {
	file, err := openInput(path)
	if err != nil {
		return nil, nil, err
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		start, _ := file.Seek(0, io.SeekCurrent) // a shell may have read some of standard input
		return io.NewSectionReader(file, start, info.Size()-start), func() { _ = file.Close() }, nil
	}
	defer func() { _ = file.Close() }()
	return spooled(ctx, file, dataDir)
}

func spooled(ctx context.Context, input io.Reader, dataDir string) (_ *io.SectionReader, closeFile func(), err error) {
	copied, err := newSpool(dataDir)
	if err != nil {
		return nil, nil, err
	}
	_ = os.Remove(copied.Name()) // at once where the system allows it, so that nothing is left if the process is killed
	size, err := copied.fill(ctx, input)
	if err != nil {
		copied.discard()
		return nil, nil, fmt.Errorf("nothing was imported: %w", err)
	}
	return io.NewSectionReader(copied, 0, size), copied.discard, nil
}

// sheet is a CSV file that is safe to open in a spreadsheet, and takes its name only when it is whole.
// On standard output its rows appear as they come.
type sheet struct {
	path  string
	file  *os.File
	table *csv.Writer
	rows  func(importer.Outcome) [][]string
}

// sheets are the files that an import was asked to write.
type sheets []*sheet

func (r *importRequest) createSheets(planned *importer.Import) (all sheets, err error) {
	if r.output != "" {
		shape, isTable := planned.Table()
		if !isTable {
			return nil, errors.New("--output is for sheets and lists; for anything else, import with --tag and use skiff export --tag")
		}
		header, rows := withShortURLs(shape)
		err = all.create(r.output, shape.Delimiter, header, rows)
	}
	if r.report != "" && err == nil {
		err = all.create(r.report, ',', []string{"line", "code", "error", "message"}, func(outcome importer.Outcome) (rows [][]string) {
			for _, problem := range outcome.Problems {
				rows = append(rows, []string{strconv.Itoa(problem.Line), problem.Code, string(problem.Reason), problem.Message})
			}
			return rows
		})
	}
	if err != nil {
		all.discard()
	}
	return all, err
}

// withShortURLs gives a table's rows back with two more cells. Columns that an earlier --output added are used again.
func withShortURLs(shape importer.Table) (header []string, rows func(importer.Outcome) [][]string) {
	header = slices.Clone(shape.Header)
	column := func(name string) int {
		if !slices.Contains(header, name) {
			header = append(header, name)
		}
		return slices.Index(header, name)
	}
	shortURL := shape.BlankShortURLs
	if shortURL < 0 && slices.Contains(header, "short_url") && (!slices.Contains(header, "import_problem") || slices.Contains(header, "new_short_url")) {
		shortURL = column("new_short_url")
	} else if shortURL < 0 {
		shortURL = column("short_url")
	}
	problem := column("import_problem")
	return header, func(outcome importer.Outcome) [][]string {
		cells := make([]string, len(header))
		copy(cells[:len(shape.Header)], outcome.Cells)
		if len(outcome.Cells) > len(shape.Header) {
			// Which cells belong together is for the user to say, so the row must not import as it stands.
			clear(cells)
			cells[problem] = fmt.Sprintf("%s: %s", outcome.Problems[0].Message, strings.Join(outcome.Cells, string(shape.Delimiter)))
			return [][]string{cells}
		}
		cells[shortURL], cells[problem] = cmp.Or(outcome.ShortURL, cells[shortURL]), ""
		if len(outcome.Problems) > 0 {
			cells[problem] = outcome.Problems[0].Message
		}
		return [][]string{cells}
	}
}

func (all *sheets) create(path string, delimiter rune, header []string, rows func(importer.Outcome) [][]string) error {
	file := os.Stdout
	if !isStandardOutput(path) {
		var err error
		if file, err = os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*"); err != nil {
			return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
		}
	}
	s := &sheet{path, file, csv.NewWriter(file), rows}
	s.table.Comma = delimiter
	*all = append(*all, s)
	_, err := file.WriteString("\ufeff") // makes Excel read UTF-8
	return cmp.Or(err, s.write(slices.Clone(header)))
}

func (s *sheet) write(cells []string) error {
	for i, cell := range cells {
		if inert := exporter.Cell(cell); inert != cell && !signedNumber.MatchString(cell) {
			cells[i] = inert
		}
	}
	return s.table.Write(cells)
}

func (s *sheet) keep() error {
	s.table.Flush()
	if isStandardOutput(s.path) {
		return s.table.Error()
	}
	if err := cmp.Or(s.table.Error(), s.file.Sync(), s.file.Close()); err != nil {
		return err
	}
	return os.Rename(s.file.Name(), s.path)
}

func (all *sheets) add(outcome importer.Outcome) error {
	for _, s := range *all {
		for _, cells := range s.rows(outcome) {
			if err := s.write(cells); err != nil {
				return err
			}
		}
	}
	return nil
}

func (all *sheets) keep() error {
	for _, s := range *all {
		if err := s.keep(); err != nil {
			return fmt.Errorf("the import is done, but %s could not be written; run it again: %w", s.path, err)
		}
	}
	return nil
}

// discard removes the files that were not kept.
func (all *sheets) discard() {
	for _, s := range *all {
		if !isStandardOutput(s.path) {
			_, _ = s.file.Close(), os.Remove(s.file.Name())
		}
	}
}
