//go:build !linux

package socket

import (
	"errors"
	"syscall"
)

func read(fd uintptr, into []byte) (int, syscall.Errno) {
	size, err := syscall.Read(int(fd), into)
	errno, _ := errors.AsType[syscall.Errno](err)
	return size, errno
}

// write returns zero for a failure, which the ordinary write that follows will meet too.
func write(fd uintptr, data []byte) int {
	size, _ := syscall.Write(int(fd), data)
	return max(size, 0)
}
