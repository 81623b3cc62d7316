package search

import (
	"bytes"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
)

// Words are what a link must all have, in any order. They are for one goroutine.
type Words struct {
	words  []word
	folder folder
	text   []byte
}

// word matches a link that has any of its spellings, or whose short URL it is.
type word struct {
	spellings [][]byte
	shortURLs []shortURL
}

// shortURL is a word read as the end of a host and the start of a code.
type shortURL struct {
	domains   []uint32
	codeStart []byte
}

// ParseWords splits a query at its spaces. The settings say which hosts short URLs have.
func ParseWords(query string, settings *pb.Settings) (w Words) {
	if query == "" {
		return w
	}
	hosts := w.hostsOf(settings)
	for _, typed := range slices.Compact(slices.Sorted(strings.FieldsSeq(query))) {
		var parsed word
		for _, text := range slices.Compact([]string{typed, unescape(typed)}) {
			spelling := w.folder.append(nil, text)
			parsed.spellings = append(parsed.spellings, spelling)
			if short := parseShortURL(string(spelling), hosts); short.domains != nil {
				parsed.shortURLs = append(parsed.shortURLs, short)
			}
		}
		w.words = append(w.words, parsed)
	}
	return w
}

// host is one spelling of the host of a domain's short URLs.
type host struct {
	domain uint32
	folded string
	// path is that of the domain's base URL with a slash after it, or "".
	path string
}

func (w *Words) hostsOf(settings *pb.Settings) (hosts []host) {
	add := func(domain uint32, name string) {
		path := strings.TrimPrefix(strings.ToLower(pb.PathOf(settings.BaseOf(domain)))+"/", "/")
		for _, written := range slices.Compact([]string{name, readableHost(name)}) {
			hosts = append(hosts, host{domain, string(w.folder.append(nil, written)), path})
		}
	}
	for _, name := range settings.GetFormerHosts() {
		add(0, name)
	}
	for number, domain := range settings.CurrentDomains() {
		for _, name := range domain.AllHosts() {
			add(number, name)
		}
	}
	return hosts
}

// parseShortURL takes a whole host, or the end of one before a slash. Any other part of a host, such as "example",
// would match every link of the domain.
func parseShortURL(spelling string, hosts []host) (short shortURL) {
	spelling = strings.TrimPrefix(strings.TrimPrefix(spelling, "https://"), "http://")
	typedHost, code, hasCode := strings.Cut(spelling, "/")
	if typedHost == "" && code == "" {
		return short
	}
	for _, known := range hosts {
		if known.folded == typedHost || hasCode && strings.HasSuffix(known.folded, typedHost) {
			short.domains = append(short.domains, known.domain)
			if known.folded == typedHost {
				code = strings.TrimPrefix(code, known.path)
			}
		}
	}
	short.domains = slices.Compact(short.domains)
	short.codeStart = []byte(strings.TrimRight(code[:strings.IndexAny(code+"?", "?#")], "/"))
	return short
}

// IsEmpty reports whether every link matches, for lack of words.
func (w *Words) IsEmpty() bool { return len(w.words) == 0 }

// Match reports whether a link has every word.
func (w *Words) Match(stored *pb.Link) bool {
	if w.IsEmpty() {
		return true
	}
	w.text = w.folder.appendSearchable(w.text[:0], stored)
	for _, wanted := range w.words {
		if !wanted.isIn(w.text, stored.Domain) {
			return false
		}
	}
	return true
}

func (w word) isIn(searchable []byte, domain uint32) bool {
	for _, spelling := range w.spellings {
		if bytes.Contains(searchable, spelling) {
			return true
		}
	}
	for _, short := range w.shortURLs {
		if slices.Contains(short.domains, domain) && bytes.HasPrefix(searchable, short.codeStart) {
			return true
		}
	}
	return false
}
