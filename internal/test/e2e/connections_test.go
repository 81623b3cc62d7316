package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

func TestConnectionsAreClosedAtTheirLimitAndNotBefore(t *testing.T) {
	n := newCluster(t, 1).Nodes()[0]
	const request = "GET /-/healthy HTTP/1.1\r\nHost: x\r\n\r\n"
	var waits []func()
	for sent, limit := range map[string]time.Duration{"": link.ReadTimeout, request[:20]: link.ReadTimeout, request: link.IdleTimeout} {
		began := time.Now()
		conn, closed := must(net.Dial("tcp", n.HTTPAddr())), make(chan time.Duration, 1)
		must(io.WriteString(conn, sent))
		check(t, conn.SetDeadline(began.Add(limit+testbed.Patience)))
		go func() {
			_, _ = io.Copy(io.Discard, conn)
			closed <- time.Since(began)
		}()
		waits = append(waits, func() {
			if lasted := <-closed; conn.Close() != nil || lasted < limit || lasted >= limit+testbed.Patience {
				t.Errorf("after %q the connection lasted %s, and the limit is %s", sent, lasted, limit)
			}
		})
	}
	// The other tests run while these connections wait.
	t.Parallel()
	for _, wait := range waits {
		wait()
	}
}

func TestVisitorsOutnumberTheDescriptors(t *testing.T) {
	if _, err := exec.LookPath("prlimit"); err != nil {
		t.Skip("prlimit is not installed")
	}
	const descriptors = 512
	cluster := newCluster(t, 1)
	n := cluster.Nodes()[0]
	made := must(shorten(n, link.Draft{LongURL: "https://a.test/"}))
	n.Wrapper = []string{"prlimit", fmt.Sprint("--nofile=", descriptors)}
	check(t, n.Stop(), n.Start(), cluster.Settle())

	// visit keeps each connection open, as a browser does.
	visit := func(visitors int) {
		t.Helper()
		for i := range visitors {
			conn := must(net.Dial("tcp", n.HTTPAddr()))
			t.Cleanup(func() { _ = conn.Close() })
			check(t, conn.SetDeadline(time.Now().Add(testbed.Patience)))
			must(io.WriteString(conn, "GET /"+made.Code+" HTTP/1.1\r\nHost: x\r\n\r\n"))
			if status, err := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(status, "302") {
				t.Fatalf("visitor %d got %q and %v", i, status, err)
			}
		}
	}
	visit(descriptors + 50)
	if strings.Contains(n.Log(), "too many open files") {
		t.Error("visitors took the reserve of descriptors")
	}

	// With fewer than it planned for, the node meets the system's refusal.
	expect(t, exec.Command("prlimit", fmt.Sprint("--pid=", n.PID()), fmt.Sprint("--nofile=", descriptors/4)), 0, "")
	visit(descriptors / 2)
	check(t, n.AwaitLog("too many open files"))
}
