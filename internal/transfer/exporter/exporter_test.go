package exporter_test

import (
	"context"
	"encoding/csv"
	"errors"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/transfer/exporter"
	"github.com/skifflinks/skiff/link"
)

var errNoPage = errors.New("no such page")

// pages are found by their cursor.
type pages map[string]link.RecordPage

func (p pages) Export(_ context.Context, query link.Query) (link.RecordPage, error) {
	page, found := p[query.Cursor]
	if !found {
		return page, errNoPage
	}
	return page, nil
}

func write(t *testing.T, from pages, format exporter.Format) (string, int, error) {
	t.Helper()
	export, err := exporter.Start(t.Context(), from, link.Query{})
	if err != nil {
		t.Fatal(err)
	}
	var file strings.Builder
	links, err := export.Write(t.Context(), &file, format)
	return file.String(), links, err
}

func TestCell(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "plain": "plain", "a=b": "a=b", "'tis": "'tis", "'": "'",
		"=1+1": "'=1+1", "+1": "'+1", "-a": "'-a", "@a": "'@a", "\t=1": "'\t=1", "' =1": "'' =1", "＝1": "'＝1", "'=1": "''=1",
	} {
		if got := exporter.Cell(text); got != want {
			t.Errorf("Cell(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestEveryPageIsWritten(t *testing.T) {
	from := pages{
		"":      {Records: []link.Record{{Code: "a", LongURL: "https://e.com/?a&b", Title: "=1", PasswordHash: "secret"}}, NextCursor: "empty"},
		"empty": {NextCursor: "last"},
		"last":  {Records: []link.Record{{Code: "gone", Deleted: true}, {Code: "b", LongURL: "https://e.com/"}}},
	}
	const want = `{"code":"a","long_url":"https://e.com/?a&b","title":"=1","password_hash":"secret"}
{"code":"gone","deleted":true}
{"code":"b","long_url":"https://e.com/"}
`
	if file, links, err := write(t, from, exporter.JSONLines); file != want || links != 2 || err != nil {
		t.Errorf("%d links, %v:\n%s", links, err, file)
	}
	file, _, _ := write(t, from, exporter.CSV)
	rows, err := csv.NewReader(strings.NewReader(file)).ReadAll()
	if err != nil || len(rows) != 3 || rows[1][3] != "'=1" || strings.Contains(file, "secret") {
		t.Errorf("%v:\n%s", err, file)
	}
	delete(from, "last")
	if _, links, err := write(t, from, exporter.JSONLines); links != 1 || !errors.Is(err, errNoPage) {
		t.Errorf("without the last page: %d links, %v", links, err)
	}
}
