package link

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// CheckCode refuses an imported code that no visitor could reach. It does not know whether the code is taken.
func CheckCode(code string) error {
	startsWith := func(prefix string) bool { return strings.HasPrefix(code, prefix) }
	segments := strings.Split(code, "/")
	switch length := utf8.RuneCountInString(code); {
	case length > MaxCodeLength:
		return Errorf(InvalidAlias, "the code has %d characters; the limit is %d", length, MaxCodeLength)
	case !utf8.ValidString(code) || strings.ContainsFunc(code, unicode.IsControl):
		return Errorf(InvalidAlias, "the code %q is not one line of UTF-8 text", code)
	case !new(Path).Set(code):
		return Errorf(InvalidAlias, "the code %q is only punctuation, which Skiff ignores at the end of a link", code)
	case segments[0] == "" || slices.Contains(segments, ".") || slices.Contains(segments, ".."):
		return Errorf(InvalidAlias, "the code %q starts with a slash or has a dot between slashes, which browsers rewrite", code)
	case code == "robots.txt" || code == "favicon.ico" || slices.ContainsFunc([]string{"v1/", "api/v1/", "preview/", "-/"}, startsWith):
		return Errorf(ReservedAlias, "the code %q is one of Skiff's own routes; redirect it in the load balancer", code)
	default:
		return nil
	}
}

// ShortURL joins a base URL and a code, which is escaped apart from its slashes.
func ShortURL(base, code string) string {
	return base + "/" + strings.ReplaceAll(url.PathEscape(code), "%2F", "/")
}
