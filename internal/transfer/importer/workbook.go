package importer

import (
	"bytes"
	"cmp"
	"io"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/skifflinks/skiff/link"
)

func isZIP(file *io.SectionReader) bool {
	const signature = "PK\x03\x04"
	start := make([]byte, len(signature))
	_, _ = file.ReadAt(start, 0) // a shorter file is none
	return string(start) == signature
}

// workbook is a sheet, read as the CSV file that it would be saved as.
type workbook struct{ *table }

func (workbook) format() string { return "xlsx" }

func (r *reading) openWorkbook(file *io.SectionReader) (source, error) {
	// With equal limits the library writes no temporary files.
	limit := r.options.MaxUnpackedBytes
	book, err := excelize.OpenReader(io.NewSectionReader(file, 0, file.Size()), excelize.Options{UnzipSizeLimit: limit, UnzipXMLSizeLimit: limit})
	switch {
	case err != nil && strings.Contains(err.Error(), "unzip size exceeds"):
		return nil, workbookTooLarge(limit)
	case err != nil || len(book.GetSheetList()) == 0:
		return nil, invalid("the file is not an .xlsx workbook that can be read; save the sheet as CSV or .xlsx, or if it is an archive, unpack it")
	}
	defer func() { _ = book.Close() }()
	if properties, err := book.GetWorkbookProps(); err == nil && properties.Date1904 != nil && *properties.Date1904 {
		r.dates.epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	saved, err := r.saveSheet(book)
	if err != nil {
		return nil, err
	}
	decoded := text{io.NewSectionReader(bytes.NewReader(saved), 0, int64(len(saved))), unicode.UTF8}
	head, err := decoded.head()
	if err != nil {
		return nil, err
	}
	sheet, err := r.newTable(decoded, head)
	return workbook{sheet}, err
}

func workbookTooLarge(limit int64) *link.Error {
	return link.Errorf(link.TooLarge, "the workbook unpacks to more than %d bytes; save the sheet as CSV, and import that", limit)
}

// saveSheet returns the sheet that is asked for, or else the only visible one that has rows.
func (r *reading) saveSheet(book *excelize.File) (saved []byte, _ error) {
	var filled []string
	for _, name := range book.GetSheetList() {
		isVisible, _ := book.GetSheetVisible(name) // it exists
		if !strings.EqualFold(name, r.options.Sheet) && (r.options.Sheet != "" || !isVisible) {
			continue
		}
		rows, err := r.readSheet(book, name)
		if err != nil {
			return nil, err
		}
		if len(bytes.TrimSpace(rows)) > 0 {
			saved = rows
			filled = append(filled, name)
		}
	}
	switch {
	case len(filled) > 1:
		return nil, invalid("the workbook has several sheets with rows, %.400q; import each with %s", filled, r.options.spell("sheet", "NAME"))
	case filled == nil && r.options.Sheet != "":
		return nil, invalid("the workbook has no sheet %.40q with rows; its sheets are %.400q", r.options.Sheet, book.GetSheetList())
	case filled == nil:
		return nil, invalid("the workbook is empty")
	default:
		return saved, nil
	}
}

// readSheet gives each row one line, so that a line's number is its row's.
func (r *reading) readSheet(book *excelize.File, name string) ([]byte, error) {
	stored, storedErr := book.GetRows(name, excelize.Options{RawCellValue: true})
	shown, shownErr := book.GetRows(name)
	if err := cmp.Or(storedErr, shownErr); err != nil {
		return nil, invalid("the sheet %.40q cannot be read (%.200s); save it as CSV, and import that", name, err)
	}
	width := 0
	for _, cells := range stored {
		width = max(width, len(cells))
	}
	var saved bytes.Buffer
	for y, cells := range stored {
		for x := 0; x < width && len(cells) > 0; x++ {
			if x > 0 {
				saved.WriteByte(',')
			}
			if value := valueOf(cellAt(stored, x, y), cellAt(shown, x, y)); value != "" {
				saved.WriteString(`"` + quotedOnOneLine.Replace(value) + `"`)
			}
		}
		if saved.WriteByte('\n'); int64(saved.Len()) > r.options.MaxUnpackedBytes {
			return nil, workbookTooLarge(r.options.MaxUnpackedBytes)
		}
	}
	return saved.Bytes(), nil
}

// quotedOnOneLine leaves a tab for a line break, so that a destination with one is still refused.
var quotedOnOneLine = strings.NewReplacer(`"`, `""`, "\r\n", "\t", "\n", "\t", "\r", "\t")

func cellAt(rows [][]string, x, y int) string {
	if y < len(rows) && x < len(rows[y]) {
		return rows[y][x]
	}
	return ""
}

// valueOf prefers what a cell stores, since what it shows may be rounded, or a date in either order. Only the zeros that a
// format puts before a code, as in 007, are nowhere else.
func valueOf(stored, shown string) string {
	if isDigits(shown) && strings.TrimLeft(shown, "0") == stored {
		return shown
	}
	return stored
}
