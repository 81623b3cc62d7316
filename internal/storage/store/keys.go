package store

import (
	"bytes"
	"encoding/binary"

	"github.com/cockroachdb/pebble/v2"
)

// The first byte of a key says what it holds. Times, positions and ids take eight bytes, big-endian.
// This layout is part of the stored format.
const (
	kindBinned      = 'B' // account or nothing, 0, time of deletion, position; the value refers to a tombstone
	kindCertificate = 'C' // name
	kindFeed        = 'F' // name
	kindVisitors    = 'V' // four bytes of day, position; the value is a clickrows.Sketch
	kindWebhook     = 'W' // account, 0, id
	kindAccount     = 'a' // name
	kindBlocked     = 'b' // host, 0, start of a path or nothing; the value is its pb.Sources
	kindClicks      = 'c' // page, span, four bytes of day or hour; the value is a clickrows.Row
	kindDetail      = 'd' // four bytes of hour, page: that hour's row exists
	kindFile        = 'f' // four bytes of domain, name
	kindNumbered    = 'g' // the number of a generated code, in seven bytes of seven bits; the value is a link
	kindRevision    = 'h' // position, four bytes of number
	kindImported    = 'i' // hash of a row without a code; the value refers to a link
	kindRanking     = 't' // four bytes of owner
	kindExpiring    = 'e' // expiry, position; the value refers to a link
	kindKeyID       = 'j' // account, 0, id; the value is the key's hash
	kindListed      = 'o' // account, 0, tag or nothing, 0, position; the value refers to a link, under no account to a deleted one
	kindPeople      = 'p' // one of the kinds in people.go
	kindAging       = 'q' // time, hash of a receipt
	kindEvent       = 'v' // id
	kindKey         = 'k' // hash of the secret
	kindLink        = 'l' // domain plus one as a varint, skeleton, 0, code
	kindMeta        = 'm' // "progress" or "settings"
	kindMember      = 'n' // node id
	kindReceipt     = 'r' // hash of account and idempotency key, or of a spent token
	kindSession     = 's' // node id
	kindReused      = 'u' // hash of an account and a draft; the value refers to a link
)

// The kinds from firstLocalKind on are derived from the others. They may differ between nodes, and are in no hash
// and no backup. A state at format level 1 has none, since the release of that format would take them for records.
const (
	firstLocalKind = 'w'
	kindEdited     = 'w' // position, log index; the value refers to a link
	kindIndexed    = 'x' // segment, part; alone, it is the head of the search index
)

func holdsLink(key []byte) bool { return key[0] == kindLink || key[0] == kindNumbered }

func key[T string | []byte](kind byte, name T) []byte {
	return append(append(make([]byte, 0, 1+len(name)), kind), name...)
}

func progressKey() []byte { return key(kindMeta, "progress") }
func settingsKey() []byte { return key(kindMeta, "settings") }

// appendLinkPrefix appends what the keys of all links with one skeleton start with.
func appendLinkPrefix(to []byte, domain uint32, skeleton []byte) []byte {
	to = binary.AppendUvarint(append(to, kindLink), uint64(domain)+1) // which has no zero byte
	return append(append(to, skeleton...), 0)
}

// numberDigits hold the number of any code up to longestNumbered. Each has its top bit set, since a zero byte
// would end the key's prefix.
const numberDigits = 7

func appendNumberKey(to []byte, number uint64) []byte {
	to = append(to, kindNumbered)
	for digit := numberDigits - 1; digit >= 0; digit-- {
		to = append(to, 0x80|byte(number>>(7*digit)))
	}
	return to
}

func numberInKey(key []byte) (number uint64) {
	for _, digit := range key[1:] {
		number = number<<7 | uint64(digit&0x7f)
	}
	return number
}

// newComparer orders keys bytewise, and gives the Bloom filters a key up to its
// first zero byte. For a link that is its prefix, so they can rule out a path.
func newComparer() *pebble.Comparer {
	comparer := *pebble.DefaultComparer
	comparer.Name = "skiff.v1"
	comparer.Split = func(key []byte) int {
		if end := bytes.IndexByte(key, 0); end >= 0 {
			return end + 1
		}
		return len(key)
	}
	return &comparer
}

func numbered(prefix []byte, number uint64) []byte {
	return binary.BigEndian.AppendUint64(prefix, number)
}

// listPrefix starts the keys of an account's links, or of those with a tag.
func listPrefix(account, tag string) []byte { return appendListPrefix(nil, account, tag) }

func appendListPrefix(to []byte, account, tag string) []byte {
	return append(append(append(append(append(to, kindListed), account...), 0), tag...), 0)
}
