package clicks

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/visit/visitor"
)

const (
	// maxSightings bounds them to about 25 MB. Past it, visitors are left out until the next flush.
	maxSightings = 500_000
	// hashedAgent is more of a user agent than any browser has.
	hashedAgent   = 400
	minutesPerDay = 24 * 60
)

// sightings are the registers of sketches that visitors have set since the last flush.
type sightings struct {
	visitors *visitor.Reader
	key      []byte
	known    atomic.Pointer[countingDay]

	mu    sync.Mutex
	ranks map[sighting]uint8
}

type sighting struct {
	position   uint64
	owner, day uint32
	register   uint16
}

// countingDay is what is worked out once for each day and version of the settings.
type countingDay struct {
	settings *pb.Settings
	day      uint32
	owners   map[uint32]bool
	key      []byte
}

func (s *sightings) on(day uint32, settings *pb.Settings) *countingDay {
	if known := s.known.Load(); known != nil && known.day == day && known.settings == settings {
		return known
	}
	mac := hmac.New(sha256.New, s.key)
	mac.Write(binary.BigEndian.AppendUint32(nil, day))
	next := &countingDay{settings: settings, day: day, owners: map[uint32]bool{}, key: mac.Sum(nil)}
	for _, account := range settings.VisitorAccounts {
		next.owners[clickrows.Owner(account)] = true
	}
	s.known.Store(next)
	return next
}

// add notes the visitor behind a click, if its owner counts them. A visitor is an address with a user agent.
func (s *sightings) add(settings *pb.Settings, request *fasthttp.RequestCtx, clicked cell) {
	today := s.on(clicked.minute/minutesPerDay, settings)
	if !today.owners[clicked.owner] {
		return
	}
	address := s.visitors.Address(request).As16()
	agent := request.Request.Header.UserAgent()
	// Too little of the hash is kept for anyone to extend it, so a key in front does what an HMAC would, without allocating.
	input := append(make([]byte, 0, sha256.Size+4+len(address)+hashedAgent), today.key...)
	input = binary.BigEndian.AppendUint32(input, clicked.owner)
	input = append(append(input, address[:]...), agent[:min(len(agent), hashedAgent)]...)
	hash := sha256.Sum256(input)
	register, rank := clickrows.RegisterOf(binary.BigEndian.Uint64(hash[:]))
	seen := sighting{position: clicked.position, owner: clicked.owner, day: today.day, register: register}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ranks == nil {
		s.ranks = map[sighting]uint8{}
	}
	if rank > s.ranks[seen] && len(s.ranks) < maxSightings {
		s.ranks[seen] = rank
	}
}

func (s *sightings) isHalfFull() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.ranks) >= maxSightings/2
}

// take empties the sightings, and returns them as sketches, cut into batches.
func (s *sightings) take() (batches [][]*pb.VisitorSketch) {
	s.mu.Lock()
	ranks := s.ranks
	s.ranks = nil
	s.mu.Unlock()

	inOrder := slices.SortedFunc(maps.Keys(ranks), func(a, b sighting) int {
		return cmp.Or(cmp.Compare(a.day, b.day), cmp.Compare(a.position, b.position), cmp.Compare(a.register, b.register))
	})
	weight := batchWeight
	var last *pb.VisitorSketch
	for _, seen := range inOrder {
		if last == nil || last.Day != seen.day || last.Position != seen.position || last.Owner != seen.owner {
			if weight += rowWeight + len(last.GetSketch()); weight >= batchWeight {
				batches, weight = append(batches, nil), 0
			}
			last = &pb.VisitorSketch{Position: seen.position, Owner: seen.owner, Day: seen.day}
			batches[len(batches)-1] = append(batches[len(batches)-1], last)
		}
		last.Sketch = clickrows.Sketch(last.Sketch).Append(seen.register, ranks[seen])
	}
	return batches
}
