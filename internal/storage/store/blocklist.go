package store

import (
	"bytes"
	"iter"
	"strings"
)

// An entry of the blocklist is a host, alone or followed by the start of a path.
func blockedKey(entry string) []byte {
	slash := strings.IndexByte(entry+"/", '/')
	return key(kindBlocked, entry[:slash]+"\x00"+entry[slash:])
}

// SetBlocked adds or removes an entry, and reports whether that changed anything.
func (t *Tx) SetBlocked(entry string, blocked bool) bool {
	key := blockedKey(entry)
	if _, present := t.probe(key); present == blocked {
		return false
	}
	if blocked {
		t.PutEntry(key, nil)
	} else {
		t.delete(key)
	}
	return true
}

// Blocklist yields the entries that follow one, or with "" all.
func (v *View) Blocklist(after string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for key := range v.between(append(blockedKey(after), 0), []byte{kindBlocked + 1}) {
			if !yield(strings.Replace(string(key[1:]), "\x00", "", 1)) {
				return
			}
		}
	}
}

// BlockedBy returns the entry that blocks a path on a host, or "": the host, a
// domain above it, or the host with a start of the path.
func (v *View) BlockedBy(host, path string) string {
	for domain, more := host, true; more; _, domain, more = strings.Cut(domain, ".") {
		prefix, hasPaths := blockedKey(domain), false
		for first := range v.withPrefix(prefix) {
			if hasPaths = len(first) > len(prefix); !hasPaths {
				return domain
			}
			break
		}
		if hasPaths && domain == host {
			if start := v.longestStart(prefix, path); start != "" {
				return host + start
			}
		}
	}
	return ""
}

// longestStart takes a few seeks, however many paths a host has. The entry
// just below a path is a start of it, or shares with it all that such a start could be.
func (v *View) longestStart(prefix []byte, path string) string {
	for path != "" {
		below := ""
		for key := range v.backward(prefix, append(append(bytes.Clone(prefix), path...), 0)) {
			below = string(key[len(prefix):])
			break
		}
		shared := 0
		for shared < len(below) && shared < len(path) && below[shared] == path[shared] {
			shared++
		}
		if shared == len(below) {
			return below
		}
		path = path[:shared]
	}
	return ""
}
