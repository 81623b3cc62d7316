package importer_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/skifflinks/skiff/internal/transfer/importer"
)

func saved(t *testing.T, fill func(*excelize.File) error) string {
	t.Helper()
	book := excelize.NewFile()
	var file strings.Builder
	if err := errors.Join(fill(book), book.Write(&file), book.Close()); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestAWorkbookIsReadByItsValues(t *testing.T) {
	for _, is1904 := range []bool{false, true} {
		c := &cluster{}
		report := c.load(t, saved(t, func(book *excelize.File) error {
			zeros, err := book.NewStyle(&excelize.Style{CustomNumFmt: new("000")})
			return errors.Join(err, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &is1904}),
				book.SetCellValue("Sheet1", "A1", "Spring links"),
				book.SetSheetRow("Sheet1", "B3", &[]string{"URL", "Code", "Title", "Expires", "Disabled"}),
				book.SetSheetRow("Sheet1", "B4", &[]any{"https://e.com/a,b", 7, "\"Two\"\nlines", time.Date(2099, 4, 3, 18, 0, 0, 0, time.UTC), true, "aside"}),
				book.SetCellStyle("Sheet1", "C4", "C4", zeros),
				book.SetCellValue("Sheet1", "B6", "https://e.com/a\nhttps://e.com/b"))
		}), importer.Options{})
		const want = `{"code":"007","long_url":"https://e.com/a,b","expires_at":"2099-04-03T18:00:00Z","disabled":true,"title":"\"Two\" lines"}` + "\n"
		if c.dump() != want || report.Format != "xlsx" || len(report.Problems) != 1 || report.Problems[0].Line != 6 {
			t.Errorf("got %s%+v", c.dump(), report)
		}
	}
}

func TestSheets(t *testing.T) {
	two := func(isVisible bool) string {
		return saved(t, func(book *excelize.File) error {
			_, err := book.NewSheet("Autumn")
			return errors.Join(err, book.SetCellValue("Sheet1", "A1", "https://e.com/a"), book.SetCellValue("Autumn", "A1", "https://e.com/b"),
				book.SetSheetVisible("Autumn", isVisible))
		})
	}
	wide := saved(t, func(book *excelize.File) (err error) {
		for row := range 100 {
			err = errors.Join(err, book.SetCellValue("Sheet1", fmt.Sprint("XFD", row+1), "x"))
		}
		return err
	})
	runScenarios(t, []scenario{
		{name: "two", file: two(true), refusal: `["Sheet1" "Autumn"]; import each with --sheet`},
		{name: "named", file: two(true), options: importer.Options{Sheet: "autumn"}, want: ">e.com/b"},
		{name: "misnamed", file: two(true), options: importer.Options{Sheet: "Winter"}, refusal: `no sheet "Winter"`},
		{name: "hidden", file: two(false), want: ">e.com/a"},
		{name: "empty", file: saved(t, func(*excelize.File) error { return nil }), refusal: "empty"},
		{name: "too large", file: two(true), options: importer.Options{MaxUnpackedBytes: 1000}, refusal: "unpacks to more than 1000 bytes"},
		{name: "too sparse", file: wide, refusal: "unpacks to more than"},
	})
}
