// Package service holds the use cases: who may do what, and what input is
// valid. REST and gRPC only translate. Errors meant for the caller are *link.Error.
package service

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/auth/clustersecret"
	"github.com/skifflinks/skiff/internal/auth/password"
	"github.com/skifflinks/skiff/internal/auth/provider"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
	"github.com/skifflinks/skiff/rangealloc"
)

// Cluster carries writes to the leader and manages the nodes.
type Cluster interface {
	// Propose applies commands at most once and returns their results.
	Propose(ctx context.Context, commands ...*pb.Command) (*pb.Outcome, error)
	// Barrier returns when State has every write that was acknowledged before the call.
	Barrier(ctx context.Context) error
	// Confirm returns the nodes that have not applied an entry within a second.
	Confirm(ctx context.Context, index uint64) []string
	// Authorize has the leader check the pb.Requester in ctx, and audit an operation that has an action.
	Authorize(ctx context.Context, operation *pb.Audit) error
	// Damage says what is known to be wrong with this node's data, or returns nil.
	Damage() error
	Status(ctx context.Context) link.Cluster
	Verify(ctx context.Context) (link.Verification, error)
	Remove(ctx context.Context, node string) error
	TransferLeader(ctx context.Context, node string) error
	FinalizeUpgrade(ctx context.Context) error
	// Spools says how each node's deliveries to an account's webhooks go, and names the nodes that did not answer.
	Spools(ctx context.Context, account string) (spools []*pb.SpoolReport, silent []string)
}

// State is this node's copy of the replicated state.
type State interface {
	// Settings is nil only while the state holds no key either.
	Settings() *pb.Settings
	Progress() *pb.Progress
	Read(func(*store.View)) error
	// Identify returns who a credential stands for, or a refusal if it does not hold in this state.
	Identify(*pb.Credential) (pb.Principal, error)
	Marks(*store.View, *pb.Link) link.Marks
	// CanReuse reports whether a stored link is what a create asks for, and works.
	CanReuse(view *store.View, stored *pb.Link, create *pb.CreateLink, now int64) bool
	// Route returns the link that a visitor's path leads to, and if that forwards it, how many segments are the code.
	Route(view *store.View, domain uint32, path *link.Path) (stored *pb.Link, segments int)
	// Rehearse says what creates would do, and changes nothing.
	Rehearse(creates []*pb.CreateLink, now int64) ([]*pb.Result, error)
}

// Config is what a Service needs.
type Config struct {
	Cluster Cluster
	State   State
	// Secrets sign sessions and sign-in links, and seal refresh tokens and webhooks.
	Secrets clustersecret.Ring
	// Provider is nil without single sign-on. Contact is whom to ask for someone who is in no account, or "".
	Provider  *provider.Provider
	Contact   string
	Passwords *password.Hasher
	Webhooks  Webhooks
	// Backup writes a backup file. A non-zero confirmedAt is a time at which State had every write.
	Backup func(w io.Writer, confirmedAt time.Time) error
	// RedeemTicket reports, once, that someone with access to the data directory has issued a ticket.
	RedeemTicket func(ticket string) bool
	// Admission lets visitors go ahead of bulk work, and hears what that costs where a request does not show it.
	Admission *admission.Controller
	Now       func() time.Time
	// Certificates describes the automatic ones.
	Certificates func() []link.Certificate
}

// Service is safe for concurrent use.
type Service struct {
	config    Config
	allocator *rangealloc.Allocator
	catalog   atomic.Pointer[catalog]
	// pendingBatches counts those that have a slot or wait for one.
	pendingBatches atomic.Int64
	batchSlots     chan struct{}
	usedKeys       usedKeys
	// nextPeopleCheck belongs to CheckPeople.
	nextPeopleCheck time.Time
	// sealsCheckedAt belongs to ResealWebhooks.
	sealsCheckedAt *pb.Settings
}

// New returns a Service.
func New(config Config) *Service {
	config.State = fallibleState{config.State}
	return &Service{
		config:     config,
		allocator:  rangealloc.NewAllocator(leaser{config.Cluster}),
		batchSlots: make(chan struct{}, maxRunningBatches),
	}
}

// Close may be called once no request is running.
func (s *Service) Close() { s.allocator.Close() }

// propose applies one command, and returns a refusal as an error.
func propose(ctx context.Context, cluster Cluster, command *pb.Command) (*pb.Result, error) {
	outcome, err := cluster.Propose(ctx, command)
	if err != nil {
		return nil, err
	}
	return outcome.Results[0], outcome.Results[0].Refusal.Err()
}

// change applies one command that the caller may ask for, and waits until it holds on every node.
func (s *Service) change(
	ctx context.Context, caller Caller, command *pb.Command,
) (*pb.Result, link.Unconfirmed, error) {
	var result *pb.Result
	unconfirmed, err := s.changeInSteps(ctx, caller, func(last *pb.Result) *pb.Command {
		result = last
		if last != nil {
			return nil
		}
		return command
	})
	return result, unconfirmed, err
}

// changeInSteps is change for work that takes several commands. Next gets the
// result of each, at first nil, and returns the next command or nil. A step
// after the first has a timeout of its own, and all must be safe to repeat.
func (s *Service) changeInSteps(
	ctx context.Context, caller Caller, next func(last *pb.Result) *pb.Command,
) (link.Unconfirmed, error) {
	var index uint64
	for command := next(nil); command != nil; {
		command.Actor = caller.actor()
		stepCtx, cancel := ctx, func() {}
		if index != 0 {
			stepCtx, cancel = context.WithTimeout(context.WithoutCancel(ctx), link.RequestTimeout)
		}
		outcome, err := s.proposeAs(stepCtx, caller, command)
		cancel()
		if link.ReasonOf(err) == link.Unavailable && index != 0 {
			return nil, link.Errorf(link.Unavailable,
				"the cluster became unavailable when part of the change was made; repeat the request to finish it")
		}
		if err != nil {
			return nil, err
		}
		if refusal := outcome.Results[0].Refusal; refusal != nil {
			return nil, refusal.Err()
		}
		index = outcome.Index
		command = next(outcome.Results[0])
	}
	return s.config.Cluster.Confirm(ctx, index), nil
}

// read runs read on a state that has every write acknowledged so far, if the caller's credential holds in it.
func (s *Service) read(ctx context.Context, caller Caller, read func(*catalog, *store.View) error) error {
	if err := s.barrier(ctx, caller); err != nil {
		return err
	}
	return s.readLocal(read)
}

func (s *Service) readLocal(read func(*catalog, *store.View) error) error {
	cat, err := s.currentCatalog()
	if err != nil {
		return err
	}
	var refusal error
	if err := s.config.State.Read(func(view *store.View) { refusal = read(cat, view) }); err != nil {
		return err
	}
	return refusal
}
