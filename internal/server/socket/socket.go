// Package socket gives a server TCP connections that cost two system calls for
// each request and its answer, as an event loop's do. Those of the standard
// library cost three, and tell the scheduler and its timers of each.
package socket

import (
	"errors"
	"io"
	"iter"
	"net"
	"sync/atomic"
	"syscall"
	"time"
)

// deadlineSlack is how much too early a read may time out, so that a busy connection seldom moves its timer.
const deadlineSlack = time.Second

// Lean wraps a listener. Its connections are for one goroutine, apart from Close.
func Lean(listener net.Listener) net.Listener { return leanListener{listener} }

type leanListener struct{ net.Listener }

func (l leanListener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	raw := rawOf(accepted)
	if raw == nil {
		return accepted, err
	}
	c := &conn{Conn: accepted, raw: raw}
	c.tryWrite = func(fd uintptr) { c.written, _ = write(fd, c.outgoing) } // the ordinary write that follows a failure meets it too
	return c, nil
}

// The bits of conn.state.
const (
	reading = 1 << iota
	closed
)

type conn struct {
	net.Conn
	raw   syscall.RawConn
	state atomic.Uint32

	// read fills incoming and returns how much, or else reports false with readErr set. Both are nil until the first Read.
	read                        func() (int, bool)
	stopReading                 func()
	incoming                    []byte
	readErr                     error
	readDeadline, armedDeadline time.Time

	tryWrite      func(fd uintptr)
	outgoing      []byte
	written       int
	writeDeadline time.Time
}

// reads is a coroutine that stays within one RawConn.Read. Having emptied the
// socket, it can then wait for more without first asking in vain: a new call
// would discard the poller's note that more had come meanwhile.
//
// If a request and the end of the stream arrive together, no later event tells
// of that end. So the first request, after which clients that shut their side do so, is followed by a read.
func (c *conn) reads(yield func(int) bool) {
	c.readErr = io.EOF
	first := true
	err := c.raw.Read(func(fd uintptr) (done bool) {
		for {
			size, errno := read(fd, c.incoming)
			switch {
			case errno == syscall.EAGAIN:
				return false
			case errno != 0:
				c.readErr = readError(errno)
				return true
			}
			emptied := size < len(c.incoming) && !first
			if first = false; size == 0 || !yield(size) {
				return true
			}
			if emptied {
				return false
			}
		}
	})
	if err != nil {
		c.readErr = err
	}
}

func (c *conn) Read(into []byte) (int, error) {
	if len(into) == 0 {
		return 0, nil
	}
	if !c.state.CompareAndSwap(0, reading) {
		return 0, net.ErrClosed
	}
	if early := c.readDeadline.Sub(c.armedDeadline); early < 0 || early > deadlineSlack {
		c.armedDeadline = c.readDeadline
		_ = c.Conn.SetReadDeadline(c.readDeadline) // fails only once it is closed
	}
	if c.read == nil && c.state.Load() == reading {
		c.read, c.stopReading = iter.Pull(c.reads)
	}
	size, more := 0, false
	// Close may have come before the deadline was set, which would have undone its own.
	if c.incoming = into; c.state.Load() == reading {
		size, more = c.read()
	}
	if !more && c.stopReading != nil {
		c.stopReading()
		c.read, c.stopReading = nil, nil
	}
	err := c.readErr
	if !c.state.CompareAndSwap(reading, 0) {
		return 0, errors.Join(net.ErrClosed, c.release())
	}
	if more {
		return size, nil
	}
	return 0, err
}

// Close leaves the rest to a Read that is under way, since only one goroutine at a time may touch the coroutine.
func (c *conn) Close() error {
	switch c.state.Or(closed) {
	case 0:
		return c.release()
	case reading:
		return c.Conn.SetReadDeadline(time.Unix(1, 0))
	default:
		return net.ErrClosed
	}
}

func (c *conn) release() error {
	if c.stopReading != nil {
		c.stopReading()
	}
	return c.Conn.Close()
}

// Write needs its deadline only when the socket does not take all at once.
func (c *conn) Write(data []byte) (int, error) {
	c.outgoing, c.written = data, 0
	if err := c.raw.Control(c.tryWrite); err != nil || c.written == len(data) {
		return c.written, err
	}
	if err := c.Conn.SetWriteDeadline(c.writeDeadline); err != nil {
		return c.written, err
	}
	rest, err := c.Conn.Write(data[c.written:])
	return c.written + rest, err
}

func (c *conn) SetDeadline(t time.Time) error {
	c.readDeadline, c.writeDeadline = t, t
	return nil
}

func (c *conn) SetReadDeadline(t time.Time) error {
	c.readDeadline = t
	return nil
}

func (c *conn) SetWriteDeadline(t time.Time) error {
	c.writeDeadline = t
	return nil
}
