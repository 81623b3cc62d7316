//go:build darwin || dragonfly || freebsd || netbsd || openbsd

package httpserver

import (
	"errors"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// closeDelay is how long a poller waits before it looks whether it has been closed.
const closeDelay = 100 * time.Millisecond

// poller is a kqueue, with the methods and contracts of the one for Linux. The
// runtime cannot watch it, so its loop waits in a thread and needs no recall.
type poller struct {
	fd      int
	closed  atomic.Bool
	running sync.Mutex
	ready   [eventBatch]unix.Kevent_t
	// waits makes the next poll wait for an event.
	waits bool
	// listeners holds the number of each listener's descriptor.
	listeners sync.Map
}

func newPoller() (*poller, error) {
	fd, err := unix.Kqueue()
	if err != nil {
		return nil, os.NewSyscallError("kqueue", err)
	}
	unix.CloseOnExec(fd)
	return &poller{fd: fd}, nil
}

func (p *poller) run(turn func() (more bool, recall time.Duration)) {
	p.running.Lock()
	defer p.running.Unlock()
	for !p.closed.Load() {
		p.waits = true
		turn()
	}
}

func (p *poller) close() {
	p.closed.Store(true)
	p.running.Lock()
	defer p.running.Unlock()
	_ = unix.Close(p.fd)
}

func (p *poller) poll(events []event) []event {
	var timeout unix.Timespec
	if p.waits {
		p.waits = false
		timeout = unix.NsecToTimespec(int64(closeDelay))
	}
	count, err := unix.Kevent(p.fd, nil, p.ready[:], &timeout)
	if err != nil {
		return events
	}
	for _, ready := range p.ready[:count] {
		stored, _ := p.listeners.Load(int(ready.Ident))
		if number, isListener := stored.(int); isListener {
			events = append(events, event{id: number, listener: true})
		} else {
			events = append(events, event{id: int(ready.Ident), hangUp: ready.Flags&unix.EV_EOF != 0})
		}
	}
	return events
}

func (p *poller) control(fd, filter, flags int) error {
	var change [1]unix.Kevent_t
	unix.SetKevent(&change[0], fd, filter, flags)
	_, err := unix.Kevent(p.fd, change[:], nil, nil)
	if errors.Is(err, unix.EINTR) {
		return nil // the change has been made all the same
	}
	return os.NewSyscallError("kevent", err)
}

func (p *poller) watchListener(fd, number int) error {
	p.listeners.Store(fd, number)
	return p.control(fd, unix.EVFILT_READ, unix.EV_ADD)
}

func (p *poller) forgetListener(fd int) {
	_ = p.control(fd, unix.EVFILT_READ, unix.EV_DELETE) // it may be paused already
}

func (p *poller) watchConn(fd int) error {
	return p.control(fd, unix.EVFILT_READ, unix.EV_ADD|unix.EV_CLEAR)
}

func (p *poller) watchWrites(fd int) error {
	return p.control(fd, unix.EVFILT_WRITE, unix.EV_ADD|unix.EV_CLEAR)
}

func deferAccept(int) {}

// waitingConns leaves it to accept to find the end.
func waitingConns(int) int { return acceptBatch }

// accept returns a socket that is non-blocking, as its listener is.
func accept(listener int) (int, netip.AddrPort, syscall.Errno) {
	fd, peer, err := unix.Accept(listener)
	if errno, failed := errors.AsType[syscall.Errno](err); failed {
		return 0, netip.AddrPort{}, errno
	}
	unix.CloseOnExec(fd)
	switch peer := peer.(type) {
	case *unix.SockaddrInet4:
		return fd, netip.AddrPortFrom(netip.AddrFrom4(peer.Addr), uint16(peer.Port)), 0
	case *unix.SockaddrInet6:
		return fd, netip.AddrPortFrom(netip.AddrFrom16(peer.Addr), uint16(peer.Port)), 0
	default:
		return fd, netip.AddrPort{}, 0
	}
}

func closeSocket(fd int) { _ = unix.Close(fd) }
