//go:build !linux

package socket

import (
	"errors"
	"syscall"
)

// Read reads from a non-blocking socket.
func Read(fd uintptr, into []byte) (int, syscall.Errno) { return call(syscall.Read, fd, into) }

// Write writes to one, and may take only a part.
func Write(fd uintptr, data []byte) (int, syscall.Errno) { return call(syscall.Write, fd, data) }

func call(move func(int, []byte) (int, error), fd uintptr, buffer []byte) (int, syscall.Errno) {
	for {
		size, err := move(int(fd), buffer)
		if errno, _ := errors.AsType[syscall.Errno](err); errno != syscall.EINTR {
			return max(size, 0), errno
		}
	}
}
