package routing

import (
	"bytes"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/link"
)

// SetPath is link.Path.SetEscaped for a path that may be forwarded. What follows a code may be longer than any code, or
// not be text at all. Such a path is cut, and gets an end that no code has, so that only a link which forwards matches it.
func SetPath(path *link.Path, raw []byte) bool {
	if path.SetEscaped(raw) {
		return true
	}
	const noCodesEnd = "/./x"
	for segments := link.MaxForwardingSegments; segments > 0; segments-- {
		head, _, found := cutSegments(raw, segments)
		if found && len(head) < link.MaxURLBytes && path.SetEscaped(append(slices.Clip(head), noCodesEnd...)) {
			return true
		}
	}
	return false
}

// cutSegments cuts a raw path at the slash that follows so many segments. As in a code, an escaped slash is one too.
func cutSegments(raw []byte, segments int) (head, rest []byte, found bool) {
	for i, c := range raw {
		size := 0
		if c == '/' {
			size = len("/")
		} else if c == '%' && bytes.EqualFold(raw[i:min(i+3, len(raw))], []byte("%2F")) {
			size = len("%2F")
		}
		if size == 0 {
			continue
		}
		segments--
		if segments == 0 {
			return raw[:i], raw[i+size:], true
		}
	}
	return raw, nil, false
}

// Rest returns what follows a code of so many segments in a raw path, or with zero segments nil. It reports false if
// that could climb above where it is put.
func Rest(raw []byte, codeSegments int) (rest []byte, isSafe bool) {
	_, rest, _ = cutSegments(raw, codeSegments)
	return bytes.TrimLeft(rest, "/"), !climbs(rest)
}

// climbs reports whether a browser, or a server that is laxer than one, could find a ".." segment in a path. Servers
// decode escapes, some more than once; take a backslash for a slash; and drop blanks, or what follows a semicolon.
func climbs(path []byte) bool {
	if !bytes.ContainsAny(path, ".%") {
		return false
	}
	const maxDecodings = 4
	isSeparator := func(r rune) bool { return strings.ContainsRune(`/\;?#`, r) || r == 0 }
	text := string(path)
	for range maxDecodings {
		for segment := range strings.FieldsFuncSeq(text, isSeparator) {
			if strings.Count(segment, ".") >= 2 && strings.TrimFunc(segment, isDotOrBlank) == "" {
				return true
			}
		}
		decoded := unescape(text)
		if decoded == text {
			return false
		}
		text = decoded
	}
	return true
}

func isDotOrBlank(r rune) bool { return r == '.' || r <= ' ' }

// unescape keeps a percent sign that starts no escape.
func unescape(text string) string {
	return string(fasthttp.AppendUnquotedArg(nil, []byte(text)))
}

// AppendJoined appends a destination with a Rest at the end of its path, before its query and its fragment.
// The rest keeps its escapes, and gets them for what a URL cannot hold.
func AppendJoined(to, destination, rest []byte) []byte {
	end := len(destination)
	if i := bytes.IndexAny(destination, "?#"); i >= 0 {
		end = i
	}
	to = append(to, bytes.TrimSuffix(destination[:end], []byte("/"))...)
	to = append(to, '/')
	for _, c := range rest {
		if c <= ' ' || c > '~' || strings.IndexByte("\"#<>?\\^`{|}", c) >= 0 {
			to = append(to, '%', "0123456789ABCDEF"[c>>4], "0123456789ABCDEF"[c&15])
		} else {
			to = append(to, c)
		}
	}
	return append(to, destination[end:]...)
}

// CutBase returns a raw path without a domain's base path, which matches in any letter case. Visitors may leave that
// out, as some proxies do for them. Neither has a leading slash.
func CutBase(raw []byte, base string) []byte {
	if base == "" || len(raw) < len(base) || !bytes.EqualFold(raw[:len(base)], []byte(base)) {
		return raw
	}
	rest, hasSlash := bytes.CutPrefix(raw[len(base):], []byte("/"))
	if !hasSlash && len(rest) > 0 {
		return raw
	}
	return rest
}
