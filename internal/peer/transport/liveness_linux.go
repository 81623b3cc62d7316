package transport

import (
	"net"

	"golang.org/x/sys/unix"
)

// unacknowledged returns how many retransmissions or probes in a row have had no acknowledgement.
//
// TCP_USER_TIMEOUT would need no watching, but it also ends a connection whose peer is only slow to read.
func unacknowledged(conn *net.TCPConn) (count int) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0
	}
	// Control fails only on a closed connection.
	_ = raw.Control(func(fd uintptr) {
		if info, err := unix.GetsockoptTCPInfo(int(fd), unix.IPPROTO_TCP, unix.TCP_INFO); err == nil {
			count = int(max(info.Retransmits, info.Probes))
		}
	})
	return count
}
