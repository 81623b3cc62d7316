package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/skifflinks/skiff/link"
)

// maxDepth is more than any product nests its links.
const maxDepth = 8

// jsonFile holds objects one to a line, or in arrays and pages of an API, one after another.
type jsonFile struct {
	text text
	// byLine is set for JSON Lines, where a broken line costs only itself.
	byLine bool
	*reading
	// layout is that of the last object, whose members had these names.
	layout *layout
	names  []string
	// total is how many links the pages say that the old product has.
	total int
}

func looksLikeJSON(source text) bool {
	head, _ := source.open().Peek(4096) // a shorter file is no fault
	head = bytes.TrimSpace(head)
	return bytes.HasPrefix(head, []byte("{")) ||
		bytes.HasPrefix(head, []byte("[")) && bytes.IndexAny(bytes.TrimSpace(head[1:]), `{[]"`) == 0
}

func (r *reading) newJSONFile(source text, head []line) *jsonFile {
	isObject := func(l line) bool { return strings.HasPrefix(l.text, "{") && json.Valid([]byte(l.text)) }
	startsObject := func(l line) bool { return strings.HasPrefix(l.text, `{"`) && !strings.HasSuffix(l.text, "[") }
	byLine := (isObject(head[0]) || startsObject(head[0]) && len(head) > 1 && isObject(head[1])) && !strings.Contains(head[0].text, `":[{`)
	return &jsonFile{text: source, byLine: byLine, reading: r}
}

func (f *jsonFile) format() string { return "json" }

func (f *jsonFile) each(visit func(*entry) error) error {
	if !f.byLine {
		return f.walk(f.text.open(), 1, visit)
	}
	from := &lines{from: f.text.open()}
	for {
		next, ok := from.next()
		if !ok {
			return from.err
		}
		var err error
		switch record := ownRecord(next.text); {
		case next.blank():
		case record != nil:
			err = visit(&entry{line: next.number, record: record})
		case next.tooLong:
			err = visit(&entry{line: next.number, err: rowTooLong()})
		case !json.Valid([]byte(next.text)):
			err = visit(&entry{line: next.number, err: invalid("the line is not valid JSON; if the file was cut short, export it again")})
		default:
			err = f.walk(strings.NewReader(next.text), next.number, visit)
		}
		if err != nil {
			return err
		}
	}
}

// ownRecord reads a line of Skiff's export, of which nothing needs interpreting. It returns nil for any other.
func ownRecord(text string) *link.Record {
	if !strings.HasPrefix(text, `{"code":`) {
		return nil
	}
	var record link.Record
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if decoder.Decode(&record) != nil || strings.TrimSpace(text[decoder.InputOffset():]) != "" || record.ShortURL == "" && !record.Deleted {
		return nil
	}
	return &record
}

// walker finds the links in a stream of JSON values, and holds one at a time.
type walker struct {
	*jsonFile
	decoder *json.Decoder
	place   *place
	visit   func(*entry) error
}

func (f *jsonFile) walk(from io.Reader, firstLine int, visit func(*entry) error) error {
	w := walker{jsonFile: f, place: &place{from: from, line: firstLine}, visit: visit}
	w.decoder = json.NewDecoder(w.place)
	for {
		token, err := w.decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return w.explain(err)
		}
		if err := w.item(token, 0); err != nil {
			return err
		}
	}
}

func (w *walker) line() int { return w.place.advance(w.decoder.InputOffset()) }

func (w *walker) explain(err error) error {
	if _, syntax := errors.AsType[*json.SyntaxError](err); syntax {
		return invalid("line %d is not valid JSON (%v); repair it, or export the file again", w.line(), err)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return invalid("the JSON breaks off after line %d; export the file again", w.line())
	}
	return err
}

func (w *walker) token() (json.Token, error) {
	token, err := w.decoder.Token()
	return token, w.explain(err)
}

// item reads the rest of a value that stands where a link, a page or a list of either belongs.
func (w *walker) item(first json.Token, depth int) error {
	switch {
	case depth > maxDepth:
		return invalid("the JSON at line %d is nested too deeply to be a list of links", w.line())
	case first == json.Delim('{'):
		return w.object(depth)
	case first != json.Delim('['):
		destination, _ := first.(string)
		return w.emit(w.line(), []string{"long_url"}, []string{destination})
	}
	for {
		token, err := w.token()
		if err != nil || token == json.Delim(']') {
			return err
		}
		if err := w.item(token, depth+1); err != nil {
			return err
		}
	}
}

// holdsLinks reports whether a member of a page may have links within it. YOURLS numbers its own.
func holdsLinks(name string) bool {
	number, numbered := strings.CutPrefix(name, "link_")
	return numbered && isDigits(number) || slices.Contains([]string{"links", "shortUrls", "data", "result", "records"}, name)
}

func (w *walker) object(depth int) error {
	start, size, isPage, isLink := w.line(), 0, false, false
	var names, cells []string
	for {
		token, err := w.token()
		if err != nil {
			return err
		}
		name, isName := token.(string)
		if !isName {
			break
		}
		if holdsLinks(name) && !isLink && !isOtherTable(names, cells) {
			if token, err = w.token(); err != nil {
				return err
			}
			if _, nested := token.(json.Delim); nested {
				isPage = true
				if err := w.item(token, depth+1); err != nil {
					return err
				}
			}
			continue
		}
		if name == "data" && !isLink {
			w.warn.addf("The table %.60q has no links, and is not imported.", cells[slices.Index(names, "name")])
			isPage = true
			if err := w.skipValue(); err != nil {
				return err
			}
			continue
		}
		var value json.RawMessage
		if err := w.decoder.Decode(&value); err != nil {
			return w.explain(err)
		}
		if size += len(name) + len(value); size > maxRowBytes || len(names) > maxColumns {
			return invalid("the object at line %d is too large for a link; put the links in an array at the top of the file", start)
		}
		names, cells = flatten(names, cells, name, value)
		isLink = isLink || w.named.known([]string{name}) > 0
	}
	// YOURLS leaves the links out of a page that has none, and phpMyAdmin starts with two objects about its export.
	isEmptyPage := slices.Contains(names, "stats.total_links") || slices.Contains([]string{"header", "database"}, exportPart(names, cells))
	if !isPage && (w.named.known(names) > 0 || !isEmptyPage) {
		return w.emit(start, names, cells)
	}
	for i, name := range names {
		if total, err := strconv.Atoi(cells[i]); err == nil && (name == "total" || name == "pagination.totalItems" || name == "stats.total_links") {
			w.total = max(w.total, total)
		}
	}
	return nil
}

// exportPart returns the type of an object of phpMyAdmin's.
func exportPart(names, cells []string) string {
	if i := slices.Index(names, "type"); i >= 0 {
		return cells[i]
	}
	return ""
}

// isOtherTable reports whether the members so far are those of a table that YOURLS keeps beside its links.
func isOtherTable(names, cells []string) bool {
	name := slices.Index(names, "name")
	return exportPart(names, cells) == "table" && name >= 0 && (strings.HasSuffix(cells[name], "log") || strings.HasSuffix(cells[name], "options"))
}

// skipValue passes a value of any size.
func (w *walker) skipValue() error {
	for depth := 0; ; {
		token, err := w.token()
		w.line() // which lets go of what has been read
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if err != nil || depth == 0 {
			return err
		}
	}
}

func (w *walker) emit(line int, names, cells []string) error {
	if w.layout == nil || !slices.Equal(names, w.names) {
		layout, err := newLayout(names, w.named)
		if err != nil {
			return w.visit(&entry{line: line, err: link.Public(err)})
		}
		layout.warnOf(w.warn)
		w.layout, w.names = layout, names
	}
	return w.visit(&entry{line: line, layout: w.layout, cells: cells})
}

// flatten adds a member as a cell, or as several if it is one of the objects in which products group them.
func flatten(names, cells []string, name string, value json.RawMessage) (_, _ []string) {
	var members map[string]json.RawMessage
	isGroup := slices.Contains([]string{"meta", "visitsSummary", "deviceLongUrls", "pagination", "stats"}, name) || name == "link" && value[0] == '{'
	if isGroup && json.Unmarshal(value, &members) == nil {
		for _, inner := range slices.Sorted(maps.Keys(members)) {
			names, cells = append(names, name+"."+inner), append(cells, cellOf(members[inner]))
		}
		return names, cells
	}
	return append(names, name), append(cells, cellOf(value))
}

// cellOf gives a string's text, nothing for an empty value, and any other as its JSON.
func cellOf(value json.RawMessage) (cell string) {
	if json.Unmarshal(value, &cell) == nil || len(bytes.Trim(value, "[]{} \t\n")) == 0 {
		return cell
	}
	return string(value)
}

// place tells the line of an offset, and keeps a decoder from reading a value of any size.
type place struct {
	from io.Reader
	// unread is what the decoder has been given beyond offset, which is on line.
	unread []byte
	offset int64
	line   int
}

func (p *place) Read(to []byte) (int, error) {
	if len(p.unread) > 4*maxRowBytes {
		return 0, invalid("the value at line %d is too large for a link; put the links in an array at the top of the file", p.line)
	}
	n, err := p.from.Read(to)
	p.unread = append(p.unread, to[:n]...)
	return n, err
}

func (p *place) advance(offset int64) (line int) {
	passed := p.unread[:offset-p.offset]
	p.line += bytes.Count(passed, []byte("\n"))
	p.unread, p.offset = p.unread[len(passed):], offset
	return p.line
}
