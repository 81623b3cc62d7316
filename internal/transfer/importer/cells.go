package importer

import (
	"strings"
	"unicode/utf8"

	"github.com/skifflinks/skiff/link"
)

// maxCellLines bounds how far an opening quote makes the reader look for its partner.
const maxCellLines = 100

func rowTooLong() *link.Error {
	return link.Errorf(link.TooLarge, "the row is longer than %d bytes", maxRowBytes)
}

// splitRow reads the cells of the row that starts with first, and takes from
// rest the further lines of a quoted cell. A quote that is never closed costs
// only its own line, whereas encoding/csv would swallow the rows after it.
// A row that fails comes back as one cell.
func splitRow(first line, rest *lines, delimiter string) ([]string, *link.Error) {
	if first.tooLong {
		return nil, rowTooLong()
	}
	if !strings.Contains(first.text, `"`) {
		return strings.Split(first.text, delimiter), nil
	}
	var cells []string
	remaining, taken, size := first.text, 0, len(first.text)
	for more := true; more; {
		var cell string
		inside, quoted := strings.CutPrefix(strings.TrimLeft(remaining, " "), `"`)
		if !quoted {
			cell, remaining, more = strings.Cut(remaining, delimiter)
			cells = append(cells, cell)
			continue
		}
		var content []string
		end := closingQuote(inside)
		for end < 0 && rest != nil && taken < maxCellLines && size < maxRowBytes {
			next, ok := rest.peek(taken)
			if !ok || next.tooLong {
				break
			}
			content = append(content, inside)
			inside, taken, size = next.text, taken+1, size+len(next.text)
			end = closingQuote(inside)
		}
		after := strings.TrimLeft(inside[end+1:], " ")
		switch {
		case end >= 0 && (after == "" || strings.HasPrefix(after, delimiter)):
			cell = strings.ReplaceAll(strings.Join(append(content, inside[:end]), "\n"), `""`, `"`)
			remaining, more = strings.CutPrefix(after, delimiter)
		case end >= 0 && content == nil: // "Quoted" words at the start of a plain cell
			cell, remaining, more = strings.Cut(remaining, delimiter)
		default:
			return []string{first.text}, invalid(`a quote is opened and not closed; close it, and write a quote within a cell as ""`)
		}
		cells = append(cells, cell)
	}
	if taken > 0 {
		rest.drop(taken)
	}
	return cells, nil
}

// closingQuote finds the first quote that is not doubled, or returns -1.
func closingQuote(text string) int {
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			if i+1 == len(text) || text[i+1] != '"' {
				return i
			}
			i++
		}
	}
	return -1
}

// unguard takes off the apostrophe that Skiff and Dub put before what a spreadsheet would evaluate.
func unguard(cell string) string {
	guarded, hasApostrophe := strings.CutPrefix(strings.TrimLeft(cell, " "), "'")
	if first, _ := utf8.DecodeRuneInString(strings.TrimLeft(guarded, "' ")); hasApostrophe && strings.ContainsRune("=+-@\t\r\n＝＋－＠", first) {
		return guarded
	}
	return cell
}
