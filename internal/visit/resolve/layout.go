package resolve

import (
	"math"

	"github.com/skifflinks/skiff/link"
)

// An entry in the ring is a header of three words, and then a payload that is padded to whole words:
//
//	sizesWord       generation (32 bits) | size of the location (16) | size of the payload (16)
//	identityWord    position (48) | redirect status (16)
//	attributesWord  owner (32) | domain (16) | marks (8) | flags (8)
//	payload         location, code, with flagRules the rules and their size (16), and with flagTimed the start and the expiry
const (
	wordSize      = 8
	headerWords   = 3
	rulesSizeSize = 2
	timesSize     = 2 * wordSize
	// maxPayloadSize is more than the limits on a link allow, so only a link from a later release could go uncached.
	maxPayloadSize = math.MaxUint16
)

type sizesWord uint64

func packSizes(generation uint32, locationSize, payloadSize int) sizesWord {
	return sizesWord(generation)<<32 | sizesWord(locationSize)<<16 | sizesWord(payloadSize)
}

func (w sizesWord) generation() uint32 { return uint32(w >> 32) }
func (w sizesWord) locationSize() int  { return int(uint16(w >> 16)) }
func (w sizesWord) payloadSize() int   { return int(uint16(w)) }

type identityWord uint64

func packIdentity(position uint64, redirectStatus uint16) identityWord {
	return identityWord(position)<<16 | identityWord(redirectStatus)
}

func (w identityWord) position() uint64       { return uint64(w >> 16) }
func (w identityWord) redirectStatus() uint16 { return uint16(w) }

type attributesWord uint64

const (
	flagAnyCase attributesWord = 1 << iota
	flagOldest
	flagTimed
	flagEditable
	flagRules
)

func packAttributes(owner, domain uint32, marks link.Marks) attributesWord {
	return attributesWord(owner)<<32 | attributesWord(domain)<<16 | attributesWord(marks)<<8
}

func (w attributesWord) owner() uint32                { return uint32(w >> 32) }
func (w attributesWord) domain() uint32               { return uint32(uint16(w >> 16)) }
func (w attributesWord) marks() link.Marks            { return link.Marks(w >> 8) }
func (w attributesWord) has(flag attributesWord) bool { return w&flag != 0 }

// slot is one word of the index: the top 16 bits of a skeleton's hash as a tag, and the low 48 of its entry's offset.
type slot uint64

const offsetMask = 1<<48 - 1

func packSlot(hash, offset uint64) slot { return slot(hash&^offsetMask | offset&offsetMask) }

// hasTag reports whether the entry may be of the skeleton with a hash.
func (s slot) hasTag(hash uint64) bool { return (uint64(s)^hash)&^offsetMask == 0 }

// age is how many words lie between the start of the entry and head. It stays right when the 48 bits wrap.
func (s slot) age(head uint64) uint64 { return (head - uint64(s)) & offsetMask }

// offset restores the bits of the offset that the slot has no room for.
func (s slot) offset(head uint64) uint64 { return head - s.age(head) }
