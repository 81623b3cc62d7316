package blocklist

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/transfer/textfile"
)

const maxLineBytes = 1 << 20

// Read calls found for each entry of a list of domains, a hosts file or a list
// of URLs, and bad for each line that it cannot read. It stops at found's first error.
func Read(r io.Reader, found func(entry string) error, bad func(line int, err error)) error {
	lines := bufio.NewScanner(textfile.Decode(r))
	lines.Buffer(nil, maxLineBytes)
	lines.Split(scanLines)
	number := 1
	for ; lines.Scan(); number++ {
		for _, text := range candidates(lines.Text()) {
			if entry, err := ParseEntry(text); err != nil {
				bad(number, err)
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

func candidates(line string) []string {
	fields := strings.Fields(strings.TrimPrefix(line, "\ufeff"))
	for i, field := range fields {
		// Within a URL, # starts the fragment.
		if before, _, isComment := strings.Cut(field, "#"); isComment && !strings.Contains(before, "/") || field[0] == '!' || field[0] == ';' {
			if fields = fields[:i]; isComment && before != "" {
				fields = append(fields, before)
			}
			break
		}
	}
	if len(fields) == 0 {
		return nil
	}
	if _, err := netip.ParseAddr(fields[0]); err != nil || len(fields) == 1 {
		return []string{strings.Trim(strings.Join(fields, " "), `"`)}
	}
	// A hosts file also names the machine itself.
	return slices.DeleteFunc(fields[1:], func(name string) bool {
		return !strings.Contains(name, ".") || name == "localhost.localdomain" || name == "0.0.0.0"
	})
}
