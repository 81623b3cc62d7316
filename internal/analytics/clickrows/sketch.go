package clickrows

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

const (
	// SketchPrecision gives 16,384 registers, and so estimates with a standard error of 0.8%.
	SketchPrecision = 14
	// maxRank is that of a hash which has only zeros after its register.
	maxRank = 64 - SketchPrecision + 1

	registerSize = 3
)

// A Sketch is the registers of a HyperLogLog that are not zero, in order: two bytes of number, and one of rank.
// A library's own encoding will not do, since merging must give the same bytes on every node and in every release.
type Sketch []byte

// RegisterOf returns all that a sketch keeps of a visitor's hash: its first bits, and where the next one is set.
func RegisterOf(hash uint64) (register uint16, rank uint8) {
	return uint16(hash >> (64 - SketchPrecision)), uint8(min(bits.LeadingZeros64(hash<<SketchPrecision)+1, maxRank))
}

// HashOf returns a hash for which RegisterOf gives a register and a rank.
func HashOf(register uint16, rank uint8) uint64 {
	return uint64(register)<<(64-SketchPrecision) | 1<<(64-SketchPrecision)>>rank
}

// Append adds a register, which must be after those that the sketch has.
func (s Sketch) Append(register uint16, rank uint8) Sketch {
	return append(binary.BigEndian.AppendUint16(s, register), rank)
}

// Registers yields each with its rank.
func (s Sketch) Registers() iter.Seq2[uint16, uint8] {
	return func(yield func(uint16, uint8) bool) {
		for rest := s; len(rest) >= registerSize && yield(binary.BigEndian.Uint16(rest), rest[2]); {
			rest = rest[registerSize:]
		}
	}
}

// Union returns the sketch of the visitors of both.
func (s Sketch) Union(other Sketch) Sketch {
	union := make(Sketch, 0, len(s)+len(other))
	for len(s) >= registerSize && len(other) >= registerSize {
		ours, theirs := binary.BigEndian.Uint16(s), binary.BigEndian.Uint16(other)
		var rank uint8
		if ours <= theirs {
			rank, s = s[2], s[registerSize:]
		}
		if theirs <= ours {
			rank, other = max(rank, other[2]), other[registerSize:]
		}
		union = union.Append(min(ours, theirs), rank)
	}
	whole := func(rest Sketch) Sketch { return rest[:len(rest)-len(rest)%registerSize] }
	return append(append(union, whole(s)...), whole(other)...)
}
