package e2e

import (
	"context"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

func TestTheClientLeavesAStoppedProcess(t *testing.T) {
	cluster := newCluster(t, 3)
	stopped := cluster.Others(must(cluster.Leader()))[0]
	nodes := append([]*testbed.Node{stopped}, cluster.Others(stopped)...)
	creator, admin := testbed.Client(nodes...), testbed.Client(nodes...)
	defer creator.Close()
	defer admin.Close()
	must(creator.Me(t.Context()))
	// Shorter than the client's own timeout, with room for a busy machine.
	deadline := func() context.Context {
		ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
		t.Cleanup(cancel)
		return ctx
	}

	stopped.Signal(syscall.SIGSTOP)
	var status syscall.WaitStatus
	must(syscall.Wait4(stopped.PID(), &status, syscall.WUNTRACED, nil))
	const creates = 6
	for i := range creates {
		must(creator.CreateLink(deadline(), link.Draft{LongURL: fmt.Sprint("https://example.com/", i)}))
		if creator.Server() == stopped.URL() {
			t.Fatal("the client would go back to the stopped node")
		}
	}
	keys := len(must(creator.ListKeys(deadline(), "admin")))
	_, _, err := admin.CreateKey(deadline(), "admin", "once", false)
	check(t, err)

	// The node now reads what it was sent, and a clean stop finishes it.
	stopped.Signal(syscall.SIGCONT)
	check(t, cluster.Settle(), stopped.Stop())
	if got := len(must(creator.ListLinks(t.Context(), link.Query{})).Links); got != creates {
		t.Errorf("%d creates made %d links", creates, got)
	}
	if got := len(must(creator.ListKeys(t.Context(), "admin"))) - keys; got != 1 {
		t.Errorf("one call made %d keys", got)
	}
}
