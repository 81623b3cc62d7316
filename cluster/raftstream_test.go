package cluster

import (
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skifflinks/skiff/internal/pb"
)

// The clock is synctest's, so the times are exact.
func TestARaftConnectionTimesOutOnlyWithoutProgress(t *testing.T) {
	const timeout = 2 * time.Second
	read := func(conn net.Conn) error {
		_, err := io.ReadFull(conn, make([]byte, 10))
		return err
	}
	write := func(size int) func(net.Conn) error {
		return func(conn net.Conn) error {
			_, err := conn.Write(make([]byte, size))
			return err
		}
	}
	silent := func(net.Conn) {}
	for _, c := range []struct {
		name     string
		accepted bool
		use      func(net.Conn) error
		peer     func(net.Conn)
		want     error
		after    time.Duration
	}{
		{"no answer comes", false, read, silent, os.ErrDeadlineExceeded, timeout},
		{"no request comes", true, read, silent, io.EOF, timeout},
		{"nothing is taken", false, write(0), silent, os.ErrDeadlineExceeded, timeout},
		{"bytes come slowly", true, read, func(conn net.Conn) {
			for range 10 {
				time.Sleep(timeout / 2)
				_, _ = conn.Write([]byte{0})
			}
		}, nil, 5 * timeout},
		{"a large request takes long to store", false, func(conn net.Conn) error {
			return errors.Join(write(8<<20)(conn), read(conn))
		}, func(conn net.Conn) {
			_, _ = io.CopyN(io.Discard, conn, 8<<20)
			time.Sleep(timeout + time.Second)
			_, _ = conn.Write(make([]byte, 10))
		}, nil, timeout + time.Second},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				near, far := net.Pipe()
				hangUp := time.AfterFunc(time.Hour, func() { _ = far.Close() })
				defer hangUp.Stop()
				go c.peer(far)
				began := time.Now()
				conn := &progressConn{Conn: near, timeout: timeout, accepted: c.accepted}
				if err := c.use(conn); !errors.Is(err, c.want) {
					t.Errorf("got %v, want %v", err, c.want)
				}
				if took := time.Since(began); took != c.after {
					t.Errorf("it ended after %s, want %s", took, c.after)
				}
			})
		})
	}
}

func TestBothEndsOfARaftConnectionWatchItsProgress(t *testing.T) {
	r := &rig{t: t}
	a := raftStream{r.listen("a").Open(pb.Hello_CHANNEL_RAFT), testTimeout}
	defer func() { _ = a.Close() }()
	dialed, err := a.Dial("a", 0)
	succeed(t, err)
	accepted, err := a.Accept()
	succeed(t, err)
	for end, conn := range map[string]net.Conn{"dialed": dialed, "accepted": accepted} {
		if _, watched := conn.(*progressConn); !watched {
			t.Errorf("the %s end is a %T, which never times out", end, conn)
		}
	}
}
