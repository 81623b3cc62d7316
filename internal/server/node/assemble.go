package node

import (
	"io"
	"time"

	"github.com/skifflinks/skiff/internal/analytics/clicks"
	"github.com/skifflinks/skiff/internal/api/console"
	"github.com/skifflinks/skiff/internal/api/rest"
	"github.com/skifflinks/skiff/internal/api/shlink"
	"github.com/skifflinks/skiff/internal/api/yourls"
	"github.com/skifflinks/skiff/internal/auth/clustersecret"
	"github.com/skifflinks/skiff/internal/auth/password"
	"github.com/skifflinks/skiff/internal/events"
	"github.com/skifflinks/skiff/internal/observe/logging"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/search"
	"github.com/skifflinks/skiff/internal/server/jobs"
	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/internal/storage/backup"
	"github.com/skifflinks/skiff/internal/visit/guard"
	"github.com/skifflinks/skiff/internal/visit/limiter"
	"github.com/skifflinks/skiff/internal/visit/resolve"
	"github.com/skifflinks/skiff/internal/visit/visitor"
	"github.com/skifflinks/skiff/redirect"
)

// handlers are what the ports serve.
type handlers struct {
	visitors *redirect.Handler
	api      *rest.API
	console  *console.Console
	shlink   *shlink.API
	yourls   *yourls.API
	// settings returns nil until the node has them.
	settings func() *pb.Settings
	service  *service.Service
	resolver *resolve.Resolver
	clicks   *clicks.Counter
	events   *events.Hub
}

// assemble builds the parts that answer requests, and starts the work behind them.
func (n *Node) assemble(cache *resolve.Cache, secrets clustersecret.Ring) (parts handlers, err error) {
	proxies, _ := parseNetworks("--trusted-proxies", n.config.TrustedProxies) // Check has read them
	visitors, err := visitor.NewReader(visitor.Config{
		TrustedProxies: proxies, ClientIPHeader: n.config.ClientIPHeader, CountryHeader: n.config.CountryHeader, CountryDatabase: n.config.CountryDatabase,
	})
	if err != nil {
		return parts, err
	}
	n.startTLS(secrets)
	parts.events = n.startEvents(secrets)
	passwords := password.NewHasher()
	parts.service = service.New(service.Config{
		Cluster: n.cluster, State: n.machine, Secrets: secrets, Passwords: passwords, Now: n.config.Now, RedeemTicket: n.dir.RedeemTicket,
		Admission: n.admission, Provider: n.connectProvider(), Contact: n.config.SignOn.Contact, Webhooks: parts.events,
		Certificates: n.autocerts.States,
		Backup:       func(w io.Writer, confirmedAt time.Time) error { return backup.Write(w, n.store, confirmedAt) },
	})
	n.onClose(parts.service.Close)
	parts.api = rest.New(n.lifetime, parts.service, n.admission, n.config.CORSOrigins, n.openScratchFile, n.log)
	parts.console = console.New(parts.service, parts.api, logging.Throttled(n.log))
	parts.shlink = &shlink.API{Service: parts.service, REST: parts.api, Ready: n.Ready}
	parts.yourls = &yourls.API{Service: parts.service, REST: parts.api}
	parts.settings = n.machine.Settings

	parts.resolver = &resolve.Resolver{Cache: cache, State: n.machine, Leader: n.cluster, Damage: n.store.Damage}
	parts.clicks = n.startCounting(visitors, secrets[0].Visitors, parts.events)
	visiting := redirect.Config{
		Resolver: parts.resolver, Counter: parts.clicks, Site: n.siteForVisitors(), Ready: n.Ready, Now: n.config.Now,
		Visitor: visitors.Address, Platform: visitors.Platform, Country: visitors.Country, IsBlocked: n.isBlocked, File: n.domainFile,
		EdgeTTL: func() int64 { return n.machine.Settings().GetEdgeTtl() },
		Gate: guard.New(guard.Config{
			Find: parts.resolver.Link, Propose: n.cluster.Propose, Visitors: visitors, Passwords: passwords, Settings: n.machine.Settings,
		}),
	}
	if insister := n.insister(); insister != nil {
		visiting.Insist = insister.redirect
	}
	if n.ports.api == nil {
		visiting.Home = console.Path
	}
	if limit := n.config.UnknownCodeLimit; limit > 0 {
		visiting.Limiter = limiter.New(limiter.Config{PerMinute: limit, Client: visitors.Address})
	}
	parts.visitors = redirect.New(visiting)

	n.workers.Go(func() {
		jobs.Jobs{
			Cluster: n.cluster, Machine: n.machine, Callers: parts.service, Certificates: n.autocerts.Maintain, Now: n.config.Now, Log: n.log,
		}.Run(n.lifetime)
	})
	// It is not waited for, since a full disk could hold it for ever. Closing the store waits while the disk works.
	go search.Indexer{Store: n.store, Applied: n.machine.Applied, Admission: n.admission, Log: logging.Throttled(n.log)}.Run(n.lifetime)
	err = n.startBackups()
	return parts, err
}
