//go:build !faults

package fault

import (
	"net"
	"time"
)

// Reach marks a point at which a fault run may kill the process.
func Reach(Point) {}

// Now is the wall clock, which a fault run may skew.
func Now() time.Time { return time.Now() }

// Conn returns a connection to a node, whose incoming bytes a fault run may hold back.
func Conn(conn net.Conn, _ string) net.Conn { return conn }

// Mutes reports whether gossip to an address is to be dropped.
func Mutes(string) bool { return false }

// DiskFull reports whether the disk is to behave as if it were full.
func DiskFull() bool { return false }
