package visitor

import "bytes"

// maxHost bounds what one referrer adds to a row of statistics.
const maxHost = 64

// ReferrerHost appends the host of a Referer header to to, in lower case and without "www.":
// at most 64 bytes of [a-z0-9._-]. It appends nothing if there is no such host, or if the
// host is an IP address, which may be the visitor's own.
func ReferrerHost(to, referer []byte) []byte {
	_, host, found := bytes.Cut(referer[:schemeAndAuthority(referer)], []byte("://"))
	if !found {
		return to
	}
	host = host[bytes.LastIndexByte(host, '@')+1:]
	host, _, _ = bytes.Cut(host, []byte(":"))
	host = bytes.TrimSuffix(host, []byte("."))
	if len(host) > 4 && bytes.EqualFold(host[:4], []byte("www.")) {
		host = host[4:]
	}
	if len(host) > maxHost {
		return to
	}
	start, previous, named := len(to), byte('.'), false
	for _, c := range host {
		switch {
		case 'a' <= c|0x20 && c|0x20 <= 'z':
			c, named = c|0x20, true
		case '0' <= c && c <= '9', c == '_':
		case (c == '.' || c == '-') && previous != '.':
		default:
			return to[:start]
		}
		to, previous = append(to, c), c
	}
	// A name without a dot could be taken for "direct" or "other", and tells nothing outside its network.
	if !named || previous == '.' || bytes.IndexByte(host, '.') < 0 {
		return to[:start]
	}
	return to
}

// schemeAndAuthority returns the length of a URL without its path, query and fragment.
func schemeAndAuthority(url []byte) int {
	slashes := 0
	for i, c := range url {
		if c == '/' {
			slashes++
		}
		if slashes == 3 || c == '?' || c == '#' || c == '\\' {
			return i
		}
	}
	return len(url)
}
