package cluster

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"github.com/hashicorp/raft"

	"github.com/skifflinks/skiff/internal/peer/transport"
)

// raftStream gives Raft connections that time out when they make no progress.
// The library has one deadline for a whole call, which suits neither a
// heartbeat nor a snapshot, and none at the receiving end.
type raftStream struct {
	*transport.Endpoint
	timeout time.Duration
}

func (s raftStream) Accept() (net.Conn, error) {
	conn, err := s.Endpoint.Accept()
	if err != nil {
		return nil, err
	}
	return &progressConn{Conn: conn, timeout: 3 * s.timeout, accepted: true}, nil
}

func (s raftStream) Dial(node raft.ServerAddress, _ time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), s.timeout/2)
	defer cancel()
	conn, err := s.Endpoint.Dial(ctx, string(node))
	if err != nil {
		return nil, dialError{err}
	}
	return &progressConn{Conn: conn, timeout: s.timeout}, nil
}

// dialError tells a peer that cannot be reached from a pooled connection that has gone stale.
type dialError struct{ error }

// progressConn is used by one goroutine at a time.
type progressConn struct {
	net.Conn
	timeout  time.Duration
	accepted bool
	// unanswered is how many bytes were written since the last read.
	unanswered int
}

// deadline grows with a large request, which the peer has to store before it answers.
func (c *progressConn) deadline() time.Time {
	const (
		timePerByte  = time.Second / (4 << 20) // a disk that stores 4 MiB a second
		maxExtension = 5 * time.Minute
	)
	return time.Now().Add(c.timeout + min(time.Duration(c.unanswered)*timePerByte, maxExtension))
}

func (c *progressConn) Read(p []byte) (int, error) {
	_ = c.SetReadDeadline(c.deadline()) // on a closed connection the read fails too
	c.unanswered = 0
	n, err := c.Conn.Read(p)
	if c.accepted && (errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, net.ErrClosed)) {
		err = io.EOF // which the library does not log
	}
	return n, err
}

func (c *progressConn) Write(p []byte) (int, error) {
	c.unanswered += len(p)
	_ = c.SetWriteDeadline(c.deadline()) // on a closed connection the write fails too
	return c.Conn.Write(p)
}
