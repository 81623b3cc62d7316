package grpcapi

import (
	"container/list"
	"context"
	"sync"

	"github.com/skifflinks/skiff/link"
)

var errEvicted = link.Errorf(link.Unavailable, "this node has too many calls waiting; nothing was done, try again")

// waitingRoom bounds the memory of calls that admission does not count. One connection may use half of it.
//
// A full room evicts the oldest call of the connection that has the most. If it refused
// the newcomer, whoever filled it with stalled calls would lock out health checks and takedowns.
type waitingRoom struct {
	limit int

	mu       sync.Mutex
	held     int
	arrivals uint64
	queues   map[*connection]*queue
}

// queue has the seats of one connection, oldest first. It is never empty.
type queue struct {
	held  int
	seats list.List
}

func (q *queue) oldest() *seat {
	first, _ := q.seats.Front().Value.(*seat)
	return first
}

// seat is a call's place in a room. Only the call's goroutine may take it or leave it.
type seat struct {
	connection *connection
	interrupt  context.CancelCauseFunc
	room       *waitingRoom

	// The rest belongs to room.mu. The place is nil after an eviction.
	place   *list.Element
	bytes   int
	arrival uint64
}

// take leaves any other place, and makes room for this one.
func (s *seat) take(r *waitingRoom, bytes int) {
	s.leave()
	s.room = r
	r.mu.Lock()
	defer r.mu.Unlock()
	own := r.add(s, bytes)
	for own.held > r.limit/2 {
		r.evict(own.oldest())
	}
	for r.held > r.limit {
		r.evict(r.longestQueue().oldest())
	}
}

// leave may be called with no place taken. No eviction comes after it.
func (s *seat) leave() {
	r := s.room
	if r == nil {
		return
	}
	s.room = nil
	r.mu.Lock()
	defer r.mu.Unlock()
	if s.place != nil {
		r.remove(s)
	}
}

func (r *waitingRoom) add(s *seat, bytes int) *queue {
	if r.queues == nil {
		r.queues = map[*connection]*queue{}
	}
	own := r.queues[s.connection]
	if own == nil {
		own = &queue{}
		r.queues[s.connection] = own
	}
	r.arrivals++
	s.place, s.bytes, s.arrival = own.seats.PushBack(s), bytes, r.arrivals
	own.held += bytes
	r.held += bytes
	return own
}

func (r *waitingRoom) remove(s *seat) {
	own := r.queues[s.connection]
	own.seats.Remove(s.place)
	s.place = nil
	own.held -= s.bytes
	r.held -= s.bytes
	if own.seats.Len() == 0 {
		delete(r.queues, s.connection)
	}
}

func (r *waitingRoom) evict(s *seat) {
	r.remove(s)
	s.interrupt(errEvicted)
}

// longestQueue chooses among equals the one that has waited longest.
func (r *waitingRoom) longestQueue() (longest *queue) {
	for _, q := range r.queues {
		switch {
		case longest == nil, q.seats.Len() > longest.seats.Len():
			longest = q
		case q.seats.Len() == longest.seats.Len() && q.oldest().arrival < longest.oldest().arrival:
			longest = q
		}
	}
	return longest
}
