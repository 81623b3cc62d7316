package e2e

import (
	"fmt"
	"net"
	"testing"
)

func TestIPv6HostsMayHaveBrackets(t *testing.T) {
	listener, err := (&net.ListenConfig{}).Listen(t.Context(), "tcp", "[::1]:0")
	if err != nil {
		t.Skip("this host has no IPv6 loopback address")
	}
	check(t, listener.Close())
	ports, shells := reservePorts(t), []shell{newShell(t), newShell(t)}
	address := func(i int) string { return fmt.Sprint("[::1]:", ports.Port(i)) }
	for i, flags := range [][]string{
		{"--advertise-host", "[::1]"},
		{"--advertise-host", "::1", "--join", address(2)},
	} {
		command := shells[i].serve(ports, append(flags, "--node-name", fmt.Sprint("n", i), "--min-free-disk", "8MiB",
			"--http-addr", address(4*i), "--cluster-addr", address(4*i+1),
			"--gossip-addr", address(4*i+2), "--grpc-addr", address(4*i+3))...)
		command.Env = append(command.Env, "SKIFF_CLUSTER_SECRET=a-secret-for-two-nodes")
		defer background(t, command, "msg=ready")()
	}
	expect(t, shells[0].command("status"), 0, address(1))
	expect(t, shells[0].command("status"), 0, address(5))
	for _, host := range []string{"[::1]:7700", "[::1", "[]"} {
		expect(t, newShell(t).serve(reservePorts(t), "--advertise-host", host), 1, "without a port")
	}
}
