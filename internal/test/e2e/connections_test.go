package e2e

import (
	"io"
	"net"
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
