package node

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/valyala/fasthttp/fasthttpadaptor"
	"golang.org/x/net/netutil"

	"github.com/skifflinks/skiff/internal/api/grpcapi"
	"github.com/skifflinks/skiff/internal/observe/accesslog"
	"github.com/skifflinks/skiff/internal/observe/logging"
	"github.com/skifflinks/skiff/internal/observe/metrics"
	"github.com/skifflinks/skiff/internal/server/httpserver"
	"github.com/skifflinks/skiff/link"
)

// serve starts to answer on the HTTP and gRPC ports.
func (n *Node) serve(parts handlers) error {
	requests := metrics.NewRequests()
	if err := n.serveHTTP(parts, requests); err != nil {
		return err
	}
	n.grpcServer = grpcapi.NewServer(parts.service, n.admission, n.Ready, n.log, requests.GRPC()...)
	n.warnIfExposed("gRPC", n.ports.grpc)
	listener := netutil.LimitListener(retryingListener{n.ports.grpc, logging.Throttled(n.log)}, n.budget.grpcConns)
	if secure := n.tlsConfig(n.ports.grpc, "h2"); secure != nil {
		listener = tls.NewListener(listener, secure)
	}
	n.workers.Go(func() {
		if err := n.grpcServer.Serve(listener); err != nil && !n.draining.Load() {
			n.fail(fmt.Errorf("serve gRPC: %w", err))
		}
	})
	return nil
}

func (n *Node) serveHTTP(parts handlers, requests *metrics.Requests) error {
	public := router{
		handlers: parts, role: portRole{links: true, api: n.ports.api == nil}, caughtUp: n.cluster.CaughtUp, admission: n.admission,
		requests: requests, access: n.access, lifetime: n.lifetime, log: logging.Throttled(n.log),
		metrics: fasthttpadaptor.NewFastHTTPHandler(metrics.NewPage(requests, func(r metrics.Report) { n.report(r, parts) })),
		damageMetrics: fasthttpadaptor.NewFastHTTPHandler(metrics.NewBarePage(func(r metrics.Report) {
			n.reportMending(r, n.cluster.Vitals(n.lifetime))
		})),
		isDamaged: func() bool { return n.cluster.Damage() != nil },
	}
	if n.config.ACMEEmail != "" {
		public.challenges = n.autocerts
	}
	var ports []httpserver.Port
	open := func(listener net.Listener, handler router) {
		if listener != nil {
			ports = append(ports, httpserver.Port{Listener: listener, Handler: &handler, TLS: n.tlsConfig(listener, "http/1.1", "http/1.0")})
		}
	}
	plain, private := public, public
	plain.insister = n.insister()
	private.role = portRole{api: true}
	open(n.ports.http, plain)
	open(n.ports.https, public)
	open(n.ports.api, private)
	n.warnIfExposed("REST", ports[len(ports)-1].Listener)
	server, err := httpserver.New(httpserver.Config{
		Ports:    ports,
		MaxConns: n.budget.httpConns, MaxActive: n.budget.activeConns, MaxStalled: n.budget.stalledConns, MaxHeaderBytes: link.MaxHeaderBytes,
		ReadTimeout: link.ReadTimeout, WriteTimeout: link.WriteTimeout, IdleTimeout: n.config.IdleTimeout,
		Meter: n.admission, Log: logging.Throttled(n.log),
	})
	if err != nil {
		return fmt.Errorf("serve HTTP: %w", err)
	}
	n.httpServer = server
	server.Start()
	return nil
}

// retryingListener outlasts any error but its own closing. gRPC would stop serving at most of them.
type retryingListener struct {
	net.Listener
	log *slog.Logger
}

func (l retryingListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err == nil || errors.Is(err, net.ErrClosed) {
			return conn, err
		}
		l.log.Warn("cannot accept on the gRPC port just now", "error", err)
		time.Sleep(50 * time.Millisecond)
	}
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
