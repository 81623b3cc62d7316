package link

import "strings"

// plainHost returns the host of a URL that the standard's parser would leave
// exactly as it is. Most destinations are such, and the parser would take a
// tenth of a create's time to say so. Whatever is in any doubt is left to it.
func plainHost(text string) (host string, plain bool) {
	rest, plain := strings.CutPrefix(text, "https://")
	if !plain {
		rest, plain = strings.CutPrefix(text, "http://")
	}
	slash := strings.IndexByte(rest, '/')
	if !plain || slash < 0 {
		return "", false
	}
	host, rest = rest[:slash], rest[slash:]
	for label := range strings.SplitSeq(host, ".") {
		// A digit could start an IP address, and hyphens an encoded name.
		if label == "" || label[0] < 'a' || label[0] > 'z' || strings.Contains(label, "--") ||
			strings.ContainsFunc(label, func(r rune) bool { return r != '-' && (!isAlphanumeric(r) || foldCase(r) != r) }) {
			return "", false
		}
	}
	unusual := func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("/-._~?=&%+,:;@!$()*", r) }
	hasDotSegment := strings.Contains(rest, "/.") || strings.Contains(rest, "/%2")
	return host, !hasDotSegment && !strings.ContainsFunc(rest, unusual)
}
