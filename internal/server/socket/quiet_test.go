package socket

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func connect(t *testing.T) (server net.Conn, client net.Conn) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	dialed, dialErr := net.Dial("tcp", listener.Addr().String())
	client = Quiet(dialed)
	accepted, err := listener.Accept()
	server = Quiet(accepted)
	if err := errors.Join(dialErr, err, server.SetDeadline(time.Now().Add(time.Minute)), client.SetDeadline(time.Now().Add(time.Minute))); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = server.Close(), client.Close() })
	return server, client
}

func TestNoWakeUpIsLost(t *testing.T) {
	server, client := connect(t)
	var echoing sync.WaitGroup
	echoing.Go(func() { _, _ = io.Copy(server, server) })
	for i := range 3000 {
		sent := make([]byte, 1+i*i%50_000)
		_, _ = rand.Read(sent)
		got := make([]byte, len(sent))
		_, writeErr := client.Write(sent)
		if _, err := io.ReadFull(client, got); errors.Join(writeErr, err) != nil || !bytes.Equal(got, sent) {
			t.Fatalf("exchange %d came back changed, or not at all: %v", i, errors.Join(writeErr, err))
		}
	}
	_ = client.Close()
	echoing.Wait()
}

func TestARequestWithTheEndOfItsStreamIsReadToThatEnd(t *testing.T) {
	server, client := connect(t)
	_, _ = client.Write([]byte("request"))
	_ = client.(quietConn).Conn.(*net.TCPConn).CloseWrite()
	if got, err := io.ReadAll(server); string(got) != "request" || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestDeadlinesEndAWait(t *testing.T) {
	server, client := connect(t)
	_ = server.SetDeadline(time.Now().Add(20 * time.Millisecond))
	_, readErr := server.Read(make([]byte, 1))
	_, writeErr := server.Write(make([]byte, 64<<20))
	if timeout, isNet := errors.AsType[net.Error](readErr); !isNet || !timeout.Timeout() || !errors.Is(writeErr, os.ErrDeadlineExceeded) {
		t.Errorf("the read gave %v and the write %v", readErr, writeErr)
	}
	_, _ = client.Write([]byte("just nine"))
	_ = client.SetWriteDeadline(time.Now().Add(20 * time.Millisecond))
	if size, err := client.Write(make([]byte, 64<<20)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("the client wrote %d bytes, with %v", size, err)
	}
	_ = server.SetReadDeadline(time.Time{})
	if size, err := server.Read(make([]byte, 9)); size != 9 || err != nil {
		t.Errorf("without a deadline got %d bytes and %v", size, err)
	}
}
