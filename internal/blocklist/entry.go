// Package blocklist gives entries and destinations one spelling, so that they
// can be compared, and fetches and reads the files in which lists are published.
package blocklist

import (
	"encoding/hex"
	"fmt"
	"net/netip"
	"strings"

	"github.com/skifflinks/skiff/link"
)

// Locate returns the host of a stored destination, and its path with the
// query, without what makes no difference to where it leads. It is part of the
// stored format.
func Locate(destination string) (host, path string) {
	_, rest, _ := strings.Cut(destination, "://")
	rest, _, _ = strings.Cut(rest, "#")
	host, path, _ = strings.Cut(rest, "/")
	if colon := strings.LastIndexByte(host, ':'); colon > strings.LastIndexByte(host, ']') {
		host = host[:colon]
	}
	if strings.HasPrefix(host, "[") {
		if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil && address.Is4In6() {
			host = address.Unmap().String()
		}
	}
	return strings.TrimRight(host, "."), plainPath("/" + path)
}

// plainPath undoes the escapes that mean the same as their character, spells
// the others in capitals, and merges slashes as most servers do.
func plainPath(path string) string {
	plain := make([]byte, 0, len(path))
	for i := 0; i < len(path); i++ {
		c := path[i]
		if c == '%' {
			// One that starts no escape stands for itself, and must not start one with what follows.
			if decoded, err := hex.DecodeString(path[i+1 : min(i+3, len(path))]); err == nil && len(decoded) == 1 {
				c, i = decoded[0], i+2
			}
			if !isUnreserved(c) {
				plain = fmt.Appendf(plain, "%%%02X", c)
				continue
			}
		}
		if c != '/' || len(plain) == 0 || plain[len(plain)-1] != '/' {
			plain = append(plain, c)
		}
	}
	return string(plain)
}

func isUnreserved(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || strings.IndexByte("-._~", c) >= 0
}

// ParseEntry returns the canonical form of a domain, which blocks its
// subdomains too, or of a URL, which blocks all that starts with it on its host.
// A URL without a path stands for its domain.
func ParseEntry(text string) (string, error) {
	text = strings.TrimSpace(text)
	url, isURL := text, strings.Contains(text, "/")
	switch address, err := netip.ParseAddr(text); {
	case err == nil && address.Is6():
		url = "https://[" + text + "]/"
	case !isURL:
		url = "https://" + strings.TrimLeft(text, "*.") + "/"
	case !strings.HasSuffix(text[:strings.IndexByte(text, '/')], ":"):
		url = "https://" + text
	}
	destination, err := link.ParseDestination(url)
	if err != nil {
		return "", link.Errorf(link.InvalidRequest, "%.80q is not a domain or an http or https URL", text)
	}
	host, path := Locate(destination.URL)
	// A single word is far more often a heading or a slip than a whole top-level domain.
	unlikely := func(r rune) bool { return r > '~' || !isUnreserved(byte(r)) && !strings.ContainsRune("[:]", r) }
	isDomain := strings.ContainsAny(host, ".:") && !strings.ContainsFunc(host, unlikely) && !hasStrayDots(destination.URL, host, path)
	if !isDomain || !isURL && path != "/" {
		return "", link.Errorf(link.InvalidRequest, "%.80q is not a domain such as bad.example", text)
	}
	if path != "/" {
		return host + path, nil
	}
	return host, nil
}

// hasStrayDots reports whether an entry would be shown as a text that stands for another, and so could not be removed.
// A domain loses the dots before it, and "1.2.." without those after it is the address 1.0.0.2.
func hasStrayDots(url, host, path string) bool {
	if path == "/" && strings.HasPrefix(host, ".") {
		return true
	}
	if !strings.Contains(url, "..") {
		return false
	}
	shown, err := link.ParseDestination("https://" + host + "/")
	shownHost, _ := Locate(shown.URL)
	return err != nil || shownHost != host
}
