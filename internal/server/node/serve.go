package node

import (
	"fmt"
	"net"

	"github.com/valyala/fasthttp/fasthttpadaptor"
	"golang.org/x/net/netutil"

	"github.com/skifflinks/skiff/internal/api/grpcapi"
	"github.com/skifflinks/skiff/internal/observe/accesslog"
	"github.com/skifflinks/skiff/internal/observe/logging"
	"github.com/skifflinks/skiff/internal/observe/metrics"
	"github.com/skifflinks/skiff/internal/server/socket"
	"github.com/skifflinks/skiff/link"
)

// serve starts to answer on the HTTP and gRPC ports.
func (n *Node) serve(site handlers) {
	requests := metrics.NewRequests()
	public := router{
		handlers: site, role: portRole{links: true, api: n.ports.api == nil},
		requests: requests, access: n.access, lifetime: n.lifetime, log: logging.Throttled(n.log),
		metrics: fasthttpadaptor.NewFastHTTPHandler(metrics.NewPage(requests, func(r metrics.Report) { n.report(r, site) })),
	}
	n.httpServers = append(n.httpServers, newHTTPServer(&public))
	listeners := []net.Listener{n.ports.http}
	if n.ports.api != nil {
		private := public
		private.role = portRole{api: true}
		n.httpServers, listeners = append(n.httpServers, newHTTPServer(&private)), append(listeners, n.ports.api)
	}
	n.warnIfExposed("REST", listeners[len(listeners)-1])
	for i, listener := range listeners {
		n.workers.Go(func() {
			if err := n.httpServers[i].Serve(n.secure(socket.Lean(listener), "http/1.1")); err != nil && n.lifetime.Err() == nil {
				n.fail(fmt.Errorf("serve HTTP on %s: %w", listener.Addr(), err))
			}
		})
	}

	n.grpcServer = grpcapi.NewServer(site.service, n.Ready, n.log, requests.GRPC()...)
	n.warnIfExposed("gRPC", n.ports.grpc)
	n.workers.Go(func() {
		if err := n.grpcServer.Serve(n.secure(netutil.LimitListener(n.ports.grpc, link.MaxConnections), "h2")); err != nil && !n.draining.Load() {
			n.fail(fmt.Errorf("serve gRPC: %w", err))
		}
	})
}

func (n *Node) openAccessLog() (err error) {
	if n.config.AccessLog == "" {
		return nil
	}
	if n.access, err = accesslog.Open(n.config.AccessLog); err != nil {
		return fmt.Errorf("--access-log: %w", err)
	}
	n.workers.Go(func() { n.access.Run(n.lifetime, n.log) })
	return nil
}
