package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
)

// An entry of the blocklist is a host, alone or followed by the start of a path.
func blockedKey(entry string) []byte {
	slash := strings.IndexByte(entry+"/", '/')
	return key(kindBlocked, entry[:slash]+"\x00"+entry[slash:])
}

// decodeSources takes no value for pb.ByHand alone, which is all that format 1 stores.
func decodeSources(value []byte) pb.Sources {
	sources, _ := binary.Uvarint(value)
	return cmp.Or(pb.Sources(sources), pb.ByHand)
}

// SourcesOf returns zero for an entry that is not on the blocklist.
func (t *Tx) SourcesOf(entry string) pb.Sources {
	value, isPresent := t.probe(blockedKey(entry))
	if !isPresent {
		return 0
	}
	return decodeSources(value)
}

// PutSources adds an entry or changes its sources. With none it removes the entry.
func (t *Tx) PutSources(entry string, sources pb.Sources) {
	switch sources {
	case 0:
		t.delete(blockedKey(entry))
	case pb.ByHand:
		t.PutEntry(blockedKey(entry), nil)
	default:
		t.PutEntry(blockedKey(entry), binary.AppendUvarint(nil, uint64(sources)))
	}
}

// Blocklist yields the entries that follow one, or with "" all.
func (v *View) Blocklist(after string) iter.Seq2[string, pb.Sources] {
	return func(yield func(string, pb.Sources) bool) {
		for key, value := range v.between(append(blockedKey(after), 0), []byte{kindBlocked + 1}) {
			if !yield(strings.Replace(string(key[1:]), "\x00", "", 1), decodeSources(value)) {
				return
			}
		}
	}
}

// Feed returns a feed, or nil.
func (v *View) Feed(name string) *pb.Feed { return get[pb.Feed](v, key(kindFeed, name)) }

// Feeds returns every feed, ordered by name.
func (v *View) Feeds() []*pb.Feed { return all[pb.Feed](v, kindFeed) }

// PutFeed stores a feed.
func (t *Tx) PutFeed(feed *pb.Feed) { t.put(key(kindFeed, feed.Name), feed) }

// DeleteFeed removes a feed.
func (t *Tx) DeleteFeed(name string) { t.delete(key(kindFeed, name)) }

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
