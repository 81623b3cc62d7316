package socket

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Read reads from a non-blocking socket.
func Read(fd uintptr, into []byte) (int, syscall.Errno) { return call(unix.SYS_RECVFROM, fd, into, 0) }

// Write writes to one, and may take only a part.
func Write(fd uintptr, data []byte) (int, syscall.Errno) {
	return call(unix.SYS_SENDTO, fd, data, unix.MSG_NOSIGNAL)
}

// call makes one of the socket's own calls, which skip the checks that read and
// write make for files. The socket never blocks, so the scheduler need not hear of it.
func call(number, fd uintptr, buffer []byte, flags uintptr) (int, syscall.Errno) {
	for {
		size, _, errno := unix.RawSyscall6(number, fd, uintptr(unsafe.Pointer(unsafe.SliceData(buffer))), uintptr(len(buffer)), flags, 0, 0) //nolint:gosec // The kernel stays within the slice.
		if errno == 0 {
			return int(size), 0
		} else if errno != syscall.EINTR {
			return 0, errno
		}
	}
}
