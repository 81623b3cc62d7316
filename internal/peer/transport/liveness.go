package transport

import (
	"context"
	"net"
	"time"
)

// TCP doubles its pause after each packet that it repeats in vain. After an outage of 8 s, a connection stays
// silent until 12.6 s although a new one would work. So a connection that has backed off is closed, and its
// user dials again. Only the peer's kernel is judged, which acknowledges packets however busy the node is.
const (
	// maxUnacknowledged repeats take 1.4 s on a local network, and longer as the round trip grows.
	maxUnacknowledged = 3
	// watchInterval is the beat of the node's other standing work, so the watch wakes an idle node no more often.
	watchInterval = 250 * time.Millisecond
	// connectGap is the time between attempts to connect, since TCP repeats its own only after a second or more.
	connectGap = 250 * time.Millisecond
	// spareAttemptTimeout bounds how many of those attempts are under way at once.
	spareAttemptTimeout = time.Second
)

// keepAlive gives a connection that only waits for an answer something to be acknowledged.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: time.Second, Interval: time.Second, Count: maxUnacknowledged}

// closeStalled aborts each connection that has backed off at two checks in a row. The second check gives the
// latest packet time to be acknowledged.
func (e *Endpoint) closeStalled() {
	for {
		select {
		case <-time.After(watchInterval - time.Duration(time.Now().UnixNano())%watchInterval):
		case <-e.closed:
			return
		}
		for _, conn := range e.connections() {
			wasStalled := conn.stalled
			conn.stalled = conn.tcp != nil && unacknowledged(conn.tcp) >= maxUnacknowledged
			if wasStalled && conn.stalled {
				e.port.config.Log.Debug("closing a connection that loses its packets", "peer", conn.RemoteAddr().String())
				_ = conn.tcp.SetLinger(0) // or the kernel would go on repeating what is unsent
				_ = conn.Close()
			}
		}
	}
}

// connect makes overlapping attempts. Any may succeed, but only the first, which lasts as long as ctx, may fail.
func connect(ctx context.Context, address string) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type outcome struct {
		conn net.Conn
		err  error
	}
	first := make(chan outcome)
	attempt := func(dialer net.Dialer) {
		conn, err := dialer.DialContext(ctx, "tcp", address)
		if isSpare := dialer.Timeout != 0; isSpare && err != nil {
			return
		}
		select {
		case first <- outcome{conn, err}:
		case <-ctx.Done():
			if err == nil {
				_ = conn.Close()
			}
		}
	}
	go attempt(net.Dialer{})
	for {
		select {
		case got := <-first:
			return got.conn, got.err
		case <-ctx.Done():
			return nil, &net.OpError{Op: "dial", Net: "tcp", Err: ctx.Err()}
		case <-time.After(connectGap):
			go attempt(net.Dialer{Timeout: spareAttemptTimeout})
		}
	}
}
