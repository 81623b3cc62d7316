package visitor

import "sync/atomic"

// memo remembers two bytes for each of the hashes that it saw last, in 128 KiB.
// A slot holds the upper 48 bits of a hash above its value, so it is read and replaced whole.
type memo [1 << 14]atomic.Uint64

// tagOf is never zero, which marks an empty slot.
func tagOf(hash uint64) uint64 { return hash>>16 | 1 }

func (m *memo) get(hash uint64) (value [2]byte, ok bool) {
	slot := m[hash%uint64(len(m))].Load()
	return [2]byte{byte(slot >> 8), byte(slot)}, slot>>16 == tagOf(hash)
}

func (m *memo) put(hash uint64, value [2]byte) {
	m[hash%uint64(len(m))].Store(tagOf(hash)<<16 | uint64(value[0])<<8 | uint64(value[1]))
}
