package httpserver

import "time"

// queueID says why a connection is waiting for its client.
type queueID uint8

const (
	// queueNone is for a connection that a goroutine is serving.
	queueNone queueID = iota
	// These are parked: before any request, after one as a browser is, and after several as a proxy is.
	queueSilent
	queueAnswered
	queueReused
	// queueStalled has a worker, which waits in the middle of a handshake, a request or an answer.
	queueStalled
	queueCount
)

// queueGraces are the head starts against eviction. A proxy's connection thus
// outlives a crowd of browsers, and a visitor has time to send a request.
var queueGraces = [queueCount]time.Duration{queueSilent: time.Second, queueReused: 30 * time.Second, queueStalled: time.Second}

// queue is a list of connections, linked through themselves, with the longest wait first.
type queue struct{ first, last *conn }

func (q *queue) push(c *conn) {
	c.previous = q.last
	if q.last == nil {
		q.first = c
	} else {
		q.last.next = c
	}
	q.last = c
}

func (q *queue) remove(c *conn) {
	if c.previous == nil {
		q.first = c.next
	} else {
		c.previous.next = c.next
	}
	if c.next == nil {
		q.last = c.previous
	} else {
		c.next.previous = c.previous
	}
	c.previous, c.next = nil, nil
}

// enqueue and dequeue need l.mu.
func (l *loop) enqueue(c *conn, id queueID, now time.Duration) {
	c.queue, c.since = id, now
	l.queues[id].push(c)
}

func (l *loop) dequeue(c *conn) {
	l.queues[c.queue].remove(c)
	c.queue = queueNone
}

// evictOne closes the connection that has waited longest beyond its grace, and
// reports false if there is none. An idle one may go at any time, since its
// client has lost nothing. One that awaits an answer goes only after its grace.
func (s *Server) evictOne() bool {
	return s.evictAmong(func(id queueID, overdue time.Duration) bool {
		return id == queueAnswered || id == queueReused || overdue > 0
	})
}

func (s *Server) evictLongestStall() {
	s.evictAmong(func(id queueID, _ time.Duration) bool { return id == queueStalled })
}

// evictAmong closes the most overdue of the eligible connections that are first in their queues.
func (s *Server) evictAmong(eligible func(id queueID, overdue time.Duration) bool) bool {
	var from *loop
	var chosen queueID
	var longest time.Duration
	now := clock()
	for _, l := range s.loops {
		l.mu.Lock()
		for id := queueSilent; id < queueCount; id++ {
			first := l.queues[id].first
			if first == nil {
				continue
			}
			overdue := now - first.since - queueGraces[id]
			if eligible(id, overdue) && (from == nil || overdue > longest) {
				from, chosen, longest = l, id, overdue
			}
		}
		l.mu.Unlock()
	}
	if from == nil || !from.closeFirst(chosen, 0) {
		return false
	}
	s.evicted.Add(1)
	return true
}

func (l *loop) closeOlder(id queueID, age time.Duration) {
	for more := true; more; {
		more = l.closeFirst(id, age)
	}
}

// closeFirst ends the longest wait in a queue, if it has lasted so long.
func (l *loop) closeFirst(id queueID, age time.Duration) bool {
	l.mu.Lock()
	c := l.queues[id].first
	if c == nil || clock()-c.since < age {
		l.mu.Unlock()
		return false
	}
	l.dequeue(c)
	if id == queueStalled {
		c.evicted = true
		c.wakeWorker()
	}
	l.mu.Unlock()
	if id != queueStalled {
		c.sayGoodbye()
	}
	return true
}
