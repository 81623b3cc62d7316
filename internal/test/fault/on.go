//go:build faults

package fault

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const pollInterval = 10 * time.Millisecond

// plan returns the plan in force. Faults belong to the process, so this is global.
var plan = sync.OnceValue(func() *atomic.Pointer[Plan] {
	current := new(atomic.Pointer[Plan])
	current.Store(&Plan{})
	path := os.Getenv(PlanVariable)
	if path == "" {
		return current
	}
	load := func() {
		var next Plan
		if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &next) == nil {
			current.Store(&next)
		}
	}
	load()
	go func() {
		for range time.Tick(2 * pollInterval) {
			load()
		}
	}()
	return current
})

// Reach marks a point at which a fault run may kill the process.
func Reach(point Point) {
	if plan().Load().CrashAt == point {
		fmt.Fprintln(os.Stderr, "crashing at", point)
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}

// Now is the wall clock, which a fault run may skew.
func Now() time.Time { return time.Now().Add(plan().Load().ClockSkew) }

// Mutes reports whether gossip to an address is to be dropped.
func Mutes(addr string) bool { return slices.Contains(plan().Load().MuteTo, addr) }

// DiskFull reports whether the disk is to behave as if it were full.
func DiskFull() bool { return plan().Load().DiskFull }

// Conn returns a connection to a node, whose incoming bytes a fault run may hold back.
func Conn(conn net.Conn, peer string) net.Conn { return &heldConn{Conn: conn, peer: peer} }

// heldConn behaves as TCP does across a partition: nothing fails, and what was
// sent meanwhile arrives late, even if its sender has given up.
type heldConn struct {
	net.Conn
	peer     string
	deadline atomic.Pointer[time.Time]
	closed   atomic.Bool
}

func (c *heldConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		time.Sleep(plan().Load().Delay)
	}
	for slices.Contains(plan().Load().DeafTo, c.peer) {
		if c.closed.Load() {
			return 0, net.ErrClosed
		}
		if deadline := c.deadline.Load(); deadline != nil && !deadline.IsZero() && time.Now().After(*deadline) {
			_ = c.Close()
			return 0, os.ErrDeadlineExceeded
		}
		time.Sleep(pollInterval)
	}
	return n, err
}

func (c *heldConn) SetDeadline(t time.Time) error {
	c.deadline.Store(&t)
	return c.Conn.SetDeadline(t)
}

func (c *heldConn) SetReadDeadline(t time.Time) error {
	c.deadline.Store(&t)
	return c.Conn.SetReadDeadline(t)
}

func (c *heldConn) Close() error {
	c.closed.Store(true)
	return c.Conn.Close()
}
