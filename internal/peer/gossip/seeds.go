package gossip

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/skifflinks/skiff/internal/pb"
)

const (
	defaultPort   = "7701"
	firstRetry    = 100 * time.Millisecond
	longestRetry  = 2 * time.Second
	lookupTimeout = 2 * time.Second
)

// SplitSeed checks a seed, which is a host with or without a port.
func SplitSeed(seed string) (host string, port uint16, err error) {
	host, digits, err := net.SplitHostPort(seed)
	if err != nil {
		host, digits = strings.Trim(seed, "[]"), defaultPort
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || number == 0 || host == "" || strings.ContainsAny(host, "/ ") {
		return "", 0, fmt.Errorf("%q is not a gossip address; write it as host or host:port", seed)
	}
	return host, uint16(number), nil
}

// Resolve returns the addresses of a seed.
func Resolve(ctx context.Context, seed string) ([]netip.AddrPort, error) {
	host, port, err := SplitSeed(seed)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	addresses := make([]netip.AddrPort, len(ips))
	for i, ip := range ips {
		addresses[i] = netip.AddrPortFrom(ip.Unmap(), port)
	}
	return addresses, err
}

// CheckReachable refuses to offer a loopback address to a peer on another host.
func CheckReachable(advertise netip.Addr, peer netip.AddrPort) error {
	if advertise.IsLoopback() && !peer.Addr().IsLoopback() {
		return fmt.Errorf("this node advertises the loopback address %s, which its peer %s cannot reach; "+
			"set --cluster-addr and --gossip-addr to an address of this host, or to 0.0.0.0 with --advertise-host", advertise, peer)
	}
	return nil
}

// reachSeeds never stops trying, because the library forgets a node after
// half a minute, and a longer partition would otherwise never heal.
func (g *Gossip) reachSeeds(ctx context.Context) {
	for pause := firstRetry; ; pause = min(pause*5/4, longestRetry) {
		var attempts sync.WaitGroup
		for _, seed := range slices.Compact(slices.Sorted(slices.Values(g.config.Seeds()))) {
			attempts.Go(func() {
				addresses, err := Resolve(ctx, seed)
				if err != nil && ctx.Err() == nil {
					g.config.Log.Warn(fmt.Sprintf("cannot resolve %s; still trying", seed), "error", err)
				}
				for _, address := range addresses {
					attempts.Go(func() { g.reach(address) })
				}
			})
		}
		attempts.Wait()
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

func (g *Gossip) reach(peer netip.AddrPort) {
	address := peer.String()
	if slices.ContainsFunc(g.Alive(), func(b *pb.Beacon) bool { return b.Member.GossipAddr == address }) {
		return
	}
	if err := CheckReachable(g.config.Advertise.Addr(), peer); err != nil {
		g.config.Log.Error(err.Error())
		return
	}
	_, err := g.list.Join([]string{address})
	// The library gives this failure no type. A test with a wrong secret holds its wording.
	if err != nil && strings.Contains(strings.ToLower(err.Error()), "could decrypt") {
		g.config.Log.Error(fmt.Sprintf("the node at %s has another cluster secret; "+
			"give every node the same --cluster-secret-file or SKIFF_CLUSTER_SECRET", address))
	}
}
