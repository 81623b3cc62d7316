package importer

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/idna"

	"github.com/skifflinks/skiff/link"
)

// maxCustomLinks bounds the links that one row can stand for.
const maxCustomLinks = 100

// numberLike matches what a spreadsheet makes of a code such as 007, 1e5 or mar1.
var numberLike = regexp.MustCompile(`^[\d.,/-]+([eE][+-]?\d+)?$|^\d\d?-[A-Za-z]{3}$|^[A-Za-z]{3}-\d\d$`)

// origin is where a link was served.
type origin struct {
	// host is in lower case, and "" if the file does not say.
	host string
	// wasDefault is set if the file says that this was its product's default domain.
	wasDefault bool
	// wasOwnDomain is set for a domain of another Skiff cluster that was not its default.
	wasOwnDomain bool
}

// splitShortURL takes a short URL with or without a scheme, or only its path. The code is the whole path, decoded.
func splitShortURL(cell string) (host, code string) {
	_, rest, hasScheme := strings.Cut(cell, "://")
	if !hasScheme {
		rest = cell
	}
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		rest = rest[:end]
	}
	if first, path, hasPath := strings.Cut(rest, "/"); hasScheme || hasPath && strings.ContainsAny(first, ".:") {
		host, rest = strings.ToLower(first), path
	}
	code = strings.Trim(rest, "/")
	if decoded, err := url.PathUnescape(code); err == nil {
		code = decoded
	}
	return host, code
}

func ownCandidate(record link.Record) candidate {
	from := origin{host: record.Domain, wasDefault: record.Domain == "", wasOwnDomain: record.Domain != ""}
	if from.wasDefault {
		from.host, _ = splitShortURL(record.ShortURL)
	}
	record.ShortURL = ""
	return candidate{record: record, origin: from}
}

// candidates returns a link for each short URL that the row has. The first that can move gets the clicks, so that they count once.
func (r rowReader) candidates(record link.Record) []candidate {
	first := candidate{record: record}
	first.origin, first.record.Code = r.shortLink()
	links := []candidate{first}
	custom := parseList(r.text(customURLsField), ",", ";", "|", "\n", " ")
	if len(custom) > maxCustomLinks {
		r.err, custom = invalid("the row has %d custom links; the limit is %d", len(custom), maxCustomLinks), nil
	}
	for _, cell := range custom {
		next := candidate{record: record}
		if next.origin.host, next.record.Code = splitShortURL(cell); isAbsent(cell) || next.record.Code == "" {
			continue
		}
		same := slices.IndexFunc(links, func(c candidate) bool {
			return c.record.Code == "" || c.record.Code == next.record.Code && (c.origin == next.origin || isShared(c.origin.host))
		})
		if same < 0 {
			links = append(links, next)
		} else {
			links[same].origin, links[same].record.Code = next.origin, next.record.Code
		}
	}
	counted := max(slices.IndexFunc(links, func(c candidate) bool { return !isShared(c.origin.host) }), 0)
	for i := range links {
		if i != counted {
			links[i].record.ClicksTotal = 0
			links[i].record.BotClicksTotal = 0
		}
	}
	return links
}

// shortLink prefers the path of the short URL, which is what was printed, unless the code's column plainly says otherwise.
func (r rowReader) shortLink() (origin, string) {
	short, code, domain := r.text(shortURLField), r.text(codeField), strings.ToLower(r.text(domainField))
	if isAbsent(domain) {
		domain = ""
	}
	if r.layout.product == skiff {
		return ownCandidate(link.Record{Domain: domain, ShortURL: short}).origin, ownCode(code, short)
	}
	if strings.Contains(code, "://") {
		short, code = code, ""
	}
	host, path := splitShortURL(short)
	if code = strings.Trim(code, "/"); code == "" && !isAbsent(short) || path != "" && (numberLike.MatchString(code) || endsWithCode(path, code)) {
		code = path
	}
	// Dub keeps its keys in punycode, and people print the Unicode.
	if r.layout.product == dub && strings.Contains(code, "xn--") {
		if decoded, err := idna.Punycode.ToUnicode(code); err == nil {
			code = decoded
		}
	}
	if host != "" && (code == "" || code == "_root" && r.layout.product == dub) && r.err == nil {
		r.err = invalid("the row is for the bare address %.60s, which is not a link; set that domain's root_url", host)
	}
	if host == "" {
		return origin{host: domain}, code
	}
	return origin{host: host, wasDefault: r.has(domainField) && domain == ""}, code
}

// ownCode takes a code of Skiff's from its short URL, where no trimming or spreadsheet has changed it, unless somebody wrote another.
func ownCode(code, short string) string {
	parsed, err := url.Parse(short)
	if err != nil || parsed.Host == "" {
		return code
	}
	path := strings.TrimPrefix(parsed.Path, "/")
	if strings.HasSuffix(path, "/"+code) && code != "" {
		return code // the rest is the base URL's
	}
	if code == "" || code == strings.TrimSpace(path) || numberLike.MatchString(code) || strings.EqualFold(code, path) {
		return path
	}
	return code
}

func endsWithCode(path, code string) bool {
	decoded, _ := url.PathUnescape(code)
	return strings.HasSuffix(path, "/"+code) || path == decoded || strings.EqualFold(path, code)
}
