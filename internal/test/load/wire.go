package load

import (
	"fmt"
	"net"
	"sync"
	"time"
)

const readSize = 64 << 10

// wire carries the bytes of a run's connections, for one goroutine.
type wire interface {
	// attach takes over a connection for a client, and closes the one that it had.
	attach(client int, conn net.Conn) error
	send(client int, request []byte) error
	// receive waits about so long for something to arrive, and delivers it.
	receive(wait time.Duration, deliver func(client int, data []byte, err error)) error
	close()
}

func errLost(cause error) error {
	return fmt.Errorf("%w, as the connection was lost: %w", ErrUnanswered, cause)
}

// portableWire has a goroutine read each connection. It works with TLS and on every system.
type portableWire struct {
	conns    map[int]net.Conn
	arrivals chan arrival
	closed   chan struct{}
	readers  sync.WaitGroup
}

type arrival struct {
	client int
	conn   net.Conn
	data   []byte
	err    error
}

func newPortableWire() *portableWire {
	return &portableWire{conns: map[int]net.Conn{}, arrivals: make(chan arrival, 256), closed: make(chan struct{})}
}

func (w *portableWire) attach(client int, conn net.Conn) error {
	if old := w.conns[client]; old != nil {
		_ = old.Close()
	}
	w.conns[client] = conn
	w.readers.Go(func() {
		for buffer := make([]byte, readSize); ; {
			n, err := conn.Read(buffer)
			next := arrival{client: client, conn: conn, data: append([]byte(nil), buffer[:n]...)}
			if n == 0 && err != nil { // an error that comes with data comes again without
				next.err = errLost(err)
			}
			select {
			case w.arrivals <- next:
			case <-w.closed:
				return
			}
			if next.err != nil {
				return
			}
		}
	})
	return nil
}

func (w *portableWire) send(client int, request []byte) error {
	conn := w.conns[client]
	_ = conn.SetWriteDeadline(time.Now().Add(patience)) // fails only where Write does
	_, err := conn.Write(request)
	return err
}

func (w *portableWire) receive(wait time.Duration, deliver func(int, []byte, error)) error {
	select {
	case next := <-w.arrivals:
		if next.conn == w.conns[next.client] {
			deliver(next.client, next.data, next.err)
		}
	case <-time.After(wait):
	}
	return nil
}

func (w *portableWire) close() {
	close(w.closed)
	for _, conn := range w.conns {
		_ = conn.Close()
	}
	w.readers.Wait()
}
