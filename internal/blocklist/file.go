package blocklist

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/transfer/textfile"
)

const maxLineBytes = 1 << 20

// ErrNoBlock is for a line that is well-formed and stops no visit to a site, such as a rule that hides a banner.
var ErrNoBlock = errors.New("the rule does not block a site")

// Read calls found for each entry of a list, and left for each line that gives none and is no comment: with ErrNoBlock, or
// with why it cannot be read. It stops at found's first error.
//
// A list has domains, URLs, lines of a hosts file, AdBlock rules, dnsmasq options, the records of a response policy zone, or
// the rows of a table with a column named url.
func Read(r io.Reader, found func(entry string) error, left func(line int, err error)) error {
	lines := bufio.NewScanner(textfile.Decode(r))
	lines.Buffer(nil, maxLineBytes)
	lines.Split(scanLines)
	var file list
	number := 1
	for ; lines.Scan(); number++ {
		texts, err := file.read(strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\ufeff")))
		if err != nil {
			left(number, err)
		}
		for _, text := range texts {
			if entry, err := ParseEntry(text); err != nil {
				left(number, err)
			} else if err := found(entry); err != nil {
				return err
			}
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("line %d: %w", number, err)
	}
	return nil
}

// scanLines takes a carriage return alone for a line's end too.
func scanLines(data []byte, atEOF bool) (int, []byte, error) {
	if at := bytes.IndexAny(data, "\r\n"); at >= 0 && at+1 < len(data) && data[at] == '\r' && data[at+1] != '\n' {
		return at + 1, data[:at], nil
	}
	return bufio.ScanLines(data, atEOF)
}

// list is what the lines so far have said about those that follow.
type list struct {
	// isAdBlock is set by that format's header. A bare word is then a pattern for any part of a URL, and no domain.
	isAdBlock bool
	table     *table
	zone      zone
}

// read returns what a line blocks, as ParseEntry takes it.
func (l *list) read(line string) ([]string, error) {
	if header := tableWithHeader(line); header != nil {
		l.table = header
		return nil, nil
	}
	switch {
	case line == "" || strings.IndexByte("#!;", line[0]) >= 0:
		return nil, nil
	case strings.HasPrefix(strings.ToLower(line), "[adblock"):
		l.isAdBlock = true
		return nil, nil
	case l.table != nil && strings.ContainsRune(line, l.table.delimiter):
		return l.table.read(line)
	case urlhausRow.MatchString(line):
		return urlhausTable.read(line)
	case !l.isAdBlock && l.zone.owns(line):
		return l.zone.read(line)
	case l.isAdBlock || adBlockSyntax.MatchString(line):
		return readAdBlockRule(line)
	case dnsmasqOption.MatchString(line):
		return readDnsmasqOption(line)
	default:
		return readPlainLine(line)
	}
}

func notUnderstood(line string) error {
	return fmt.Errorf("%.80q is not understood, and blocks nothing", line)
}

// readPlainLine reads a domain, a URL or a line of a hosts file.
func readPlainLine(line string) ([]string, error) {
	fields := strings.Fields(line)
	if comment := slices.IndexFunc(fields, func(field string) bool { return strings.IndexByte("#!;", field[0]) >= 0 }); comment >= 0 {
		fields = fields[:comment]
	}
	if _, err := netip.ParseAddr(fields[0]); err == nil && len(fields) > 1 {
		names, _, _ := strings.Cut(strings.Join(fields[1:], " "), "#")
		// A hosts file also names the machine itself.
		return slices.DeleteFunc(strings.Fields(names), func(name string) bool {
			return !strings.Contains(name, ".") || name == "localhost.localdomain" || name == "0.0.0.0"
		}), nil
	}
	if len(fields) > 1 && strings.HasSuffix(fields[0], "#") {
		fields = []string{strings.TrimRight(fields[0], "#")}
	}
	text := strings.Trim(strings.Join(fields, " "), `"`)
	// A browser would take a number for an address. Within a URL, # starts the fragment.
	isNumber := strings.Trim(text, "0123456789.") == "" && strings.Count(text, ".") < 3
	host, _, _ := strings.Cut(text, "/")
	if isNumber || strings.Contains(host, "#") {
		return nil, notUnderstood(line)
	}
	return []string{text}, nil
}
