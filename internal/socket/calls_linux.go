package socket

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The socket never blocks, so the scheduler need not hear of these calls. They
// are the socket's own, which skip the checks that read and write make for files.

func read(fd uintptr, into []byte) (int, syscall.Errno) {
	size, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, fd, uintptr(unsafe.Pointer(unsafe.SliceData(into))), uintptr(len(into)), 0, 0, 0) //nolint:gosec // The kernel stays within the slice.
	return int(size), errno
}

// write returns zero for a failure, which the ordinary write that follows will meet too.
func write(fd uintptr, data []byte) int {
	size, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, fd, uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)), unix.MSG_NOSIGNAL, 0, 0) //nolint:gosec // Likewise.
	if errno != 0 {
		return 0
	}
	return int(size)
}
