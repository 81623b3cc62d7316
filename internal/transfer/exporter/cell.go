package exporter

import (
	"strings"
	"unicode/utf8"
)

// formulaStarts are the characters after which a spreadsheet may evaluate a
// cell, with the full-width forms that East Asian editions accept.
const formulaStarts = "=+-@\t\r\n＝＋－＠"

// Cell makes text inert in a spreadsheet, by putting an apostrophe before what
// could start a formula. Text that already has apostrophes there gets one more,
// so that an import can always take exactly one off.
func Cell(text string) string {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(text, "' "))
	if strings.ContainsRune(formulaStarts, first) {
		return "'" + text
	}
	return text
}
