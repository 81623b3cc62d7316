package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const testSecret = "the-secret-of-the-test"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connected returns both ends of a connection between two nodes.
func connected(t *testing.T) (dialed, accepted *peerConn) {
	server, address := open(t, "a", "one", testSecret, "")
	t.Cleanup(func() { _ = server.Close() })
	client, _ := open(t, "b", "one", testSecret, address)
	t.Cleanup(func() { _ = client.Close() })
	near, err := client.Dial(t.Context(), "a")
	check(t, err)
	far, err := server.Accept()
	check(t, err)
	return near.(*peerConn), far.(*peerConn)
}

// dropPackets makes the kernel discard all that arrives for a socket, without a word to the sender.
func dropPackets(t *testing.T, socket syscall.Conn) {
	raw, err := socket.SyscallConn()
	check(t, err)
	keepNothing := &unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K}}
	check(t, raw.Control(func(fd uintptr) {
		err = unix.SetsockoptSockFprog(int(fd), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, keepNothing)
	}))
	check(t, err)
}

func TestAConnectionThatLosesItsPacketsEnds(t *testing.T) {
	t.Parallel()
	for name, request := range map[string]string{"while it sends": "request", "while it only waits": ""} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dialed, accepted := connected(t)
			dropPackets(t, dialed.tcp)
			// So that the far end neither ends the connection nor sends a reset.
			check(t, accepted.tcp.SetKeepAlive(false))
			_, err := io.WriteString(dialed, request)
			check(t, err)

			// Left alone, TCP would try for minutes.
			check(t, dialed.SetReadDeadline(time.Now().Add(30*time.Second)))
			_, err = dialed.Read(make([]byte, 1))
			if !errors.Is(err, net.ErrClosed) && !errors.Is(err, syscall.ETIMEDOUT) {
				t.Errorf("the read ended with %v, want the connection given up", err)
			}
		})
	}
}

func TestAPeerThatIsSlowToReadKeepsItsConnection(t *testing.T) {
	t.Parallel()
	dialed, accepted := connected(t)
	// The buffers fill at once, and stay full for longer than lost packets are put up with.
	check(t, dialed.SetWriteDeadline(time.Now().Add(4*time.Second)))
	written, err := dialed.Write(make([]byte, 64<<20))
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("the write ended with %v, want it to wait until its deadline", err)
	}
	if _, err := io.CopyN(io.Discard, accepted, int64(written)); err != nil {
		t.Errorf("the peer cannot read what was written: %v", err)
	}
}

func TestConnectingDoesNotWaitForTCPToRepeatItself(t *testing.T) {
	t.Parallel()
	var plain net.ListenConfig
	plain.SetMultipathTCP(false) // such a socket takes no filter
	listener, err := plain.Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	defer func() { _ = listener.Close() }()
	dropPackets(t, listener.(*net.TCPListener))
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	go func() { _, _ = connect(ctx, listener.Addr().String()) }()

	// The kernel lists each attempt as a socket whose peer is the listener, in state 02, SYN_SENT.
	attempt := fmt.Appendf(nil, ":%04X 02 ", listener.Addr().(*net.TCPAddr).Port)
	for attempts := 0; attempts < 2; time.Sleep(50 * time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatalf("%d attempts are under way, want a second beside the first", attempts)
		}
		sockets, err := os.ReadFile("/proc/net/tcp")
		check(t, err)
		attempts = bytes.Count(sockets, attempt)
	}
}
