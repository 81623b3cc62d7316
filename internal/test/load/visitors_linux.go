package load

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// visitors are connections that carry one request each, on raw sockets, for one goroutine. Times count from began.
type visitors struct {
	to       *server
	address  unix.SockaddrInet4
	work     Work
	patience time.Duration
	// stay keeps a connection open after its answer, until the server closes it.
	stay bool

	poll            int
	events          []unix.EpollEvent
	request, buffer []byte
	// bySocket is indexed by descriptor, which is also the client's number for the work.
	bySocket []visitor
	// queue has the arrivals in order, from the oldest that may still be waiting.
	queue []queued

	began                    time.Time
	arrived, waiting, served int
	open, mostOpen           int
	workDone                 bool
	latencies                Latencies
	refusals                 map[Refusal]int
	firstRefusal             error
}

type phase uint8

const (
	absent phase = iota
	asking
	answered
)

type visitor struct {
	phase  phase
	serial int
	due    time.Duration
	// unsent is what the socket has not taken yet, and partial the start of an answer that takes several reads.
	unsent, partial []byte
}

// queued names a visitor. The serial tells it from later ones with the same descriptor.
type queued struct{ socket, serial int }

func newVisitors(serverURL string, work Work, patience time.Duration) (*visitors, error) {
	to, address, err := parseLoopback(serverURL)
	if err != nil {
		return nil, err
	}
	if to.secure {
		return nil, fmt.Errorf("these visitors do not speak TLS, which %s needs", serverURL)
	}
	poll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	if err := growDescriptorTable(poll); err != nil {
		_ = unix.Close(poll)
		return nil, err
	}
	return &visitors{
		to: to, address: unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())},
		work: work, patience: patience,
		poll: poll, events: make([]unix.EpollEvent, 256), buffer: make([]byte, readSize),
		began: time.Now(), refusals: map[Refusal]int{},
	}, nil
}

func (v *visitors) now() time.Duration { return time.Since(v.began) }

func (v *visitors) result() CrowdResult {
	return CrowdResult{
		Result:   v.latencies.Result(v.served, v.now()),
		Refusals: v.refusals, FirstRefusal: v.firstRefusal, MostOpen: v.mostOpen, Waiting: v.waiting,
	}
}

func (v *visitors) short(cause error) error {
	return fmt.Errorf("%w with %d connections open, %d of them unanswered: %w", ErrGeneratorShort, v.open, v.waiting, cause)
}

// arrive starts a visit. An error is the generator's own failure.
func (v *visitors) arrive(due time.Duration) error {
	socket, err := openSocket(source(v.arrived))
	if err != nil {
		return v.short(err)
	}
	v.request = v.work.request(v.request[:0], v.to, socket)
	if v.request == nil {
		v.workDone = true
		return unix.Close(socket)
	}
	state := slot(&v.bySocket, socket)
	*state = visitor{phase: asking, serial: v.arrived, due: due, unsent: v.request}
	v.queue = append(v.queue, queued{socket, v.arrived})
	v.arrived++
	v.waiting++
	v.open++
	v.mostOpen = max(v.mostOpen, v.open)

	switch err := unix.Connect(socket, &v.address); {
	case err == nil, errors.Is(err, unix.EINPROGRESS):
		// On loopback the handshake is usually over by now.
		v.send(socket)
	case errors.Is(err, unix.ECONNREFUSED):
		v.refuse(socket, NotConnected, err)
	default:
		return v.short(os.NewSyscallError("connect", err))
	}
	if state.phase == absent {
		return nil
	}
	event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLRDHUP | unix.EPOLLET, Fd: int32(socket)}
	if len(state.unsent) > 0 {
		state.unsent = bytes.Clone(state.unsent) // the next arrival reuses the buffer
		event.Events |= unix.EPOLLOUT
	}
	if err := unix.EpollCtl(v.poll, unix.EPOLL_CTL_ADD, socket, &event); err != nil {
		return v.short(os.NewSyscallError("epoll_ctl", err))
	}
	return nil
}

func (v *visitors) send(socket int) {
	state := &v.bySocket[socket]
	switch size, err := unix.SendmsgN(socket, state.unsent, nil, nil, unix.MSG_NOSIGNAL); {
	case err == nil:
		state.unsent = state.unsent[size:]
	case errors.Is(err, unix.EAGAIN):
	case errors.Is(err, unix.ECONNREFUSED):
		v.refuse(socket, NotConnected, err)
	default:
		v.refuse(socket, Dropped, err)
	}
}

// receive waits about so long for the server, takes what it sent, and gives up the visitors whose patience is over.
func (v *visitors) receive(wait time.Duration) error {
	ready, err := unix.EpollWait(v.poll, v.events, int((max(wait, 0) + time.Millisecond - 1).Milliseconds()))
	if errors.Is(err, unix.EINTR) {
		return nil
	} else if err != nil {
		return os.NewSyscallError("epoll_wait", err)
	}
	for _, event := range v.events[:ready] {
		socket := int(event.Fd)
		if len(v.bySocket[socket].unsent) > 0 {
			v.send(socket)
		}
		if event.Events != unix.EPOLLOUT {
			v.read(socket, event.Events&(unix.EPOLLRDHUP|unix.EPOLLHUP|unix.EPOLLERR) != 0)
		}
	}
	v.expire()
	return nil
}

// read empties a socket, since an event comes only once. If the stream has ended, it reads up to that end.
func (v *visitors) read(socket int, ended bool) {
	for state := &v.bySocket[socket]; state.phase != absent; {
		size, err := unix.Read(socket, v.buffer)
		switch {
		case errors.Is(err, unix.EAGAIN):
			return
		case state.phase == answered && size == 0:
			v.leave(socket)
		case state.phase == answered:
			v.refuse(socket, Disturbed, cmp.Or(err, errors.New("an answer came that nobody asked for")))
		case size <= 0:
			v.refuse(socket, Dropped, cmp.Or(err, io.EOF))
		default:
			v.take(socket, v.buffer[:size])
		}
		if size < len(v.buffer) && !ended {
			return
		}
	}
}

// take judges an answer, once it is complete.
func (v *visitors) take(socket int, data []byte) {
	state := &v.bySocket[socket]
	if len(state.partial) > 0 {
		data = append(state.partial, data...)
	}
	got, err := parseAnswer(data)
	if errors.Is(err, errIncomplete) {
		state.partial = bytes.Clone(data)
		return
	}
	if err == nil {
		err = v.work.check(socket, got)
	}
	if err != nil {
		v.refuse(socket, WrongAnswer, err)
		return
	}
	v.latencies.Add(v.now() - state.due)
	v.served++
	v.waiting--
	state.phase = answered
	if !v.stay {
		v.leave(socket)
	}
}

func (v *visitors) expire() {
	for now := v.now(); len(v.queue) > 0; v.queue = v.queue[1:] {
		oldest := v.queue[0]
		state := &v.bySocket[oldest.socket]
		if state.serial != oldest.serial || state.phase == absent || state.phase == answered {
			continue
		}
		if now-state.due < v.patience {
			return
		}
		v.refuse(oldest.socket, TimedOut, fmt.Errorf("%w for %s", ErrUnanswered, v.patience))
	}
}

func (v *visitors) refuse(socket int, how Refusal, cause error) {
	state := &v.bySocket[socket]
	v.refusals[how]++
	if v.firstRefusal == nil {
		v.firstRefusal = fmt.Errorf("visitor %d %s: %w", state.serial+1, how, cause)
	}
	if state.phase != answered {
		v.latencies.Add(v.patience)
		v.waiting--
	}
	v.leave(socket)
}

func (v *visitors) leave(socket int) {
	// A child that is between fork and exec holds a copy, with which the socket would stay in the set after close.
	_ = unix.EpollCtl(v.poll, unix.EPOLL_CTL_DEL, socket, nil)
	_ = unix.Close(socket)
	v.bySocket[socket] = visitor{}
	v.open--
}

func (v *visitors) close() {
	for socket := range v.bySocket {
		if v.bySocket[socket].phase != absent {
			v.leave(socket)
		}
	}
	_ = unix.Close(v.poll)
}
