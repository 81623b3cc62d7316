package importer

import (
	"regexp"
	"slices"
	"strings"
)

// wholeLine is the delimiter of a file with one column, whose addresses may hold any other.
const wholeLine = "\n"

var (
	delimiters = []string{",", ";", "\t", "|"}

	// address matches what is surely meant as one.
	address = regexp.MustCompile(`(?i)^\s*(https?://\S|www\.\S|[a-z0-9-]+(\.[a-z0-9-]+)*\.[a-z]{2,}(:\d+)?(/\S*)?\s*$)`)
	// otherScheme matches an address that is to be refused, and not passed over as a title.
	otherScheme = regexp.MustCompile(`^\s*\S+:\S+\s*$`)
	// gluedCell matches an address followed by what may be a second cell.
	gluedCell = regexp.MustCompile(`[,;][\pL\d _-]*$|^[^?#]*[,;] ?https?://|\t`)
)

// table is a file of delimited cells, or a list of addresses.
type table struct {
	text      text
	delimiter string
	header    []string
	layout    *layout
	// firstLine is where the rows start.
	firstLine int
}

// cells splits a line by itself, for finding out the shape of the file.
func (l line) cells(delimiter string) []string {
	cells, _ := splitRow(l, nil, delimiter)
	return cells
}

func (l line) hasAddress() bool {
	return slices.ContainsFunc(delimiters, func(d string) bool { return slices.ContainsFunc(l.cells(d), address.MatchString) })
}

func (r *reading) newTable(source text, head []line) (*table, error) {
	t := &table{text: source}
	first := slices.IndexFunc(head, line.hasAddress)
	names := t.findHeader(head, first, r.named)
	if names == nil {
		if err := r.checkUnknownHeader(head, first); err != nil {
			return nil, err
		}
		names = t.findUnknownHeader(head, first, r.warn)
	}
	if names == nil {
		if err := t.readAsList(head, first, r.warn); err != nil {
			return nil, err
		}
		names = t.header
	}
	if first >= 0 && head[first].number < t.firstLine-1 {
		r.warn.addf("Line %d has an address but is above the header, and is not imported.", head[first].number)
	}
	return t, t.name(names, r)
}

// newList takes each line for one address, whatever it holds.
func (r *reading) newList(source text, head []line) (*table, error) {
	t := &table{text: source, delimiter: wholeLine, header: []string{"long_url"}, firstLine: head[0].number}
	return t, t.name(t.header, r)
}

func (t *table) name(names []string, r *reading) (err error) {
	if t.layout, err = newLayout(names, r.named); err != nil {
		return err
	}
	t.layout.labels = t.header
	t.layout.warnOf(r.warn)
	return nil
}

// checkUnknownHeader refuses a file whose header names no destinations, if its first row does not show which they are either.
func (r *reading) checkUnknownHeader(head []line, first int) error {
	var header []string
	addresses := 0
	for _, delimiter := range delimiters {
		above := head[max(first-1, 0)].cells(delimiter)
		if first == 0 || len(above) <= max(len(header), 1) {
			continue
		}
		if first < 0 {
			header = above
		} else if cells := head[first].cells(delimiter); len(cells) == len(above) {
			header = above
			addresses = len(slices.DeleteFunc(cells, func(cell string) bool { return !address.MatchString(cell) }))
		}
	}
	_, isNamed := r.named.names[destinationField]
	switch {
	case header != nil && (first < 0 || addresses > 1 || isNamed):
		return r.noDestination(header)
	case first < 0:
		return invalid("the file has no column of destinations and no list of URLs; name that column long_url in a header line, " +
			"or if the file is JSON, remove what comes before its first bracket")
	default:
		return nil
	}
}

// findHeader takes the line with the most known names, one of them a destination's. The rows start at head[first].
func (t *table) findHeader(head []line, first int, named namedColumns) []string {
	best := 0
	for i, candidate := range head {
		for _, delimiter := range delimiters {
			cells := candidate.cells(delimiter)
			known := named.known(cells)
			if known > best && (first < 0 || i < first || best == 0 && known > 1) {
				best, t.delimiter, t.header, t.firstLine = known, delimiter, cells, candidate.number+1
			}
		}
	}
	if len(t.header) == 1 {
		t.delimiter = wholeLine
	}
	return t.header
}

// findUnknownHeader takes a line above the first row with an address, if that row has exactly one.
func (t *table) findUnknownHeader(head []line, first int, warn *warnings) []string {
	if first == 0 {
		return nil
	}
	for _, delimiter := range delimiters {
		headerLine := likeliestHeader(head[:first], delimiter)
		header, cells := headerLine.cells(delimiter), head[first].cells(delimiter)
		column := slices.IndexFunc(cells, address.MatchString)
		if len(header) > 1 && len(header) == len(cells) && column >= 0 && !slices.ContainsFunc(cells[column+1:], address.MatchString) &&
			strings.TrimSpace(header[column]) != "" && fieldNamed(header[column]) == unknownField {
			warn.addf("The column %.40q is taken as the destination.", header[column])
			t.delimiter, t.header, t.firstLine = delimiter, header, headerLine.number+1
			return slices.Replace(slices.Clone(header), column, column+1, "long_url")
		}
	}
	return nil
}

// likeliestHeader returns the last of some lines, unless one above it with as many cells names more fields. The lines
// between are then rows whose destination is missing or wrong.
func likeliestHeader(above []line, delimiter string) line {
	countNames := func(candidate line) int {
		return len(slices.DeleteFunc(candidate.cells(delimiter), func(cell string) bool { return fieldNamed(cell) == unknownField }))
	}
	header := above[len(above)-1]
	for _, candidate := range slices.Backward(above) {
		if len(candidate.cells(delimiter)) == len(header.cells(delimiter)) && countNames(candidate) > countNames(header) {
			header = candidate
		}
	}
	return header
}

// readAsList shapes a file without a header: whole addresses, or addresses and aliases where nothing else can be meant.
func (t *table) readAsList(head []line, first int, warn *warnings) error {
	t.delimiter, t.header, t.firstLine = wholeLine, []string{"long_url"}, head[first].number
	for _, above := range head[:first] {
		if above.tooLong || otherScheme.MatchString(above.text) {
			t.firstLine = above.number
			break
		}
		if !strings.HasPrefix(above.text, "#") {
			warn.addf("Line %d, %.40q, is taken as a title.", above.number, above.text)
		}
	}
	var glued []string
	rows := head[first:]
	for _, candidate := range rows {
		trimmed := strings.TrimSpace(candidate.text)
		for _, delimiter := range delimiters[:3] {
			cells := line{text: trimmed}.cells(delimiter)
			if len(cells) == 2 && (delimiter == "\t" || strings.HasPrefix(trimmed, `"`)) && address.MatchString(cells[0]) &&
				!strings.ContainsAny(strings.TrimSpace(cells[1]), ` /"`) {
				warn.addf("The file has no header, and its columns are taken as destination and alias.")
				t.delimiter, t.header = delimiter, []string{"long_url", "alias"}
				return nil
			}
		}
		if whole := candidate.cells(wholeLine); len(whole) == 1 && whole[0] == candidate.text &&
			(gluedCell.MatchString(trimmed) || !address.MatchString(trimmed) && candidate.hasAddress()) {
			glued = append(glued, trimmed)
		}
	}
	if 2*len(glued) > len(rows) {
		return invalid("the file has no header, and its lines may hold more than an address, as in %.80q; add a first line that names the columns, "+
			"such as long_url,alias, or just long_url if each line is one address", glued[0])
	}
	if glued != nil {
		warn.addf("The file has no header, so each line is taken as one address, also %.80q.", glued[0])
	}
	return nil
}

func (t *table) format() string {
	switch t.delimiter {
	case wholeLine:
		return "list"
	case "\t":
		return "tsv"
	default:
		return "csv"
	}
}

func (t *table) each(visit func(*entry) error) error {
	from := &lines{from: t.text.open()}
	for {
		first, ok := from.next()
		if !ok {
			return from.err
		}
		if first.number < t.firstLine || first.blank() {
			continue
		}
		next := entry{line: first.number, layout: t.layout}
		next.cells, next.err = splitRow(first, from, t.delimiter)
		if next.err == nil && t.isFiller(next.cells) {
			continue
		}
		switch have, want := len(next.cells), len(t.header); {
		case next.err != nil:
		case have > want:
			next.err = invalid("the row has %d cells and the header has %d; put quotes around a cell that contains %q", have, want, t.delimiter)
		case have == 1 && want > 1 && gluedCell.MatchString(strings.TrimSpace(first.text)):
			next.err = invalid("the row seems to have another delimiter than the header, which has %q; if it is one address, put it in quotes", t.delimiter)
		case have < want && first.unended && t.layout.product != nil:
			next.err = invalid("the file ends in the middle of this row; export it again")
		}
		for i, cell := range next.cells {
			next.cells[i] = unguard(cell)
		}
		if err := visit(&next); err != nil {
			return err
		}
	}
}

// isFiller reports whether a row is empty, a comment, or the header again, as where files were joined.
func (t *table) isFiller(cells []string) bool {
	hasText := func(cell string) bool { return strings.Trim(cell, " \t\u00a0,;") != "" }
	return !slices.ContainsFunc(cells, hasText) || slices.Equal(cells, t.header) || len(cells) == 1 && strings.HasPrefix(cells[0], "#")
}
