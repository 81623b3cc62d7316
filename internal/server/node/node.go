// Package node wires a node together, and starts and stops its parts in order.
package node

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"google.golang.org/grpc"

	"github.com/skifflinks/skiff/cluster"
	"github.com/skifflinks/skiff/fsm"
	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/observe/accesslog"
	"github.com/skifflinks/skiff/internal/observe/linelog"
	"github.com/skifflinks/skiff/internal/server/autocert"
	"github.com/skifflinks/skiff/internal/server/backups"
	"github.com/skifflinks/skiff/internal/server/certs"
	"github.com/skifflinks/skiff/internal/server/httpserver"
	"github.com/skifflinks/skiff/internal/storage/datadir"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/internal/version"
	"github.com/skifflinks/skiff/internal/visit/resolve"
	"github.com/skifflinks/skiff/link"
)

// finishTimeout is how long requests have to finish at a stop.
const finishTimeout = link.RequestTimeout + time.Second

// Node is a running node.
type Node struct {
	config   Config
	log      *slog.Logger
	adminKey string
	// lastStop is the identity as the node found it.
	lastStop datadir.Identity

	dir        *datadir.Dir
	ports      *ports
	store      *store.Store
	machine    *fsm.Machine
	cluster    *cluster.Cluster
	budget     budget
	admission  *admission.Controller
	httpServer *httpserver.Server
	grpcServer *grpc.Server
	// certs is nil without TLS, and each log if it is not asked for.
	certs    *certs.Set
	access   *accesslog.Log
	clickLog *linelog.File

	draining atomic.Bool
	failed   chan error
	// lifetime ends when requests have had their time to finish.
	lifetime context.Context
	end      context.CancelFunc
	workers  sync.WaitGroup
	// closers undo the steps of Start, and run in reverse.
	closers   []func() error
	autocerts *autocert.Manager
	tickets   certs.Tickets
	// backups holds nil until the node has started a schedule.
	backups atomic.Pointer[backups.Schedule]
}

// Start returns when the node serves the links that it holds, which needs no
// other node. It joins its cluster in the background.
func Start(config Config) (*Node, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	n := &Node{config: config, log: config.Log.With("node", config.Name), failed: make(chan error, 1)}
	n.lifetime, n.end = context.WithCancel(context.Background())
	if err := n.start(); err != nil {
		if n.ports != nil {
			n.ports.close()
		}
		return nil, errors.Join(err, n.close())
	}
	return n, nil
}

func (n *Node) start() (err error) {
	config := n.config
	if n.budget, err = planBudget(config, n.log); err != nil {
		return err
	}
	n.admission = admission.New(n.budget.requestBytes)
	if err := n.loadCertificates(); err != nil {
		return err
	}
	if n.dir, err = datadir.Open(config.DataDir); err != nil {
		return err
	}
	n.closers = append(n.closers, n.dir.Close)
	if err := n.openAccessLog(); err != nil {
		return err
	}
	if err := n.openClickLog(); err != nil {
		return err
	}
	bound, err := listen(config, n.certs)
	if err != nil {
		return err
	}
	n.ports = bound
	secrets, err := loadSecrets(config, n.dir, n.log)
	if err != nil {
		return err
	}
	n.adminKey = cmp.Or(config.AdminKey, secrets[0].AdminKey)
	seed, err := n.seed()
	if err != nil {
		return err
	}
	identity, err := n.dir.Identity()
	if err != nil {
		return err
	}
	cache, err := n.openState(identity)
	if err != nil {
		return err
	}
	n.lastStop = identity

	n.cluster, err = cluster.Start(cluster.Config{
		Dir: n.dir, Identity: identity, Store: n.store, Machine: n.machine, Secrets: secrets, Name: config.Name,
		Listener: n.ports.cluster, ClusterAddr: n.ports.clusterAddr, GossipSocket: n.ports.gossip, GossipAddr: n.ports.gossipAddr,
		Join: config.Join, BootstrapExpect: config.BootstrapExpect, Replica: config.ReadReplica, Replace: config.Replace, Seed: seed,
		ElectionTimeout: config.ElectionTimeout, LogBytes: config.LogSize, MinFreeDisk: config.MinFreeDisk, Now: config.Now, Log: n.log,
		Admission: n.admission, CheckInterval: config.CheckInterval, MendLimit: config.MendLimit,
		URL: n.ports.publicAPIURL, Backups: n.describeBackups,
	})
	if err != nil {
		return err
	}
	n.onClose(n.cluster.Close)
	n.leaveClientFiles()
	parts, err := n.assemble(cache, secrets)
	if err != nil {
		return err
	}
	if err := n.serve(parts); err != nil {
		return err
	}
	n.log.Info("listening", "url", n.ports.httpURL, "api", n.APIURL(), "grpc", n.GRPCAddr(), "cluster", n.ports.clusterAddr,
		"gossip", n.ports.gossipAddr.String(), "data_dir", config.DataDir, "id", identity.NodeID, "version", version.String(),
		"max_connections", n.budget.httpConns, "memory_limit", humanize.IBytes(n.budget.memory))
	n.workers.Go(func() { n.compareSeed(n.lifetime, seed.Settings) })
	return nil
}

// openState gives half of the cache to ready redirects and half to the store.
func (n *Node) openState(identity datadir.Identity) (*resolve.Cache, error) {
	half, mustExist := n.config.CacheSize/2, identity.HasLog || identity.CaughtUp
	// The cluster makes the state writable, once it is proved and if the disk has room.
	options := store.Options{
		CacheBytes: int64(half), MustExist: mustExist, ReadOnly: mustExist,
		MaxOpenFiles: n.budget.storeFiles, Admission: n.admission, Log: n.log,
	}
	var err error
	if n.store, err = store.Open(n.dir.Path(datadir.StateDir), options); err != nil {
		return nil, err
	}
	n.closers = append(n.closers, n.store.Close)
	cache, err := resolve.NewCache(int(half))
	if err != nil {
		return nil, err
	}
	if n.machine, err = fsm.New(n.store, cache); err != nil {
		return nil, err
	}
	n.onClose(n.machine.Close)
	return cache, nil
}

func (n *Node) onClose(undo func()) {
	n.closers = append(n.closers, func() error {
		undo()
		return nil
	})
}

func (n *Node) fail(err error) {
	select {
	case n.failed <- err:
	default:
	}
}

// Failed delivers an error after which the node should be stopped.
func (n *Node) Failed() <-chan error { return n.failed }

// Ready returns nil if the node should be sent visitors, or else why not.
func (n *Node) Ready() error {
	if n.draining.Load() {
		return errors.New("it is stopping")
	}
	return n.cluster.Ready()
}

// URL is where the node serves links.
func (n *Node) URL() string { return n.ports.httpURL }

// APIURL is where the node serves REST.
func (n *Node) APIURL() string { return n.ports.apiURL }

// GRPCAddr is where the node serves gRPC.
func (n *Node) GRPCAddr() string { return n.ports.grpc.Addr().String() }

// AdminKey is the key with which this node would seed a new cluster.
func (n *Node) AdminKey() string { return n.adminKey }

// Stop turns unready, gives load balancers the drain delay to notice, finishes
// the requests under way, hands over leadership and closes the data directory.
func (n *Node) Stop() error {
	n.draining.Store(true)
	n.log.Info("stopping", "drain_delay", n.config.DrainDelay)
	time.Sleep(n.config.DrainDelay)

	ctx, cancel := context.WithTimeout(context.Background(), finishTimeout)
	defer cancel()
	var finishing sync.WaitGroup
	finishing.Go(func() { n.httpServer.Shutdown(ctx) }) // what is left ends with the lifetime
	defer context.AfterFunc(ctx, n.grpcServer.Stop)()
	n.grpcServer.GracefulStop()
	finishing.Wait()
	err := n.close()
	n.log.Info("stopped")
	return err
}

func (n *Node) close() (err error) {
	n.end()
	n.workers.Wait()
	for _, undo := range slices.Backward(n.closers) {
		err = errors.Join(err, undo())
	}
	return err
}
