package resolve

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/skifflinks/skiff/link"
)

const (
	// minCacheBytes holds twenty of the largest links.
	minCacheBytes = 1 << 20

	// ways is how many index slots a skeleton may use: one cache line.
	ways = 8
	// indexShare gives the index one word in eight. The ring has the rest.
	indexShare = 8
)

// Cache holds ready targets in a ring buffer of words, where the newest overwrite the oldest. A set-associative index
// leads from the hash of a skeleton to its entries.
//
// Reads are optimistic, as under a seqlock: a reader takes no lock and writes nothing shared. An entry's offset counts
// all the words given out before it, so it never repeats, and the entry lies at that offset modulo the ring's size.
// A writer moves head first and writes afterwards. A reader copies first and looks at head afterwards.
//
// For example, in a ring of 1,000 words the entry at offset 2,300 starts at word 300. That word is next given out as
// offset 3,300. If head is at most 3,300 after the copy, no writer has touched the entry. If it is greater, the copy
// may be torn, and the read is a miss. So eviction needs no work: a slot that is too old is an empty one.
type Cache struct {
	seed  maphash.Seed
	index []atomic.Uint64
	ring  []atomic.Uint64
	// generation makes every entry that was loaded under an earlier one void.
	generation atomic.Uint32
	// head counts the words ever given out. It moves before they are written.
	head    atomic.Uint64
	writing sync.Mutex
	// loading is held, by skeleton, from reading a link until it is cached, and
	// to forget it. So an old value cannot come back, and misses share a read.
	loading [1024]sync.Mutex
}

// entry is what the cache knows beside the target.
type entry struct {
	domain  uint32
	code    string
	anyCase bool
	// oldest is set if no older link has the skeleton, so this one wins every path that it matches.
	oldest bool
}

// NewCache returns a cache that never takes more than size bytes.
func NewCache(size int) (*Cache, error) {
	size = max(size, minCacheBytes)
	// On the Go heap the cache would count as live data from the start, and the
	// collector would let as much garbage pile up beside it.
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("reserve %d bytes for the cache: %w; lower --cache-size", size, err)
	}
	start := unsafe.Pointer(unsafe.SliceData(memory))             //nolint:gosec // The mapping outlives the Cache.
	words := unsafe.Slice((*atomic.Uint64)(start), size/wordSize) //nolint:gosec // The mapping is page-aligned.
	slots := len(words) / indexShare / ways * ways
	c := &Cache{seed: maphash.MakeSeed(), index: words[:slots], ring: words[slots:]}
	c.head.Store(uint64(len(c.ring)) + 1) // so that an empty slot looks long overwritten
	runtime.AddCleanup(c, func(memory []byte) { _ = unix.Munmap(memory) }, memory)
	return c, nil
}

// Reset forgets every link.
func (c *Cache) Reset() { c.generation.Add(1) }

// Forget forgets the links with a skeleton. It waits for a load of them that is under way.
func (c *Cache) Forget(skeleton []byte) {
	hash := c.hash(skeleton)
	lock := c.loadLock(hash)
	lock.Lock()
	defer lock.Unlock()
	set := c.set(hash)
	for i := range set {
		if found := slot(set[i].Load()); found.hasTag(hash) {
			overwritten := c.head.Load() - uint64(len(c.ring)) - 1
			set[i].CompareAndSwap(uint64(found), uint64(packSlot(0, overwritten)))
		}
	}
	runtime.KeepAlive(c)
}

func (c *Cache) hash(skeleton []byte) uint64 { return maphash.Bytes(c.seed, skeleton) }

// set returns the slots that a hash may use.
func (c *Cache) set(hash uint64) []atomic.Uint64 {
	// Multiplying and shifting maps the low half of the hash onto the sets without a division.
	sets := uint64(len(c.index) / ways)
	first := (uint64(uint32(hash)) * sets >> 32) * ways
	return c.index[first : first+ways]
}

func (c *Cache) loadLock(hash uint64) *sync.Mutex { return &c.loading[hash%uint64(len(c.loading))] }

// isOverwritten reports whether the ring has come round to an offset.
func (c *Cache) isOverwritten(offset uint64) bool { return c.head.Load()-offset > uint64(len(c.ring)) }

// get fills in the target if the cache can tell where the path leads.
func (c *Cache) get(hash uint64, path *link.Path, target *link.Target) bool {
	defer runtime.KeepAlive(c)
	set := c.set(hash)
	for i := range set {
		found := slot(set[i].Load())
		if !found.hasTag(hash) {
			continue
		}
		if c.read(found, path, target) {
			return true
		}
	}
	return false
}

// read copies an entry into the target, and reports whether the copy is whole and answers the path.
func (c *Cache) read(found slot, path *link.Path, target *link.Target) bool {
	offset := found.offset(c.head.Load())
	words := c.ring[offset%uint64(len(c.ring)):]
	// The sizes are checked before they are used, since overwritten ones could point outside the ring.
	sizes := sizesWord(words[0].Load())
	if c.isOverwritten(offset) || sizes.generation() != c.generation.Load() {
		return false
	}

	payloadWords := (sizes.payloadSize() + wordSize - 1) / wordSize
	payload := words[headerWords:][:payloadWords]
	copied := slices.Grow(target.Location[:0], len(payload)*wordSize)
	for i := range payload {
		copied = binary.LittleEndian.AppendUint64(copied, payload[i].Load())
	}
	identity := identityWord(words[1].Load())
	attributes := attributesWord(words[2].Load())
	*target = link.Target{
		Location:       copied[:sizes.locationSize()],
		Position:       identity.position(),
		RedirectStatus: identity.redirectStatus(),
		Owner:          attributes.owner(),
		Marks:          attributes.marks(),
		Editable:       attributes.has(flagEditable),
	}
	if c.isOverwritten(offset) || attributes.domain() != path.Domain {
		return false
	}

	code := copied[sizes.locationSize():sizes.payloadSize()]
	if attributes.has(flagTimed) {
		times := code[len(code)-timesSize:]
		code = code[:len(code)-timesSize]
		target.StartsAt = int64(binary.LittleEndian.Uint64(times))
		target.ExpiresAt = int64(binary.LittleEndian.Uint64(times[wordSize:]))
	}
	if attributes.has(flagRules) {
		end := len(code) - rulesSizeSize
		start := end - int(binary.LittleEndian.Uint16(code[end:]))
		code, target.Rules = code[:start], code[start:end]
	}
	if string(code) == string(path.Text()) {
		return true // a link always has its own path
	}
	matches, preview := path.Match(code, attributes.has(flagAnyCase))
	target.Preview = preview
	return matches && attributes.has(flagOldest)
}

// put caches a target that was read from the store during a generation.
func (c *Cache) put(hash uint64, generation uint32, e entry, target *link.Target) {
	attributes := packAttributes(target.Owner, e.domain, target.Marks)
	if e.anyCase {
		attributes |= flagAnyCase
	}
	if e.oldest {
		attributes |= flagOldest
	}
	if target.Editable {
		attributes |= flagEditable
	}
	payload := append(target.Location, e.code...) //nolint:gocritic // It uses the target's spare capacity.
	if len(target.Rules) > 0 {
		attributes |= flagRules
		payload = binary.LittleEndian.AppendUint16(append(payload, target.Rules...), uint16(len(target.Rules)))
	}
	if target.StartsAt != 0 || target.ExpiresAt != 0 {
		attributes |= flagTimed
		payload = binary.LittleEndian.AppendUint64(payload, uint64(target.StartsAt))
		payload = binary.LittleEndian.AppendUint64(payload, uint64(target.ExpiresAt))
	}
	if len(payload) > maxPayloadSize {
		return
	}
	sizes := packSizes(generation, len(target.Location), len(payload))
	var padding [wordSize - 1]byte
	payload = append(payload, padding[:]...)
	count := uint64(headerWords + len(payload)/wordSize)

	c.writing.Lock()
	defer c.writing.Unlock()
	offset := c.reserve(count)
	words := c.ring[offset%uint64(len(c.ring)):][:count]
	words[0].Store(uint64(sizes))
	words[1].Store(uint64(packIdentity(target.Position, target.RedirectStatus)))
	words[2].Store(uint64(attributes))
	for i := range words[headerWords:] {
		words[headerWords+i].Store(binary.LittleEndian.Uint64(payload[i*wordSize:]))
	}
	victim(c.set(hash), offset).Store(uint64(packSlot(hash, offset)))
}

// reserve moves head past count words and returns their offset. An entry never wraps: it skips the end of the ring
// if that is too short. The caller holds c.writing.
func (c *Cache) reserve(count uint64) uint64 {
	size := uint64(len(c.ring))
	offset := c.head.Load()
	if left := size - offset%size; left < count {
		offset += left
	}
	c.head.Store(offset + count)
	return offset
}

// victim returns the slot of a set whose entry was written first.
func victim(set []atomic.Uint64, head uint64) *atomic.Uint64 {
	chosen := &set[0]
	for i := range set {
		if slot(set[i].Load()).age(head) > slot(chosen.Load()).age(head) {
			chosen = &set[i]
		}
	}
	return chosen
}
