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
	// MinCacheBytes holds a hundred of the largest links.
	MinCacheBytes = 1 << 20

	wordSize = 8
	// ways is how many index slots a skeleton may use: one cache line.
	ways = 8
	// A slot holds the top of the skeleton's hash, and the rest of its bits say where the entry is.
	placeMask = 1<<48 - 1
	// An entry is three words: generation and sizes; position and status; owner, domain, marks
	// and flags. Then come its destination, its code and, if it has either, its start and its expiry.
	headerWords = 3
	timesSize   = 2 * wordSize

	flagAnyCase = 1 << 0
	flagOldest  = 1 << 1
	flagTimed   = 1 << 2
)

// Cache holds ready targets in a ring of words, where the newest overwrite the
// oldest. A reader takes no lock and writes nothing shared: it copies an entry
// and then checks that the ring has not come round to it meanwhile.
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
	size = max(size, MinCacheBytes)
	// On the Go heap the cache would count as live data from the start, and the
	// collector would let as much garbage pile up beside it.
	memory, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("reserve %d bytes for the cache: %w; lower --cache-size", size, err)
	}
	words := unsafe.Slice((*atomic.Uint64)(unsafe.Pointer(unsafe.SliceData(memory))), size/wordSize) //nolint:gosec // The mapping is page-aligned and outlives the Cache.
	slots := len(words) / 8 / ways * ways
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
	loader := c.loader(hash)
	loader.Lock()
	defer loader.Unlock()
	set := c.set(hash)
	for i := range set {
		// The slot is made to look long overwritten.
		if slot := set[i].Load(); (slot^hash)&^placeMask == 0 {
			set[i].CompareAndSwap(slot, (c.head.Load()-uint64(len(c.ring))-1)&placeMask)
		}
	}
	runtime.KeepAlive(c)
}

func (c *Cache) hash(skeleton []byte) uint64 { return maphash.Bytes(c.seed, skeleton) }

func (c *Cache) set(hash uint64) []atomic.Uint64 {
	first := uint64(uint32(hash)) * uint64(len(c.index)/ways) >> 32 * ways
	return c.index[first : first+ways]
}

func (c *Cache) loader(hash uint64) *sync.Mutex { return &c.loading[hash%uint64(len(c.loading))] }

// get fills in the target if the cache can tell where the path leads.
func (c *Cache) get(hash uint64, path *link.Path, target *link.Target) bool {
	defer runtime.KeepAlive(c)
	set := c.set(hash)
	for i := range set {
		if slot := set[i].Load(); (slot^hash)&^placeMask == 0 && c.read(slot, path, target) {
			return true
		}
	}
	return false
}

func (c *Cache) read(slot uint64, path *link.Path, target *link.Target) bool {
	head, size := c.head.Load(), uint64(len(c.ring))
	place := head - (head-slot)&placeMask
	words := c.ring[place%size:]
	sizes := words[0].Load()
	if c.head.Load()-place > size || uint32(sizes>>32) != c.generation.Load() {
		return false
	}
	locationSize, payloadSize := int(uint16(sizes>>16)), int(uint16(sizes))
	payload := words[headerWords:][:(payloadSize+wordSize-1)/wordSize]
	copied := slices.Grow(target.Location[:0], len(payload)*wordSize)
	for i := range payload {
		copied = binary.LittleEndian.AppendUint64(copied, payload[i].Load())
	}
	identity, attributes := words[1].Load(), words[2].Load()
	*target = link.Target{
		Location: copied[:locationSize], Position: identity >> 16, RedirectStatus: uint16(identity),
		Owner: uint32(attributes >> 32), Marks: link.Marks(attributes >> 8),
	}
	if c.head.Load()-place > size || uint32(uint16(attributes>>16)) != path.Domain {
		return false
	}
	code := copied[locationSize:payloadSize]
	if attributes&flagTimed != 0 {
		times := code[len(code)-timesSize:]
		code, target.StartsAt, target.ExpiresAt = code[:len(code)-timesSize], int64(binary.LittleEndian.Uint64(times)), int64(binary.LittleEndian.Uint64(times[wordSize:]))
	}
	if string(code) == string(path.Text()) {
		return true // a link always has its own path
	}
	var leads bool
	leads, target.Preview = path.Match(code, attributes&flagAnyCase != 0)
	return leads && attributes&flagOldest != 0
}

// put caches a target that was read from the store during a generation.
func (c *Cache) put(hash uint64, generation uint32, e entry, target *link.Target) {
	attributes := uint64(target.Owner)<<32 | uint64(e.domain)<<16 | uint64(target.Marks)<<8
	if e.anyCase {
		attributes |= flagAnyCase
	}
	if e.oldest {
		attributes |= flagOldest
	}
	var padding [wordSize - 1]byte
	payload := append(target.Location, e.code...) //nolint:gocritic // It uses the target's spare capacity.
	if target.StartsAt != 0 || target.ExpiresAt != 0 {
		attributes |= flagTimed
		payload = binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(payload, uint64(target.StartsAt)), uint64(target.ExpiresAt))
	}
	payloadSize := len(payload)
	payload = append(payload, padding[:]...)
	count, size := uint64(headerWords+len(payload)/wordSize), uint64(len(c.ring))

	c.writing.Lock()
	defer c.writing.Unlock()
	place := c.head.Load()
	if left := size - place%size; left < count {
		place += left
	}
	c.head.Store(place + count)
	words := c.ring[place%size:][:count]
	words[0].Store(uint64(generation)<<32 | uint64(len(target.Location))<<16 | uint64(payloadSize))
	words[1].Store(target.Position<<16 | uint64(target.RedirectStatus))
	words[2].Store(attributes)
	for i := range words[headerWords:] {
		words[headerWords+i].Store(binary.LittleEndian.Uint64(payload[i*wordSize:]))
	}

	set, oldest := c.set(hash), 0
	age := func(i int) uint64 { return (place - set[i].Load()) & placeMask }
	for i := range set {
		if age(i) > age(oldest) {
			oldest = i
		}
	}
	set[oldest].Store(hash&^placeMask | place&placeMask)
}
