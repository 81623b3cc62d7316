// Package search says which links a query matches, and keeps an index that rules out most of the others unread.
//
// The index only ever narrows. Each link that it leaves is read and tested, and a part of it that is missing or
// behind rules out nothing, so no result depends on it. Each node builds its own, off the write path.
package search

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/text/cases"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/skifflinks/skiff/internal/pb"
)

// folder spells text without letter case and accents. It is for one goroutine.
type folder struct{ unicode transform.Transformer }

func (f *folder) append(to []byte, text string) []byte {
	start := len(to)
	to = append(to, text...)
	for i, c := range to[start:] {
		if c >= utf8.RuneSelf {
			return f.appendUnicode(to[:start], text)
		}
		if 'A' <= c && c <= 'Z' {
			to[start+i] = c | 0x20
		}
	}
	return to
}

func (f *folder) appendUnicode(to []byte, text string) []byte {
	if f.unicode == nil {
		f.unicode = transform.Chain(norm.NFKD, runes.Remove(runes.In(unicode.Mn)), cases.Fold(), runes.Map(unstroke))
	}
	// ToLower makes the text valid, so this cannot fail.
	to, _, _ = transform.Append(f.unicode, to, []byte(strings.ToLower(text)))
	return to
}

// unstroke takes off the marks that Unicode does not split from their letters.
func unstroke(letter rune) rune {
	switch letter {
	case 'đ':
		return 'd'
	case 'ħ':
		return 'h'
	case 'ı':
		return 'i'
	case 'ł':
		return 'l'
	case 'ø':
		return 'o'
	default:
		return letter
	}
}

// appendSearchable appends all of a link that words are looked for in, a field to a line. The code comes first.
func (f *folder) appendSearchable(to []byte, stored *pb.Link) []byte {
	to = f.append(to, stored.Code)
	to = f.append(append(to, '\n'), stored.Title)
	for _, tag := range stored.Tags {
		to = f.append(append(to, '\n'), tag)
	}
	for destination := range stored.Destinations {
		to = f.append(append(to, '\n'), destination)
		if read := readable(destination); read != destination {
			to = f.append(append(to, '\n'), read)
		}
	}
	return to
}

// readable spells a stored destination as a person reads it, with its host in Unicode and no escapes.
func readable(destination string) string {
	if scheme, rest, hasHost := strings.Cut(destination, "://"); hasHost && strings.Contains(rest, "xn--") {
		end := strings.IndexByte(rest+"/", '/')
		destination = scheme + "://" + readableHost(rest[:end]) + rest[end:]
	}
	return unescape(destination)
}

func readableHost(host string) string {
	if decoded, err := idna.ToUnicode(host); err == nil {
		return decoded
	}
	return host
}

// unescape keeps a percent sign that starts no escape. For that, url.PathUnescape would refuse the whole text.
func unescape(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '%' && i+2 < len(text) {
			if escaped, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c = byte(escaped)
				i += 2
			}
		}
		plain = append(plain, c)
	}
	return string(plain)
}
