package load

import (
	"cmp"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func newWire(to *server) (wire, error) {
	if to.secure {
		return newPortableWire(), nil
	}
	poll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	return &epollWire{poll: poll, sockets: map[int]int{}, events: make([]unix.EpollEvent, 256), buffer: make([]byte, readSize)}, nil
}

// epollWire spends one write and one read on a request. A goroutine for each
// connection would add a read that finds nothing, and the scheduler's work.
type epollWire struct {
	poll    int
	sockets map[int]int
	events  []unix.EpollEvent
	buffer  []byte
}

func (w *epollWire) attach(client int, conn net.Conn) error {
	// Only a copy of the socket stays open, which the runtime's own poller does not watch.
	defer func() { _ = conn.Close() }()
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return err
	}
	var socket int
	controlErr := raw.Control(func(fd uintptr) { socket, err = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if err := cmp.Or(controlErr, err); err != nil {
		return os.NewSyscallError("fcntl", err)
	}
	if old, ok := w.sockets[client]; ok {
		_ = unix.EpollCtl(w.poll, unix.EPOLL_CTL_DEL, old, nil)
		_ = unix.Close(old)
	}
	w.sockets[client] = socket
	event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLRDHUP | unix.EPOLLET, Fd: int32(client)}
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(w.poll, unix.EPOLL_CTL_ADD, socket, &event))
}

func (w *epollWire) send(client int, request []byte) error {
	for socket := w.sockets[client]; len(request) > 0; {
		switch n, err := unix.Write(socket, request); {
		case err == nil:
			request = request[n:]
		case errors.Is(err, unix.EAGAIN):
			if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(socket), Events: unix.POLLOUT}}, int(patience.Milliseconds())); ready == 0 {
				return errLost(os.ErrDeadlineExceeded)
			}
		default:
			return errLost(err)
		}
	}
	return nil
}

func (w *epollWire) receive(wait time.Duration, deliver func(int, []byte, error)) error {
	ready, err := unix.EpollWait(w.poll, w.events, int((wait + time.Millisecond - 1).Milliseconds()))
	if errors.Is(err, unix.EINTR) {
		return nil
	} else if err != nil {
		return os.NewSyscallError("epoll_wait", err)
	}
	for _, event := range w.events[:ready] {
		// An event comes once, so read on while there may be more, or an end.
		for client, more := int(event.Fd), true; more; {
			n, err := unix.Read(w.sockets[client], w.buffer)
			if n > 0 {
				deliver(client, w.buffer[:n], nil)
			} else if !errors.Is(err, unix.EAGAIN) {
				deliver(client, nil, errLost(cmp.Or(err, io.EOF)))
			}
			more = n == len(w.buffer) || n > 0 && event.Events != unix.EPOLLIN
		}
	}
	return nil
}

func (w *epollWire) close() {
	for _, socket := range w.sockets {
		_ = unix.Close(socket)
	}
	_ = unix.Close(w.poll)
}
