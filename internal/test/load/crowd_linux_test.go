package load

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const notFound = "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"

// serveRaw reads one request from each connection, and closes it when respond returns.
func serveRaw(t *testing.T, respond func(conn *net.TCPConn)) (url string) {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	var serving sync.WaitGroup
	serving.Go(func() {
		for {
			conn, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			serving.Go(func() {
				defer func() { _ = conn.Close() }()
				if _, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
					respond(conn)
				}
			})
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		serving.Wait()
	})
	return "http://" + listener.Addr().String()
}

func say(conn net.Conn, text string) { _, _ = io.WriteString(conn, text) }

func awaitClose(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }

func TestACrowdNeverHangsUpFirst(t *testing.T) {
	var addresses sync.Map
	url := serveRaw(t, func(conn *net.TCPConn) {
		if _, seen := addresses.LoadOrStore(conn.RemoteAddr().(*net.TCPAddr).IP.String(), true); seen {
			t.Errorf("a second visitor came from %s", conn.RemoteAddr())
		}
		say(conn, notFound[:20])
		time.Sleep(time.Millisecond)
		say(conn, notFound[20:])
		awaitClose(conn)
	})
	got, err := Crowd(t.Context(), url, Guesses(), CrowdPlan{Visitors: 100, Rate: 1000, Patience: time.Minute})
	if err != nil || got.Requests != 100 || got.Refused() != 0 {
		t.Fatalf("got %+v, %v", got, err)
	}
	if got.MostOpen != 100 {
		t.Errorf("%d connections were open at once, want all 100", got.MostOpen)
	}
	if got.Elapsed < 99*time.Millisecond {
		t.Errorf("the visitors came within %s, before they were due", got.Elapsed)
	}
}

func TestACrowdHangsUpAfterTheServer(t *testing.T) {
	url := serveRaw(t, func(conn *net.TCPConn) { say(conn, notFound) })
	got, err := Crowd(t.Context(), url, Guesses(), CrowdPlan{Visitors: 50, Rate: 100, Patience: time.Minute})
	if err != nil || got.Requests != 50 || got.Refused() != 0 {
		t.Fatalf("got %+v, %v", got, err)
	}
	if got.MostOpen == 50 {
		t.Error("no visitor closed its connection")
	}
}

func TestACrowdCountsEveryRefusal(t *testing.T) {
	closed, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	cases := map[string]struct {
		url  string
		want Refusal
	}{
		"no listener": {"http://" + closed.Addr().String(), NotConnected},
		"closed":      {serveRaw(t, func(*net.TCPConn) {}), Dropped},
		"cut short":   {serveRaw(t, func(conn *net.TCPConn) { say(conn, notFound[:30]) }), Dropped},
		"reset":       {serveRaw(t, func(conn *net.TCPConn) { _ = conn.SetLinger(0) }), Dropped},
		"503":         {serveRaw(t, func(conn *net.TCPConn) { say(conn, "HTTP/1.1 503 Busy\r\n\r\n") }), WrongAnswer},
		"silent":      {serveRaw(t, func(conn *net.TCPConn) { awaitClose(conn) }), TimedOut},
	}
	_ = closed.Close()
	for name, c := range cases {
		plan := CrowdPlan{Visitors: 5, Rate: 1000, Patience: time.Minute}
		if c.want == TimedOut {
			plan.Patience = 50 * time.Millisecond
		}
		got, err := Crowd(t.Context(), c.url, Guesses(), plan)
		if err != nil || got.Requests != 0 || got.Refusals[c.want] != 5 {
			t.Errorf("%s: got %+v, %v; want five who %s", name, got, err, c.want)
		}
		if got.P50 < plan.Patience {
			t.Errorf("%s: the refused waited %s, want the whole patience", name, got.P50)
		}
	}
}

func TestAResetAfterTheAnswerIsARefusal(t *testing.T) {
	var arrivals atomic.Int32
	reset := make(chan struct{})
	url := serveRaw(t, func(conn *net.TCPConn) {
		if arrivals.Add(1) == 1 {
			say(conn, notFound)
			_ = conn.SetLinger(0)
			_ = conn.Close()
			close(reset)
			return
		}
		<-reset
		say(conn, notFound)
	})
	got, err := Crowd(t.Context(), url, Guesses(), CrowdPlan{Visitors: 2, Rate: 10, Patience: time.Minute})
	if err != nil || got.Refusals[Disturbed] != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

// slowStart holds up the generator before its first request.
type slowStart struct {
	Work
	once sync.Once
}

func (s *slowStart) request(buffer []byte, to *server, client int) []byte {
	s.once.Do(func() { time.Sleep(300 * time.Millisecond) })
	return s.Work.request(buffer, to, client)
}

func TestACrowdIsTimedFromWhenEachWasDue(t *testing.T) {
	url := serveRaw(t, func(conn *net.TCPConn) { say(conn, notFound) })
	plan := CrowdPlan{Visitors: 100, Rate: 1000, Patience: time.Minute}
	got, err := Crowd(t.Context(), url, &slowStart{Work: Guesses()}, plan)
	if err != nil || got.P50 < 200*time.Millisecond {
		t.Errorf("got %+v, %v; all were at least 200 ms late", got, err)
	}
}

func TestACrowdDoesNotBlameTheServerForItsOwnLimit(t *testing.T) {
	// It never accepts, so only the crowd uses descriptors.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	open, err := os.ReadDir("/proc/self/fd")
	var limit unix.Rlimit
	if err := errors.Join(err, unix.Getrlimit(unix.RLIMIT_NOFILE, &limit)); err != nil {
		t.Fatal(err)
	}
	if err := unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: uint64(len(open) + 20), Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Setrlimit(unix.RLIMIT_NOFILE, &limit) }()
	plan := CrowdPlan{Visitors: 100, Rate: 10_000, Patience: time.Minute}
	if got, err := Crowd(t.Context(), "http://"+listener.Addr().String(), Guesses(), plan); !errors.Is(err, ErrGeneratorShort) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEachFirstVisitHasItsOwnConnectionAndClosesIt(t *testing.T) {
	var connections atomic.Int64
	url := serveRaw(t, func(conn *net.TCPConn) {
		connections.Add(1)
		say(conn, notFound)
		if more, _ := io.Copy(io.Discard, conn); more > 0 {
			t.Error("a connection was used again")
		}
	})
	got, err := FirstVisits(t.Context(), url, Guesses(), Plan{Clients: 4, Duration: 200 * time.Millisecond})
	if err != nil || got.Requests == 0 || int64(got.Requests) != connections.Load() {
		t.Errorf("got %+v and %v, on %d connections", got, err, connections.Load())
	}
}

func TestAWrongFirstVisitFails(t *testing.T) {
	url := serveRaw(t, func(conn *net.TCPConn) { say(conn, "HTTP/1.1 200 OK\r\n\r\n") })
	if _, err := FirstVisits(t.Context(), url, Guesses(), Plan{Clients: 2}); err == nil || !strings.Contains(err.Error(), "gave 200") {
		t.Errorf("got %v", err)
	}
}
