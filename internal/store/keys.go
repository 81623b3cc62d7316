package store

import (
	"bytes"

	"github.com/cockroachdb/pebble/v2"
)

// The first byte of a key says what it holds. This layout is part of the stored format.
const (
	kindAccount = 'a' // name
	kindKey     = 'k' // hash of the secret
	kindLink    = 'l' // domain (3 bytes), skeleton, 0, code
	kindMeta    = 'm' // "progress" or "settings"
	kindMember  = 'n' // node id
	kindReceipt = 'r' // hash of account and idempotency key
	kindSession = 's' // node id

	linkHeaderSize = 4
)

func key[T string | []byte](kind byte, name T) []byte {
	return append(append(make([]byte, 0, 1+len(name)), kind), name...)
}

// linkPrefix is what the keys of all links with one skeleton start with.
func linkPrefix(domain uint32, skeleton []byte) []byte {
	prefix := make([]byte, 0, linkHeaderSize+2*len(skeleton)+1)
	prefix = append(prefix, kindLink, byte(domain>>16), byte(domain>>8), byte(domain))
	return append(append(prefix, skeleton...), 0)
}

// newComparer orders keys bytewise, and gives the Bloom filters a link's
// prefix and not its whole key, so that they can rule out a path.
func newComparer() *pebble.Comparer {
	comparer := *pebble.DefaultComparer
	comparer.Name = "skiff.v1"
	comparer.Split = func(key []byte) int {
		if len(key) > linkHeaderSize && key[0] == kindLink {
			if end := bytes.IndexByte(key[linkHeaderSize:], 0); end >= 0 {
				return linkHeaderSize + end + 1
			}
		}
		return len(key)
	}
	return &comparer
}
