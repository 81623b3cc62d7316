package redirect

import "bytes"

// appendMerged appends a destination with a visitor's query at the end of its
// own. Where both have a name, the visitor's value takes the destination's
// place. Nothing is decoded, and only what a header cannot hold is escaped.
func appendMerged(to, destination, query []byte) []byte {
	address, _, _ := bytes.Cut(destination, []byte("#"))
	page, own, _ := bytes.Cut(address, []byte("?"))
	to = append(append(to, page...), '?')
	for pair := range bytes.SplitSeq(own, []byte("&")) {
		if len(own) > 0 && !hasName(query, nameOf(pair)) {
			to = append(append(to, pair...), '&')
		}
	}
	for _, c := range query {
		if c <= ' ' || c > '~' {
			to = append(to, '%', "0123456789ABCDEF"[c>>4], "0123456789ABCDEF"[c&15])
		} else {
			to = append(to, c)
		}
	}
	return append(to, destination[len(address):]...)
}

func nameOf(pair []byte) []byte {
	name, _, _ := bytes.Cut(pair, []byte("="))
	return name
}

func hasName(query, name []byte) bool {
	if len(name) == 0 || !bytes.Contains(query, name) {
		return false
	}
	for pair := range bytes.SplitSeq(query, []byte("&")) {
		if bytes.Equal(nameOf(pair), name) {
			return true
		}
	}
	return false
}
