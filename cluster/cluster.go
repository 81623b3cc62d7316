// Package cluster keeps the state machines of all nodes in step. It forms the
// cluster, runs Raft, forwards writes and reads to the leader, and manages
// who is a member. Nothing in it is needed to redirect a link that a node holds.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	"github.com/skifflinks/skiff/fsm"
	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/auth/clustersecret"
	"github.com/skifflinks/skiff/internal/observe/logging"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/peer/gossip"
	"github.com/skifflinks/skiff/internal/peer/transport"
	"github.com/skifflinks/skiff/internal/storage/datadir"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/internal/version"
)

// Config is what a node brings to its cluster.
type Config struct {
	Dir      *datadir.Dir
	Identity datadir.Identity
	Store    *store.Store
	Machine  *fsm.Machine
	Secrets  clustersecret.Ring
	Name     string

	// Start takes over Listener and GossipSocket. Peers reach them at ClusterAddr and GossipAddr.
	Listener     net.Listener
	ClusterAddr  string
	GossipSocket *gossip.Socket
	GossipAddr   netip.AddrPort

	Join            []string
	BootstrapExpect int
	Replica         bool
	// Replace names the dead member whose place this node takes when it joins.
	Replace string
	// Seed initialises the cluster if this node is its first leader.
	Seed *pb.Initialize

	ElectionTimeout time.Duration
	// LogBytes is the least amount of log that is kept for nodes that fall behind.
	LogBytes uint64
	// MinFreeDisk is the free space below which the node leaves Raft and only serves.
	MinFreeDisk uint64
	// CheckInterval is the pause between checks of the node's files, and between comparisons of states. Zero is never.
	CheckInterval time.Duration
	// MendLimit is how often in a day the node may replace its own damaged files.
	MendLimit int
	// Admission hears of all that is applied, and shares its pace with the other nodes. Start runs it. It may be nil.
	Admission *admission.Controller
	Now       func() time.Time
	Log       *slog.Logger
	// URL and Backups, which may be nil, are what the node tells of itself in the cluster's status.
	URL     string
	Backups func() *pb.BackupReport
}

// Cluster is one node's part in the cluster.
type Cluster struct {
	config  Config
	started time.Time
	machine *fsm.Machine
	log     *slog.Logger
	spools  atomic.Pointer[func(account string) *pb.SpoolsReport]
	// throttledLog is for conditions that are found again and again.
	throttledLog *slog.Logger

	identityMu sync.Mutex // held while the identity is saved
	identity   atomic.Pointer[datadir.Identity]
	// introduced is how this node describes itself to the others.
	introduced atomic.Pointer[pb.Member]
	watermark  *datadir.Watermark

	gossip *gossip.Gossip
	port   *transport.Port
	calls  *transport.Endpoint
	server *grpc.Server
	peers  peerClients

	// engine is nil while Raft is stopped, and leaderState unless this node leads.
	engine      atomic.Pointer[engine]
	leaderState atomic.Pointer[leaderState]
	// degraded says why Raft is stopped, when that is more than a moment.
	degraded atomic.Pointer[string]
	router   router
	writes   proposer
	reads    readIndexer

	failures   taskFailures
	duplicates duplicateWatch

	// logFlaw is why the Raft file is lost. suspectEntry is a damaged entry that is no loss, having been applied.
	logFlaw      atomic.Pointer[logFlaw]
	suspectEntry uint64
	// borrowed are the leader's settings, while this node's own are in doubt.
	borrowed   atomic.Pointer[pb.Settings]
	mending    mender
	comparison comparison
	scrubbed   atomic.Pointer[time.Time]

	stop    context.CancelFunc
	stopped <-chan struct{}
	workers sync.WaitGroup
}

// Start returns at once. The node founds or joins its cluster in the
// background, and goes on trying for as long as it runs.
func Start(config Config) (*Cluster, error) {
	stored := config.Machine.Settings().GetClusterId()
	if stored != "" && stored != config.Identity.ClusterID && config.Store.Damage() == nil {
		return nil, errors.New("a recovery of this data directory was interrupted; run skiff cluster recover again")
	}
	config.Admission = cmp.Or(config.Admission, admission.New(0))
	c := &Cluster{
		config: config, started: time.Now(), machine: config.Machine, log: config.Log,
		throttledLog: logging.Throttled(config.Log), watermark: config.Dir.Watermark(config.Identity.NodeID),
		writes: newProposer(), reads: newReadIndexer(),
	}
	c.identity.Store(&config.Identity)
	c.introduced.Store(&pb.Member{
		Id: config.Identity.NodeID, Name: config.Name, ClusterAddr: config.ClusterAddr,
		GossipAddr: config.GossipAddr.String(),
		Replica:    config.Replica, Version: version.String(), MaxFormatLevel: version.FormatLevel,
	})
	if err := c.proveState(); err != nil {
		return nil, err
	}
	c.router.set("")
	// Raft has not started, so this is still the record from before this start.
	c.duplicates.former = c.member(c.id())

	var err error
	c.gossip, err = gossip.Start(gossip.Config{
		Socket: config.GossipSocket, Advertise: config.GossipAddr, Secrets: config.Secrets, Seeds: c.seeds, Log: c.log,
		Beacon: &pb.Beacon{
			Member: c.self(), ClusterId: config.Identity.ClusterID,
			BootstrapExpect: uint32(config.BootstrapExpect), StartedAt: config.Now().UnixMilli(),
		},
	})
	if err != nil {
		return nil, err
	}
	c.port, err = transport.Serve(config.Listener, transport.Config{
		NodeID: c.id, Secrets: config.Secrets, ClusterID: c.clusterID, Address: c.addressOf, Log: c.log,
	})
	if err != nil {
		c.gossip.Close()
		return nil, err
	}
	c.calls = c.port.Open(pb.Hello_CHANNEL_CALLS)
	c.server = newPeerServer(c)

	ctx, stop := context.WithCancel(context.Background())
	c.stop, c.stopped = stop, ctx.Done()
	c.workers.Go(func() { _ = c.server.Serve(c.calls) }) // it ends with an error when Close stops it
	loops := []func(context.Context){c.supervise, c.stayJoined, c.catchUp, c.sendReads, c.watchDuplicates, c.pace}
	for _, work := range loops {
		c.workers.Go(func() { work(ctx) })
	}
	for range proposalsInFlight {
		c.workers.Go(func() { c.sendProposals(ctx) })
	}
	return c, nil
}

// Close hands over leadership if this node has it, and leaves. The node stays a member.
func (c *Cluster) Close() {
	c.stepDown()
	c.stop()
	c.server.Stop()
	c.workers.Wait()
	c.peers.close()
	c.port.Close()
	c.gossip.Close()
}

// Ready returns nil if the node is fit to be sent visitors, with or without a
// leader, or else why it is not.
func (c *Cluster) Ready() error {
	switch identity, damage, degraded := c.identity.Load(), c.config.Store.Damage(), c.degraded.Load(); {
	case identity.Removed:
		return errRemoved
	case damage != nil && damage.Extent == store.Untrue:
		return errDamaged
	case identity.CaughtUp:
		return nil
	case degraded != nil:
		return errors.New(*degraded)
	default:
		return errors.New("it has not caught up with its cluster yet")
	}
}

// CaughtUp reports whether the node has ever held all that its cluster did.
func (c *Cluster) CaughtUp() bool { return c.identity.Load().CaughtUp }

func (c *Cluster) self() *pb.Member { return c.introduced.Load() }

func (c *Cluster) id() string { return c.self().Id }

func (c *Cluster) clusterID() string { return c.identity.Load().ClusterID }

func (c *Cluster) changeIdentity(change func(*datadir.Identity)) error {
	c.identityMu.Lock()
	defer c.identityMu.Unlock()
	next := *c.identity.Load()
	change(&next)
	if err := c.config.Dir.SaveIdentity(next); err != nil {
		return err
	}
	c.identity.Store(&next)
	return nil
}

// member returns what the cluster has stored about a node, or nil.
func (c *Cluster) member(node string) *pb.Member {
	for _, member := range c.machine.Members() {
		if member.Id == node {
			return member
		}
	}
	return nil
}

func (c *Cluster) nameOf(node string) string {
	if member := c.member(node); member.GetName() != "" {
		return member.Name
	}
	return node
}

func (c *Cluster) addressOf(node string) string {
	if address := c.gossip.Address(node); address != "" {
		return address
	}
	return c.member(node).GetClusterAddr()
}

func (c *Cluster) seeds() []string {
	seeds := append([]string(nil), c.config.Join...)
	for _, member := range c.machine.Members() {
		if !member.Removed && member.Id != c.id() {
			seeds = append(seeds, member.GossipAddr)
		}
	}
	// A copy of a cluster of one has no other way to make itself known to its original.
	for _, process := range c.duplicates.of(c.id()) {
		if process.GossipAddr != c.self().GossipAddr {
			seeds = append(seeds, process.GossipAddr)
		}
	}
	return seeds
}

// pause waits, and reports false if ctx ended first.
func pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}

// untilTick returns the time to the next multiple of checkInterval. Background work
// that waits for it wakes an idle node once for all of it.
func untilTick() time.Duration {
	return checkInterval - time.Duration(time.Now().UnixNano())%checkInterval
}

// withCancelFrom returns a context that ends when either of two does.
func withCancelFrom(ctx, other context.Context) (context.Context, context.CancelFunc) {
	both, cancel := context.WithCancel(ctx)
	detach := context.AfterFunc(other, cancel)
	return both, func() {
		detach()
		cancel()
	}
}
