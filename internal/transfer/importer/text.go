package importer

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxRowBytes bounds what one row can make an import hold in memory.
const maxRowBytes = 256 << 10

// text is a file that can be read any number of times, as UTF-8 with \n for every line end.
type text struct {
	file     *io.SectionReader
	encoding encoding.Encoding
}

func newText(file *io.SectionReader, warn *warnings) (text, error) {
	t := text{file, unicode.UTF8}
	raw := t.raw()
	head, _ := raw.Peek(1024) // an error comes again with the next read
	switch {
	case bytes.HasPrefix(head, []byte("\xff\xfe")), bytes.HasPrefix(head, []byte("\xfe\xff")), bytes.HasPrefix(head, []byte("\ufeff")):
		return t, nil
	case bytes.HasPrefix(head, []byte("\xd0\xcf\x11\xe0")):
		return t, invalid("the file is an .xls workbook, or one with a password; save the sheet as CSV or as a plain .xlsx, and import that")
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return t, invalid("the file is compressed with gzip; unpack it and import that")
	case len(head) >= 4 && head[0] != 0 && head[1] == 0 && head[3] == 0:
		return text{file, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)}, nil
	case len(head) >= 4 && head[0] == 0 && head[1] != 0 && head[2] == 0:
		return text{file, unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)}, nil
	case bytes.IndexByte(head, 0) >= 0:
		return t, invalid("the file has NUL bytes, so it is not text; import CSV, TSV, JSON or a list of URLs")
	}
	if _, err := io.Copy(io.Discard, transform.NewReader(raw, encoding.UTF8Validator)); !errors.Is(err, encoding.ErrInvalidUTF8) {
		return t, err
	}
	// One damaged byte must not change how every other address in a UTF-8 file is read.
	valid, damaged := 0, 0
	for raw = t.raw(); ; {
		r, size, err := raw.ReadRune()
		switch {
		case errors.Is(err, io.EOF):
			if damaged > valid {
				warn.addf("The file is not UTF-8, and is read as Windows-1252. If it is in another encoding, save it as UTF-8.")
				t.encoding = charmap.Windows1252
			}
			return t, nil
		case err != nil:
			return t, err
		case size > 1:
			valid++
		case r == utf8.RuneError:
			damaged++
		}
	}
}

func (t text) raw() *bufio.Reader { return t.buffer(io.NewSectionReader(t.file, 0, t.file.Size())) }

// buffer holds the longest row that is allowed, or that the file could decode to.
func (t text) buffer(from io.Reader) *bufio.Reader {
	return bufio.NewReaderSize(from, int(min(utf8.UTFMax*(t.file.Size()+1), maxRowBytes)))
}

func (t text) open() *bufio.Reader {
	decoded := transform.NewReader(t.raw(), unicode.BOMOverride(t.encoding.NewDecoder()))
	return t.buffer(&lineEnds{from: decoded})
}

// lineEnds turns \r\n and \r into \n.
type lineEnds struct {
	from    io.Reader
	afterCR bool
}

func (l *lineEnds) Read(p []byte) (int, error) {
	n, err := l.from.Read(p)
	kept := 0
	for _, c := range p[:n] {
		completesCRLF := l.afterCR && c == '\n'
		if l.afterCR = c == '\r'; l.afterCR {
			c = '\n'
		}
		if !completesCRLF {
			p[kept] = c
			kept++
		}
	}
	return kept, err
}

// line is one line of text, without its end.
type line struct {
	number int
	text   string
	// tooLong is set in place of the text.
	tooLong bool
	// unended marks a last line that has no line end.
	unended bool
}

func (l line) blank() bool { return !l.tooLong && strings.TrimSpace(l.text) == "" }

// lines reads lines, and lets a reader look ahead.
type lines struct {
	from  *bufio.Reader
	read  int
	ahead []line
	// err is why there are no more lines: nil at the end of the file.
	err error
}

// peek returns the line so many after the next.
func (l *lines) peek(skip int) (line, bool) {
	for len(l.ahead) <= skip {
		data, err := l.from.ReadSlice('\n')
		next := line{number: l.read + 1, tooLong: errors.Is(err, bufio.ErrBufferFull)}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = l.from.ReadSlice('\n')
		}
		if next.unended = errors.Is(err, io.EOF); err != nil && !next.unended {
			l.err = err
		}
		if l.err != nil || len(data) == 0 {
			return line{}, false
		}
		if !next.tooLong {
			// Files that were joined have a byte-order mark at each seam, and DOS ended them with Ctrl-Z.
			next.text = strings.TrimPrefix(strings.TrimRight(string(data), "\n\x1a"), "\ufeff")
		}
		l.read++
		l.ahead = append(l.ahead, next)
	}
	return l.ahead[skip], true
}

func (l *lines) next() (line, bool) {
	next, ok := l.peek(0)
	if ok {
		l.drop(1)
	}
	return next, ok
}

// drop passes lines that were peeked at.
func (l *lines) drop(count int) { l.ahead = l.ahead[:copy(l.ahead, l.ahead[count:])] }

// head returns the first lines that are not blank.
func (t text) head() ([]line, error) {
	const enough = 100
	var head []line
	from := lines{from: t.open()}
	for len(head) < enough {
		next, ok := from.next()
		if !ok {
			break
		}
		if !next.blank() {
			head = append(head, next)
		}
	}
	return head, from.err
}
