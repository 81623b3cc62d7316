package httpserver

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const connEvents = unix.EPOLLIN | unix.EPOLLRDHUP | unix.EPOLLET

// poller is an epoll instance. It is itself watched by the runtime's poller,
// so a loop that waits holds no thread, and no call here blocks. The scheduler
// is not told of the calls either, which would wake its monitor thread.
type poller struct {
	fd     int
	file   *os.File
	raw    syscall.RawConn
	closed atomic.Bool
	ready  [eventBatch]unix.EpollEvent
}

func newPoller() (*poller, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	// The runtime watches only a file that is non-blocking, and only such a file takes a deadline.
	nonBlocking := os.NewSyscallError("fcntl", unix.SetNonblock(fd, true))
	p := &poller{fd: fd, file: os.NewFile(uintptr(fd), "epoll")}
	p.raw, err = p.file.SyscallConn()
	if err := errors.Join(nonBlocking, err, p.file.SetReadDeadline(time.Time{})); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// run calls turn whenever there may be events, and when its recall is due, until close.
func (p *poller) run(turn func() (more bool, recall time.Duration)) {
	hasDeadline := false
	serve := func(uintptr) (done bool) {
		more, recall := turn()
		for ; more && !p.closed.Load(); more, recall = turn() {
			if recall > 0 {
				time.Sleep(recall)
			} else {
				runtime.Gosched()
			}
		}
		if recall > 0 {
			_ = p.file.SetReadDeadline(time.Now().Add(recall)) // fails only once it is closed
		} else if hasDeadline {
			_ = p.file.SetReadDeadline(time.Time{}) // likewise
		}
		hasDeadline = recall > 0
		return false
	}
	for errors.Is(p.raw.Read(serve), os.ErrDeadlineExceeded) {
		_ = p.file.SetReadDeadline(time.Time{}) // likewise
	}
}

// close returns when no turn is running.
func (p *poller) close() {
	p.closed.Store(true)
	_ = p.file.Close()
}

// poll appends up to eventBatch events, without waiting.
func (p *poller) poll(events []event) []event {
	count, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(p.fd), uintptr(unsafe.Pointer(&p.ready)), eventBatch, 0, 0, 0) //nolint:gosec // The kernel stays within the array.
	if errno != 0 {
		return events
	}
	for _, ready := range p.ready[:count] {
		if ready.Fd < 0 {
			events = append(events, event{id: int(^ready.Fd), listener: true})
		} else {
			events = append(events, event{id: int(ready.Fd), hangUp: ready.Events&(unix.EPOLLRDHUP|unix.EPOLLHUP|unix.EPOLLERR) != 0})
		}
	}
	return events
}

func (p *poller) control(operation, fd int, events uint32, id int) error {
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(p.fd, operation, fd, &unix.EpollEvent{Events: events, Fd: int32(id)}))
}

// watchListener gives an event for as long as connections are waiting.
func (p *poller) watchListener(fd, number int) error {
	return p.control(unix.EPOLL_CTL_ADD, fd, unix.EPOLLIN, ^number)
}

func (p *poller) forgetListener(fd int) {
	_ = p.control(unix.EPOLL_CTL_DEL, fd, 0, 0) // it may be paused already
}

// watchConn gives an event each time that something arrives, until the socket is closed.
func (p *poller) watchConn(fd int) error { return p.control(unix.EPOLL_CTL_ADD, fd, connEvents, fd) }

// watchWrites also gives one when the socket has room again.
func (p *poller) watchWrites(fd int) error {
	return p.control(unix.EPOLL_CTL_MOD, fd, connEvents|unix.EPOLLOUT, fd)
}

// deferAccept has the kernel keep a connection until its request arrives, for a second at most. A visit then wakes the loop once less.
func deferAccept(listener int) {
	_ = unix.SetsockoptInt(listener, unix.IPPROTO_TCP, unix.TCP_DEFER_ACCEPT, 1) // it only saves time
}

// waitingConns returns the length of a listener's backlog. Asking is far cheaper than an accept in vain, which first makes a socket.
func waitingConns(listener int) int {
	var info unix.TCPInfo
	size := uint32(unsafe.Offsetof(info.Sacked))
	_, _, errno := unix.RawSyscall6(unix.SYS_GETSOCKOPT, uintptr(listener), unix.IPPROTO_TCP, unix.TCP_INFO,
		uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0) //nolint:gosec // The kernel stays within the size.
	// A sandbox may not fill this in, and the listener has had an event.
	if errno != 0 || info.Unacked == 0 {
		return acceptBatch
	}
	return int(info.Unacked)
}

func accept(listener int) (int, netip.AddrPort, syscall.Errno) {
	// Both families start with the family and the port. IPv4's address follows, and IPv6's four bytes later.
	var address [unix.SizeofSockaddrInet6]byte
	size := uint32(len(address))
	fd, _, errno := unix.RawSyscall6(unix.SYS_ACCEPT4, uintptr(listener),
		uintptr(unsafe.Pointer(&address)), uintptr(unsafe.Pointer(&size)), unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0, 0) //nolint:gosec // The kernel stays within the array.
	ip := netip.AddrFrom16([16]byte(address[8:]))
	if size == unix.SizeofSockaddrInet4 {
		ip = netip.AddrFrom4([4]byte(address[4:]))
	}
	return int(fd), netip.AddrPortFrom(ip, binary.BigEndian.Uint16(address[2:])), errno
}

func closeSocket(fd int) { _, _, _ = unix.RawSyscall(unix.SYS_CLOSE, uintptr(fd), 0, 0) }
