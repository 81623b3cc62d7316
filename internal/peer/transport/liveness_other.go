//go:build !linux

package transport

import "net"

// unacknowledged is known only on Linux. Elsewhere keep-alive and the callers' deadlines end a stalled connection.
func unacknowledged(*net.TCPConn) int { return 0 }
