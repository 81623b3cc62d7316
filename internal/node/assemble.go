package node

import (
	"io"
	"time"

	"github.com/skifflinks/skiff/internal/backup"
	"github.com/skifflinks/skiff/internal/jobs"
	"github.com/skifflinks/skiff/internal/limiter"
	"github.com/skifflinks/skiff/internal/resolve"
	"github.com/skifflinks/skiff/internal/rest"
	"github.com/skifflinks/skiff/internal/secret"
	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/redirect"
)

// handlers are what the ports serve.
type handlers struct {
	visitors *redirect.Handler
	api      *rest.API
	service  *service.Service
	resolver *resolve.Resolver
}

// assemble builds the parts that answer requests, and starts the work behind them.
func (n *Node) assemble(cache *resolve.Cache, _ secret.Ring) (handlers, error) {
	uses := service.New(service.Config{
		Cluster: n.cluster, State: n.machine, Now: n.config.Now, RedeemTicket: n.dir.RedeemTicket,
		Backup: func(w io.Writer, confirmedAt time.Time) error { return backup.Write(w, n.store, confirmedAt) },
	})
	n.onClose(uses.Close)
	resolver := &resolve.Resolver{Cache: cache, State: n.machine, Leader: n.cluster}
	visiting := redirect.Config{
		Resolver: resolver, Ready: n.Ready, Now: n.config.Now,
		EdgeTTL: func() int64 { return n.machine.Settings().GetEdgeTtl() },
	}
	proxies, err := n.config.trustedProxies()
	if limit := n.config.UnknownCodeLimit; limit > 0 {
		visiting.Limiter = limiter.New(limiter.Config{PerMinute: limit, Header: n.config.ClientIPHeader, TrustedProxies: proxies})
	}
	n.workers.Go(func() {
		jobs.Jobs{Cluster: n.cluster, Machine: n.machine, Now: n.config.Now, Log: n.log}.Run(n.lifetime)
	})
	return handlers{visitors: redirect.New(visiting), api: rest.New(n.lifetime, uses, n.config.CORSOrigins, n.log), service: uses, resolver: resolver}, err
}
