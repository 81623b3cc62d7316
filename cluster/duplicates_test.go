package cluster

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/pb"
)

func TestANodeThatHasOnlyMovedIsNoDuplicate(t *testing.T) {
	r := &rig{t: t}
	start := func(id string) *pb.Member {
		calls := r.listen(id).Open(pb.Hello_CHANNEL_CALLS)
		t.Cleanup(func() { _ = calls.Close() })
		address, _ := r.addresses.Load(id)
		return &pb.Member{ClusterAddr: fmt.Sprint(address)}
	}
	c := &Cluster{config: Config{ElectionTimeout: testTimeout}, calls: r.listen("a").Open(pb.Hello_CHANNEL_CALLS)}
	defer func() { _ = c.calls.Close() }()
	current := start("b")
	alias := strings.Replace(current.ClusterAddr, "127.0.0.1", "[::ffff:127.0.0.1]", 1)
	vacated, err := net.Listen("tcp", "127.0.0.1:0")
	succeed(t, err)
	go func() {
		for conn, err := vacated.Accept(); err == nil; conn, err = vacated.Accept() {
			_ = conn.Close()
		}
	}()
	defer func() { _ = vacated.Close() }()

	for _, old := range []struct {
		name      string
		claim     *pb.Member
		processes int
	}{
		{"no node is at the old address", &pb.Member{ClusterAddr: vacated.Addr().String()}, 1},
		{"another node has the old address", start("c"), 1},
		{"both addresses lead to it", &pb.Member{ClusterAddr: alias}, 1},
		{"a copy runs there", start("b"), 2},
	} {
		if got := len(c.runningAs(t.Context(), "b", []*pb.Member{old.claim, current})); got != old.processes {
			t.Errorf("when %s, %d processes were found, want %d", old.name, got, old.processes)
		}
	}
}
