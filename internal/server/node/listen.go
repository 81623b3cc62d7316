package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"syscall"

	"github.com/skifflinks/skiff/internal/peer/gossip"
	"github.com/skifflinks/skiff/internal/server/certs"
)

// ports are a node's bound sockets, and the addresses by which others reach them.
type ports struct {
	http, https, api, grpc, cluster net.Listener // https and api may be nil
	gossip                          *gossip.Socket

	clusterAddr string
	gossipAddr  netip.AddrPort
	// httpURL and apiURL work from this host, and the public ones are the best guesses for others.
	httpURL, apiURL, publicURL, publicAPIURL string
}

// listen binds every port, before anything is written, so that a clash leaves no trace.
func listen(config Config, secured *certs.Set) (p *ports, err error) {
	p = &ports{}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	var seeds []netip.AddrPort
	for _, seed := range config.Join {
		resolved, _ := gossip.Resolve(context.Background(), seed) // gossip keeps trying a name that does not resolve yet
		seeds = append(seeds, resolved...)
	}
	for _, port := range []struct {
		flag, address string
		listener      *net.Listener
	}{
		{"--http-addr", config.HTTPAddr, &p.http}, {"--https-addr", config.HTTPSAddr, &p.https}, {"--api-addr", config.APIAddr, &p.api},
		{"--grpc-addr", config.GRPCAddr, &p.grpc}, {"--cluster-addr", config.ClusterAddr, &p.cluster},
	} {
		if port.address == "" && (port.listener == &p.api || port.listener == &p.https) {
			continue
		}
		address, err := bindAddress(port.flag, port.address)
		if err != nil {
			return p, err
		}
		// TCP keep-alive would cost each visitor four system calls; every port has its own timeouts.
		if *port.listener, err = (&net.ListenConfig{KeepAlive: -1}).Listen(context.Background(), "tcp", address.String()); err != nil {
			return p, explainBind(port.flag, port.address, err)
		}
	}
	gossipBind, err := bindAddress("--gossip-addr", config.GossipAddr)
	if err != nil {
		return p, err
	}
	if p.gossip, err = gossip.Listen(gossipBind, config.Log); err != nil {
		return p, explainBind("--gossip-addr", config.GossipAddr, err)
	}

	config.AdvertiseHost = withoutBrackets(config.AdvertiseHost)
	clusterBind := boundAddress(p.cluster)
	clusterIP, err := advertised(config.AdvertiseHost, clusterBind.Addr(), seeds)
	if err != nil {
		return p, err
	}
	gossipIP, err := advertised(config.AdvertiseHost, gossipBind.Addr(), seeds)
	if err != nil {
		return p, err
	}
	p.clusterAddr = netip.AddrPortFrom(clusterIP, clusterBind.Port()).String()
	p.gossipAddr = netip.AddrPortFrom(gossipIP, p.gossip.Port())

	local := func(listener net.Listener) string {
		return p.urlOf(listener, secured, "127.0.0.1", config.AdvertiseHost)
	}
	public := func(listener net.Listener) string {
		return p.urlOf(listener, secured, cmp.Or(config.AdvertiseHost, clusterIP.String()), config.AdvertiseHost)
	}
	p.httpURL = local(p.http)
	p.apiURL = local(cmp.Or(p.api, p.http))
	p.publicURL = public(p.http)
	p.publicAPIURL = public(cmp.Or(p.api, p.https, p.http))
	return p, nil
}

func (p *ports) close() {
	for _, listener := range []net.Listener{p.http, p.https, p.api, p.grpc, p.cluster} {
		if listener != nil {
			_ = listener.Close()
		}
	}
	if p.gossip != nil {
		_ = p.gossip.Shutdown()
	}
}

func bindAddress(flag, text string) (netip.AddrPort, error) {
	resolved, err := net.ResolveTCPAddr("tcp", text)
	if err != nil || text == "" {
		return netip.AddrPort{}, fmt.Errorf("%s %q is not an address of this host; write it as host:port, such as 0.0.0.0:8080", flag, text)
	}
	if resolved.IP == nil {
		resolved.IP = net.IPv4zero
	}
	return netip.AddrPortFrom(resolved.AddrPort().Addr().Unmap(), resolved.AddrPort().Port()), nil
}

func boundAddress(listener net.Listener) netip.AddrPort {
	return netip.MustParseAddrPort(listener.Addr().String())
}

// PortTakenError says that something else listens where the node should.
type PortTakenError struct{ Flag, Address string }

func (e PortTakenError) Error() string {
	return fmt.Sprintf("the port at %s is taken; stop what is using it, or choose another with %s", e.Address, e.Flag)
}

func explainBind(flag, address string, err error) error {
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return PortTakenError{Flag: flag, Address: address}
	case errors.Is(err, syscall.EADDRNOTAVAIL):
		return fmt.Errorf("%s %s is not an address of this host; use one that is, or 0.0.0.0 with --advertise-host", flag, address)
	case errors.Is(err, syscall.EACCES):
		return fmt.Errorf("this user may not listen on %s; choose a port above 1023 with %s", address, flag)
	default:
		return fmt.Errorf("cannot listen on %s %s: %w", flag, address, err)
	}
}

// urlOf gives a port's URL. With certificate files its host is one that they have, or no client would accept it.
func (p *ports) urlOf(listener net.Listener, secured *certs.Set, hostIfAny, ownName string) string {
	bound := boundAddress(listener)
	scheme, host := "http://", bound.Addr().String()
	if bound.Addr().IsUnspecified() {
		host = hostIfAny
	}
	if p.isSecure(listener, secured) {
		scheme = "https://"
	}
	if secured != nil && scheme == "https://" {
		hosts := []string{host, ownName}
		if net.ParseIP(host).IsLoopback() {
			hosts = []string{host, "localhost", ownName}
		}
		host = secured.Host(hosts...)
	}
	return scheme + net.JoinHostPort(host, strconv.Itoa(int(bound.Port())))
}

// withoutBrackets takes an IPv6 address as it is written before a port, such as [::1]. Any other host stays as it is.
func withoutBrackets(host string) string {
	if address, err := netip.ParseAddrPort(host + ":0"); err == nil {
		return address.Addr().String()
	}
	return host
}

// advertised returns the address at which peers can reach a port that is bound to bound.
func advertised(host string, bound netip.Addr, seeds []netip.AddrPort) (netip.Addr, error) {
	ip := bound
	if host != "" {
		resolved, err := net.ResolveIPAddr("ip", host)
		if err != nil {
			return ip, fmt.Errorf("--advertise-host %q does not resolve; give a name or an address, without a port", host)
		}
		ip, _ = netip.AddrFromSlice(resolved.IP)
		if ip = ip.Unmap(); bound.IsLoopback() && !ip.IsLoopback() {
			return ip, fmt.Errorf("this node advertises %s but listens only on %s; set --cluster-addr and --gossip-addr to 0.0.0.0 with their ports", host, bound)
		}
	}
	if ip.IsUnspecified() {
		if ip = ownAddress(seeds); !ip.IsValid() {
			return ip, errors.New("cannot tell at which address peers reach this node; set --advertise-host")
		}
	}
	for _, seed := range seeds {
		if err := gossip.CheckReachable(ip, seed); err != nil {
			return ip, err
		}
	}
	return ip, nil
}

// ownAddress returns the address that this host would use to reach its peers,
// or with none the first one that it has.
func ownAddress(seeds []netip.AddrPort) (own netip.Addr) {
	for _, seed := range seeds {
		// Connecting a UDP socket chooses a route, and sends nothing.
		if conn, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(seed)); err == nil {
			own = netip.MustParseAddrPort(conn.LocalAddr().String()).Addr()
			if _ = conn.Close(); !own.IsLoopback() {
				break
			}
		}
	}
	if own.IsValid() {
		return own
	}
	addresses, _ := net.InterfaceAddrs() // without them the caller asks for the flag
	for _, address := range addresses {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil && prefix.Addr().IsGlobalUnicast() {
			return prefix.Addr()
		}
	}
	return own
}
