package httpserver

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// acceptBatch keeps a flood of new connections from delaying those that are open.
	acceptBatch = 64
	// evictionSlack is how far below MaxConns eviction begins, since a worker frees its descriptor a moment later.
	evictionSlack = 16
	// acceptPause is how long new connections stay in the kernel's backlog when there is no room for them.
	acceptPause = 5 * time.Millisecond
)

// listener is a listening socket. The first loop accepts for all.
type listener struct {
	handler Handler
	tls     *tls.Config
	// mu keeps the descriptor from being used after it is closed, when it is -1.
	mu sync.Mutex
	fd int
}

func (s *Server) listen() error {
	for _, port := range s.config.Ports {
		fd, err := detach(port.Listener)
		if err != nil {
			return fmt.Errorf("listen on %s: %w", port.Listener.Addr(), err)
		}
		s.listeners = append(s.listeners, &listener{handler: port.Handler, tls: port.TLS, fd: fd})
		// Connections inherit this, which saves each a system call.
		noDelay := os.NewSyscallError("setsockopt", unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1))
		deferAccept(fd)
		if err := cmp.Or(noDelay, s.loops[0].poller.watchListener(fd, len(s.listeners)-1)); err != nil {
			return fmt.Errorf("listen on %s: %w", port.Listener.Addr(), err)
		}
	}
	return nil
}

// detach closes a listener, and returns a copy of its socket that the runtime's poller does not watch.
func detach(from net.Listener) (fd int, err error) {
	defer func() { _ = from.Close() }()
	socket, hasSocket := from.(syscall.Conn)
	if !hasSocket {
		return 0, errors.ErrUnsupported
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return 0, err
	}
	controlErr := raw.Control(func(original uintptr) { fd, err = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0) })
	return fd, cmp.Or(controlErr, os.NewSyscallError("fcntl", err))
}

func (s *Server) closeListeners() {
	for _, from := range s.listeners {
		from.mu.Lock()
		s.loops[0].poller.forgetListener(from.fd)
		_ = unix.Close(from.fd)
		from.fd = -1
		from.mu.Unlock()
	}
}

// accept takes a listener's new connections. No error is fatal.
func (s *Server) accept(number int) {
	from := s.listeners[number]
	from.mu.Lock()
	defer from.mu.Unlock()
	if from.fd < 0 {
		return
	}
	for range min(waitingConns(from.fd), acceptBatch) {
		if !s.makeRoom() {
			s.pause(number)
			return
		}
		fd, address, errno := accept(from.fd)
		switch errno {
		case 0:
			s.adopt(&conn{fd: fd, ip: address.Addr().As16(), port: address.Port(), handler: from.handler}, from.tls)
		case syscall.EAGAIN:
			return
		case syscall.EINTR, syscall.ECONNABORTED:
		default:
			s.noteFailure(os.NewSyscallError("accept", errno))
			// Something else has taken the descriptors or the memory, and an idle connection can give some back.
			if !s.evictOne() {
				s.pause(number)
				return
			}
		}
	}
}

// makeRoom reports whether there is a descriptor for one more connection.
func (s *Server) makeRoom() bool {
	limit := int64(s.config.MaxConns)
	if s.open.Load() >= limit-min(evictionSlack, limit/4) {
		s.evictOne()
	}
	return s.open.Load() < limit
}

// pause needs the listener's lock.
func (s *Server) pause(number int) {
	from, poller := s.listeners[number], s.loops[0].poller
	poller.forgetListener(from.fd)
	time.AfterFunc(acceptPause, func() {
		from.mu.Lock()
		defer from.mu.Unlock()
		if from.fd < 0 {
			return
		}
		if err := poller.watchListener(from.fd, number); err != nil {
			s.noteFailure(err)
			s.pause(number)
		}
	})
}

func (s *Server) noteFailure(err error) {
	s.failures.Add(1)
	s.config.Log.Warn("cannot accept a connection just now", "error", err)
}

// adopt gives a new connection to the loops in turn.
func (s *Server) adopt(c *conn, secure *tls.Config) {
	s.open.Add(1)
	c.loop = s.loops[s.accepted.Add(1)%uint64(s.usedLoops.Load())]
	if secure != nil {
		c.tls = tls.Server(c, secure)
	}
	if err := c.loop.add(c); err != nil {
		s.noteFailure(err)
		_ = c.Close()
	}
}
