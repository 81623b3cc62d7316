package httpserver

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/skifflinks/skiff/internal/server/socket"
)

var (
	errStopped = errors.New("the server has stopped")
	errEvicted = errors.New("the connection was closed to make room")
	// errWouldWait is temporary, so crypto/tls keeps its state and the read can be repeated.
	errWouldWait net.Error = syscall.EAGAIN
)

// conn is a non-blocking socket. With a worker it waits like any net.Conn.
// Without, a read fails with errWouldWait, and a write keeps what the socket does not take.
type conn struct {
	fd      int
	ip      [16]byte
	port    uint16
	loop    *loop
	handler Handler
	// tls is nil on a plain connection.
	tls *tls.Conn

	// These belong to the owner.
	worker     *waiter
	answers    int
	handshaken bool
	// drained says that a read would find nothing, and hungUp that the client has shut its side.
	drained, hungUp bool
	unsent          []byte
	// failure ends all further reads and writes.
	failure error

	// These need loop.mu.
	queue                      queueID
	since                      time.Duration
	previous, next             *conn
	signalled, signalledHangUp bool
	watchesWrites, evicted     bool
}

// waiter is what a worker needs to wait for its connection.
type waiter struct {
	woken                       chan struct{}
	timer                       *time.Timer
	readDeadline, writeDeadline time.Time
	// waited adds up the time spent waiting.
	waited time.Duration
}

func newWaiter() waiter {
	timer := time.NewTimer(time.Hour)
	timer.Stop()
	return waiter{woken: make(chan struct{}, 1), timer: timer}
}

// takeSignal reports whether an event has come since the last call. It needs loop.mu.
func (c *conn) takeSignal() bool {
	if !c.signalled {
		return false
	}
	c.signalled = false
	c.drained = false
	c.hungUp = c.signalledHangUp
	return true
}

// wakeWorker needs loop.mu.
func (c *conn) wakeWorker() {
	select {
	case c.worker.woken <- struct{}{}:
	default:
	}
}

// stream is where requests come from and answers go.
func (c *conn) stream() io.ReadWriter {
	if c.tls != nil && c.handshaken {
		return c.tls
	}
	return c
}

// Read does not ask the socket again after a short read, since more data would bring an event.
func (c *conn) Read(into []byte) (int, error) {
	for c.failure == nil {
		if c.drained {
			if c.worker == nil {
				return 0, errWouldWait
			}
			if err := c.await(c.worker.readDeadline); err != nil {
				return 0, err
			}
		}
		switch size, errno := socket.Read(uintptr(c.fd), into); {
		case errno == syscall.EAGAIN:
			c.drained = true
		case errno != 0:
			c.failure = os.NewSyscallError("read", errno)
		case size == 0 && len(into) > 0:
			return 0, io.EOF
		default:
			c.drained = size < len(into) && !c.hungUp
			return size, nil
		}
	}
	return 0, c.failure
}

func (c *conn) Write(data []byte) (int, error) {
	rest := data
	for len(rest) > 0 && len(c.unsent) == 0 && c.failure == nil {
		size, errno := socket.Write(uintptr(c.fd), rest)
		rest = rest[size:]
		if errno == syscall.EAGAIN {
			if c.worker == nil {
				break
			}
			c.failure = c.awaitRoom()
		} else if errno != 0 {
			c.failure = os.NewSyscallError("write", errno)
		}
	}
	if c.failure != nil {
		return len(data) - len(rest), c.failure
	}
	c.unsent = append(c.unsent, rest...)
	return len(data), nil
}

// sendUnsent needs a worker.
func (c *conn) sendUnsent() error {
	unsent := c.unsent
	c.unsent = nil
	_, err := c.Write(unsent)
	return err
}

func (c *conn) awaitRoom() (err error) {
	l := c.loop
	l.mu.Lock()
	if !c.watchesWrites && !l.stopped {
		c.watchesWrites = true
		err = l.poller.watchWrites(c.fd)
	}
	l.mu.Unlock()
	if err != nil {
		return err
	}
	return c.await(c.worker.writeDeadline)
}

// await returns when something may have changed on the socket.
func (c *conn) await(deadline time.Time) error {
	l, s, w := c.loop, c.loop.server, c.worker
	began := clock()
	patience := time.Until(deadline)
	if patience <= 0 {
		return os.ErrDeadlineExceeded
	}
	if s.stalled.Add(1) > int64(s.config.MaxStalled) {
		s.evictLongestStall()
	}
	defer s.stalled.Add(-1)

	l.mu.Lock()
	if c.takeSignal() {
		l.mu.Unlock()
		return nil
	}
	l.enqueue(c, queueStalled, began)
	l.mu.Unlock()

	var err error
	w.timer.Reset(patience)
	select {
	case <-w.woken:
	case <-w.timer.C:
		err = os.ErrDeadlineExceeded
	case <-s.stopped:
		c.failure = errStopped
	}
	w.timer.Stop()
	w.waited += clock() - began

	l.mu.Lock()
	defer l.mu.Unlock()
	if c.evicted {
		c.failure = errEvicted
	} else {
		l.dequeue(c)
	}
	c.takeSignal()
	if c.failure != nil {
		return c.failure
	}
	return err
}

// sayGoodbye closes the connection without waiting, and tells a client that speaks TLS that nothing was cut off.
func (c *conn) sayGoodbye() {
	c.worker = nil
	if c.handshaken {
		_ = c.tls.CloseWrite() // the client may have left
	}
	_ = c.Close()
}

// abort closes the connection with a reset, so that the client cannot take a part for the whole.
func (c *conn) abort() {
	_ = unix.SetsockoptLinger(c.fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1}) // the client may have left
	_ = c.Close()
}

// Close is for the owner, once.
func (c *conn) Close() error {
	l := c.loop
	l.mu.Lock()
	delete(l.conns, c.fd)
	l.mu.Unlock()
	closeSocket(c.fd)
	l.server.open.Add(-1)
	return nil
}

func (c *conn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: c.ip[:], Port: int(c.port)} }

// LocalAddr is not known, since nothing needs it and it would cost a system call.
func (*conn) LocalAddr() net.Addr { return &net.TCPAddr{} }

func (c *conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

func (c *conn) SetReadDeadline(t time.Time) error {
	if c.worker != nil {
		c.worker.readDeadline = t
	}
	return nil
}

func (c *conn) SetWriteDeadline(t time.Time) error {
	if c.worker != nil {
		c.worker.writeDeadline = t
	}
	return nil
}
