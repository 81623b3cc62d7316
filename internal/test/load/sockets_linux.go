package load

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// bindNoPort leaves the choice of a port to connect, which needs it to be free only towards that one server.
func bindNoPort(socket int) error {
	return os.NewSyscallError("setsockopt", unix.SetsockoptInt(socket, unix.IPPROTO_IP, unix.IP_BIND_ADDRESS_NO_PORT, 1))
}

// deferPortChoice is bindNoPort as the Control of a net.Dialer.
func deferPortChoice(_, _ string, raw syscall.RawConn) (err error) {
	controlErr := raw.Control(func(fd uintptr) { err = bindNoPort(int(fd)) })
	return cmp.Or(controlErr, err)
}

// openSocket returns a TCP socket that never blocks, bound to an address.
func openSocket(from netip.Addr) (int, error) {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, os.NewSyscallError("socket", err)
	}
	if err = bindNoPort(socket); err == nil {
		err = os.NewSyscallError("bind", unix.Bind(socket, &unix.SockaddrInet4{Addr: from.As4()}))
	}
	if err != nil {
		_ = unix.Close(socket)
		return 0, err
	}
	return socket, nil
}

// growDescriptorTable has the kernel enlarge the table at once. Each doubling stalls a process with threads for an RCU
// grace period, some milliseconds, which in a run would be taken for the server's.
func growDescriptorTable(open int) error {
	const enough = 1 << 16
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit); err != nil {
		return fmt.Errorf("read the limit on descriptors: %w", err)
	}
	// This fails only if the highest is in use, and then the table has grown.
	if highest, err := unix.FcntlInt(uintptr(open), unix.F_DUPFD_CLOEXEC, int(min(limit.Cur, enough))-1); err == nil {
		_ = unix.Close(highest)
	}
	return nil
}
