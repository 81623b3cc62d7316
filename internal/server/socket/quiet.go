// Package socket reads and writes sockets without telling the Go scheduler, which on Linux saves waking its monitor thread.
package socket

import (
	"io"
	"net"
	"os"
	"syscall"
)

// Quiet returns a connection that behaves as the given one, for any number of
// goroutines. But its system calls do not wake the runtime's monitor thread,
// which on an idle node costs more than the heartbeats themselves.
func Quiet(conn net.Conn) net.Conn {
	if raw := rawOf(conn); raw != nil {
		return quietConn{conn, raw}
	}
	return conn
}

func rawOf(conn net.Conn) syscall.RawConn {
	if tcp, isTCP := conn.(*net.TCPConn); isTCP {
		if raw, err := tcp.SyscallConn(); err == nil {
			return raw
		}
	}
	return nil
}

type quietConn struct {
	net.Conn
	raw syscall.RawConn
}

func (c quietConn) Read(into []byte) (size int, err error) {
	var errno syscall.Errno
	err = c.raw.Read(func(fd uintptr) (done bool) {
		size, errno = Read(fd, into)
		return errno != syscall.EAGAIN
	})
	switch {
	case err != nil:
		return 0, err
	case errno != 0:
		return 0, readError(errno)
	case size == 0 && len(into) > 0:
		return 0, io.EOF
	default:
		return size, nil
	}
}

func readError(errno syscall.Errno) error {
	return &net.OpError{Op: "read", Net: "tcp", Err: os.NewSyscallError("read", errno)}
}

func (c quietConn) Write(data []byte) (size int, err error) {
	var errno syscall.Errno
	err = c.raw.Write(func(fd uintptr) (done bool) {
		for errno = 0; size < len(data) && errno == 0; {
			var written int
			written, errno = Write(fd, data[size:])
			size += written
		}
		return errno != syscall.EAGAIN
	})
	if err == nil && errno != 0 {
		err = &net.OpError{Op: "write", Net: "tcp", Err: os.NewSyscallError("write", errno)}
	}
	return size, err
}
