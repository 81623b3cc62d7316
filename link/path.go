package link

import (
	"bytes"
	"hash/crc32"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The rules in this file decide where a link is stored and which paths lead to
// it. Changing one would move links that are already in print.

// maxPathBytes leaves room for the longest code in four-byte characters, all
// of them escaped, and for whatever is glued on.
const maxPathBytes = 4096

// maxPathCharacters is the longest skeleton. It decides which links can be
// stored, so unlike MaxCodeLength it changes only with the format level.
const maxPathCharacters = 255

// Path is a visitor's path or a code, prepared for matching. The zero value is
// ready for use, and a Path can be set again without allocating.
type Path struct {
	// Domain numbers the domain that the path is on. The default one is zero.
	Domain   uint32
	text     []byte
	skeleton []byte
}

// SetEscaped sets p from the path of a request, without its leading slash.
// It reports false if no code can match that path.
func (p *Path) SetEscaped(raw []byte) bool {
	if len(raw) > maxPathBytes {
		return false
	}
	p.text = p.text[:0]
	for i := 0; i < len(raw); i++ {
		c := raw[i]
		if c == '%' && i+2 < len(raw) {
			high, low := hexValue(raw[i+1]), hexValue(raw[i+2])
			if high < 16 && low < 16 {
				c = high<<4 | low
				i += 2
			}
		}
		p.text = append(p.text, c)
	}
	return p.reduce()
}

// Set sets p from a code, or from a path whose escapes are already decoded.
// It reports false if no code can match that text.
func (p *Path) Set(text string) bool {
	if len(text) > maxPathBytes {
		return false
	}
	p.text = append(p.text[:0], text...)
	return p.reduce()
}

// Text is the path with its escapes decoded. It is valid until p is set again.
func (p *Path) Text() []byte { return p.text }

// Skeleton is the text without all that matching may ignore: letter case,
// invisible characters and trailing punctuation. A path has the same skeleton
// as every code that it matches. A skeleton holds no control character, and is
// valid until p is set again.
func (p *Path) Skeleton() []byte { return p.skeleton }

// AppendCacheTag appends the label under which a CDN may hold the answer. All
// paths to one link have the same, and it tells nothing that the path does not.
func (p *Path) AppendCacheTag(to []byte) []byte {
	return strconv.AppendUint(append(to, "skiff-"...), uint64(crc32.ChecksumIEEE(p.skeleton)), 16)
}

func (p *Path) reduce() bool {
	p.skeleton = p.skeleton[:0]
	kept, characters, sawControl := 0, 0, false
	for i := 0; i < len(p.text); {
		r, size := utf8.DecodeRune(p.text[i:])
		i += size
		if !isAlphanumeric(r) {
			if r == utf8.RuneError && size == 1 {
				return false
			}
			if isInvisible(r) {
				continue
			}
			sawControl = sawControl || unicode.IsControl(r)
		}
		characters++
		p.skeleton = utf8.AppendRune(p.skeleton, foldCase(r))
		if !isTrailer(r) {
			if sawControl || characters > maxPathCharacters {
				return false
			}
			kept = len(p.skeleton)
		}
	}
	p.skeleton = p.skeleton[:kept]
	return kept > 0
}

// Match reports whether the path leads to a link with the given code, which
// matches in any letter case if anyCase is set. It does when the path is the
// code, apart from invisible characters and trailing punctuation. Preview is
// set when that punctuation starts with a plus sign.
func (p *Path) Match(code []byte, anyCase bool) (matches, preview bool) {
	if bytes.Equal(code, p.text) {
		return true, false
	}
	var firstTrailer rune
	for _, got := range string(p.text) {
		want, size := utf8.DecodeRune(code)
		switch {
		case size > 0 && (got == want || anyCase && foldCase(got) == foldCase(want)):
			code = code[size:]
		case isInvisible(got):
		case size > 0 || !isTrailer(got):
			return false, false
		case firstTrailer == 0:
			firstTrailer = got
		}
	}
	return len(code) == 0, len(code) == 0 && firstTrailer == '+'
}

// foldCase folds Latin, Greek and Cyrillic only. Unicode promises that their
// case pairs stay as they are, whereas new scripts arrive with new Go releases.
func foldCase(r rune) rune {
	switch {
	case 'A' <= r && r <= 'Z':
		return r + 'a' - 'A'
	case r >= 0xC0 && r < 0x530, r >= 0x1E00 && r < 0x1F00:
		return unicode.ToLower(r)
	default:
		return r
	}
}

// isTrailer reports whether r is what a sentence, a quotation or markup leaves
// at the end of a copied link. Hyphen and underscore are part of aliases.
func isTrailer(r rune) bool {
	const trailers = "/\\.,;:!?'\"`*~+|()[]{}<> \t\r\n" +
		"\u00a0\u202f\u3000…–—‘’“”«»‹›。，、；：！？（）【】「」『』《》،؛؟।"
	return !isAlphanumeric(r) && strings.ContainsRune(trailers, r)
}

// isInvisible reports whether r is a soft hyphen, a zero-width or directional
// mark, a variation selector or a placeholder, as mail and chat insert them.
func isInvisible(r rune) bool {
	return r == 0xAD || r == 0x34F || r == 0x61C || 0x200B <= r && r <= 0x200F || 0x2028 <= r && r <= 0x202E ||
		0x2060 <= r && r <= 0x2069 || r == 0xFE0E || r == 0xFE0F || r == 0xFEFF || r == 0xFFFC
}

// hexValue returns 16 for what is not a hexadecimal digit.
func hexValue(c byte) byte {
	switch {
	case '0' <= c && c <= '9':
		return c - '0'
	case 'a' <= c|0x20 && c|0x20 <= 'f':
		return (c | 0x20) - 'a' + 10
	default:
		return 16
	}
}
