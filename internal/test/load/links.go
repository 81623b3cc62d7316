package load

import (
	"fmt"
	"strings"

	"github.com/skifflinks/skiff/link"
)

const (
	maxCodeBytes = 23
	// chunkSize lets Links grow without the pause of copying them all.
	chunkSize = 1 << 16
	// alphabet is that of generated codes.
	alphabet = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// Destinations turns a list of URLs into any number of different ones.
type Destinations struct{ patterns []pattern }

// pattern is a URL, cut where the value of one more query parameter goes.
type pattern struct{ before, after string }

// NewDestinations takes the URLs that Skiff accepts and that need no escaping
// in JSON or in an nginx configuration. With none it makes some up, on example.com.
func NewDestinations(urls []string) Destinations {
	var d Destinations
	for _, text := range urls {
		parsed, err := link.ParseDestination(text)
		if err != nil || strings.ContainsAny(parsed.URL, `"\$`) {
			continue
		}
		before, separator := parsed.URL, "?v="
		if at := strings.IndexByte(before, '#'); at >= 0 {
			before = before[:at]
		}
		if strings.Contains(before, "?") {
			separator = "&v="
		}
		d.patterns = append(d.patterns, pattern{before + separator, parsed.URL[len(before):]})
	}
	if d.patterns == nil {
		for i := range uint64(10_000) {
			d.patterns = append(d.patterns, pattern{before: fmt.Sprintf("https://www.example.com/articles/%s/%x?v=", appendToken(nil, scramble(i)), scramble(^i))})
		}
	}
	return d
}

// Append appends the destination with a serial number: one of the URLs, drawn
// at random, with a parameter of eight random characters, which nothing can compress.
func (d Destinations) Append(buffer []byte, serial int) []byte {
	random := scramble(uint64(serial))
	p := d.patterns[scramble(random)%uint64(len(d.patterns))]
	return append(appendToken(append(buffer, p.before...), random), p.after...)
}

// scramble is one step of SplitMix64.
func scramble(n uint64) uint64 {
	n += 0x9e3779b97f4a7c15
	n = (n ^ n>>30) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>27) * 0x94d049bb133111eb
	return n ^ n>>31
}

func appendToken(buffer []byte, random uint64) []byte {
	for range 8 {
		buffer, random = append(buffer, alphabet[random%uint64(len(alphabet))]), random/uint64(len(alphabet))
	}
	return buffer
}

// Links remembers the links that Creates made, in the order of their answers.
// It holds no pointer for each, so ten million cost the collector nothing.
// One run at a time may add to it.
type Links struct {
	Destinations Destinations

	chunks []*[chunkSize]entry
	count  int
	// asked counts the destinations that were sent, made into links or not.
	asked int
}

type entry struct {
	serial uint32
	length uint8
	code   [maxCodeBytes]byte
}

// Len returns the number of links.
func (l *Links) Len() int { return l.count }

// At returns one link.
func (l *Links) At(i int) (code, destination string) {
	e := l.entry(i)
	return string(e.code[:e.length]), string(l.Destinations.Append(nil, int(e.serial)))
}

func (l *Links) entry(i int) *entry { return &l.chunks[i/chunkSize][i%chunkSize] }

func (l *Links) add(code []byte, serial int) {
	if l.count%chunkSize == 0 {
		l.chunks = append(l.chunks, new([chunkSize]entry))
	}
	e := l.entry(l.count)
	e.serial, e.length = uint32(serial), uint8(copy(e.code[:], code))
	l.count++
}
