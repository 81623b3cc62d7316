package httpserver

import (
	"sync"
	"time"
)

const (
	// eventBatch is how many connections a loop serves between two looks at the clock.
	eventBatch = 64
	// A busy loop goes on for sliceLength before it gives way. While other work competes, it
	// is back after recallDelay. Go looks at the network only when nothing else can run, but
	// at its timers between any two goroutines, so the timer puts visitors ahead of all that wait.
	sliceLength = 4 * time.Millisecond
	recallDelay = 500 * time.Microsecond
	// visitorMemory is for how long after a visitor the loop expects the next.
	visitorMemory = time.Second
)

// event says that something has happened on a connection, or that a listener has new ones.
type event struct {
	// id is a connection's descriptor, or a listener's number.
	id       int
	listener bool
	// hangUp says that the client has shut its side, so that a read which is short may still be followed by the end.
	hangUp bool
}

// loop watches some of the connections.
//
// One goroutine at a time owns a connection: whichever takes it from a parked
// queue, under mu. Events are edge-triggered, so one that arrives while the
// connection has an owner is noted on it, and the owner looks before it waits or parks.
type loop struct {
	server  *Server
	poller  *poller
	backlog *backlog

	// These belong to the loop's goroutine.
	exchange    *exchange
	events      []event
	now         time.Duration
	lastVisitor time.Duration

	mu      sync.Mutex
	conns   map[int]*conn
	queues  [queueCount]queue
	stopped bool
}

func newLoop(s *Server) (*loop, error) {
	watcher, err := newPoller()
	if err != nil {
		return nil, err
	}
	return &loop{
		server: s, poller: watcher, backlog: &backlog{server: s, filled: make(chan struct{}, 1)},
		conns: map[int]*conn{}, lastVisitor: -visitorMemory,
	}, nil
}

func (l *loop) run() { l.poller.run(l.turn) }

func (l *loop) stop() {
	l.mu.Lock()
	l.stopped = true
	l.mu.Unlock()
	l.poller.close()
}

// turn serves for one slice at most. It reports whether it has left events
// behind, and how soon it wants another turn whatever else is waiting to run, or zero.
func (l *loop) turn() (more bool, recall time.Duration) {
	began := clock()
	expectsVisitors := began-l.lastVisitor < visitorMemory
	// Behind a flood, a first visitor would not be seen in time.
	hasPriority := expectsVisitors && l.server.config.Meter.Contended() || l.backlog.isLong()
	// Asking again is several times cheaper than waiting and being woken.
	for {
		l.events = l.poller.poll(l.events[:0])
		more = len(l.events) > 0 && l.handleEvents()
		if len(l.events) == 0 || l.now-began >= sliceLength {
			break
		}
	}
	if hasPriority || l.backlog.isLong() {
		recall = recallDelay
	}
	return more, recall
}

// handleEvents reports whether more may be waiting.
func (l *loop) handleEvents() (more bool) {
	began := clock()
	l.now = began
	more = len(l.events) == eventBatch
	others := 0
	for _, happened := range l.events {
		if happened.listener {
			l.server.accept(happened.id)
			// The new connections have their requests, and the listener may have further ones.
			more = true
		} else if c := l.claim(happened); c == nil || !l.serve(c) {
			others++
		}
	}
	l.now = clock()
	// Timing each event would cost more than it is worth. One that is only passed on takes about half as long as a redirect.
	visitors := len(l.events) - others
	sorting := (l.now - began) * time.Duration(others) / time.Duration(others+2*visitors)
	if visitors > 0 {
		l.lastVisitor = l.now
		l.server.config.Meter.Visited(l.now - began - sorting)
	}
	if others > 0 {
		l.server.config.Meter.Sorted(sorting)
	}
	return more
}

// claim takes the connection of an event if it is parked, and otherwise tells its
// owner. An event may be for an earlier connection with the same descriptor, which costs a read in vain.
func (l *loop) claim(happened event) *conn {
	l.mu.Lock()
	defer l.mu.Unlock()
	c := l.conns[happened.id]
	if c == nil {
		return nil
	}
	c.signalled = true
	c.signalledHangUp = c.signalledHangUp || happened.hangUp
	switch c.queue {
	case queueNone:
		return nil
	case queueStalled:
		c.wakeWorker()
		return nil
	default:
		l.dequeue(c)
		c.takeSignal()
		return c
	}
}

// serve reports false if the connection needed a worker.
func (l *loop) serve(c *conn) bool {
	if l.exchange == nil {
		l.exchange = l.server.newExchange()
	}
	x := l.exchange
	verdict := x.serveOnLoop(c, l.now)
	if verdict == Answered {
		return true
	}
	l.exchange = nil
	switch {
	case !l.server.activate(x):
	case verdict == ServeLater:
		l.backlog.push(x)
	default:
		l.server.startWorker(x)
	}
	return false
}

func (l *loop) add(c *conn) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stopped {
		return errStopped
	}
	if err := l.poller.watchConn(c.fd); err != nil {
		return err
	}
	l.conns[c.fd] = c
	l.enqueue(c, queueSilent, clock())
	return nil
}

// park gives up a connection between requests. It reports false, and the
// caller still owns it, if something has arrived since the last read.
func (l *loop) park(c *conn, now time.Duration) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c.takeSignal() {
		return false
	}
	if l.stopped {
		c.failure = errStopped
		return false
	}
	c.worker = nil
	switch c.answers {
	case 0:
		l.enqueue(c, queueSilent, now)
	case 1:
		l.enqueue(c, queueAnswered, now)
	default:
		l.enqueue(c, queueReused, now)
	}
	return true
}
