package grpcapi

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"

	"github.com/skifflinks/skiff/link"
)

// maxReadDuringWrite is how much is taken from a client while it takes nothing itself.
const maxReadDuringWrite = 4 * streamWindow

// connection is a client's connection, which its calls can watch and close.
type connection struct {
	net.Conn
	closed  chan struct{}
	closing sync.Once

	// writing is full during a write.
	writing        chan struct{}
	readSinceWrite atomic.Int64
	// unwatched is what queued answers hold whose calls have ended.
	unwatched atomic.Int64
}

func connectionOf(ctx context.Context) *connection {
	client, _ := peer.FromContext(ctx)
	found, _ := client.AuthInfo.(*connection)
	return found
}

// Read waits for a write that is stuck. gRPC keeps a refused stream, with
// a window of data that no call counts, until it has written the refusal.
func (c *connection) Read(p []byte) (int, error) {
	if c.readSinceWrite.Load() > maxReadDuringWrite {
		c.writing <- struct{}{}
		<-c.writing
	}
	read, err := c.Conn.Read(p)
	c.readSinceWrite.Add(int64(read))
	return read, err
}

// Write ends a connection whose client takes nothing for link.WriteTimeout.
func (c *connection) Write(p []byte) (int, error) {
	c.writing <- struct{}{}
	defer func() { <-c.writing }()
	c.readSinceWrite.Store(0)
	_ = c.SetWriteDeadline(time.Now().Add(link.WriteTimeout)) // if it is closed, the write says so
	written, err := c.Conn.Write(p)
	if isTimeout(err) {
		// gRPC leaves the closing to its reader, for which nothing has failed.
		_ = c.Close()
	}
	return written, err
}

func isTimeout(err error) bool {
	failure, ok := errors.AsType[net.Error](err)
	return ok && failure.Timeout()
}

func (c *connection) Close() error {
	c.closing.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

// AuthType makes a connection a credentials.AuthInfo.
func (*connection) AuthType() string { return "connection" }

// connectionTracker secures nothing, since TLS is the listener's job. It poses
// as credentials because gRPC hands their result to each call of a connection.
type connectionTracker struct {
	credentials.TransportCredentials
}

func (connectionTracker) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	tracked := &connection{Conn: raw, closed: make(chan struct{}), writing: make(chan struct{}, 1)}
	return tracked, tracked, nil
}

func (t connectionTracker) Clone() credentials.TransportCredentials { return t }
