// Package service holds the use cases: who may do what, and what input is
// valid. REST and gRPC only translate. Errors meant for the caller are *link.Error.
package service

import (
	"context"
	"io"
	"strings"
	"sync/atomic"

	"time"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/secret"
	"github.com/skifflinks/skiff/internal/store"
	"github.com/skifflinks/skiff/link"
	"github.com/skifflinks/skiff/rangealloc"
)

const maxCachedKeys = 10_000

// Cluster carries writes to the leader and manages the nodes.
type Cluster interface {
	// Propose applies commands at most once and returns their results.
	Propose(ctx context.Context, commands ...*pb.Command) (*pb.Outcome, error)
	// Barrier returns when State has every write that was acknowledged before the call.
	Barrier(ctx context.Context) error
	Status(ctx context.Context) link.Cluster
	Verify(ctx context.Context) (link.Verification, error)
	Remove(ctx context.Context, node string) error
	TransferLeader(ctx context.Context, node string) error
	FinalizeUpgrade(ctx context.Context) error
}

// State is this node's copy of the replicated state.
type State interface {
	// Settings is nil only while the state holds no key either.
	Settings() *pb.Settings
	Read(func(*store.View)) error
}

// Config is what a Service needs.
type Config struct {
	Cluster Cluster
	State   State
	// Backup writes a backup file. A non-zero confirmedAt is a time at which State had every write.
	Backup func(w io.Writer, confirmedAt time.Time) error
	Now    func() time.Time
}

// Service is safe for concurrent use.
type Service struct {
	config  Config
	numbers *rangealloc.Allocator
	site    atomic.Pointer[site]
}

// New returns a Service.
func New(config Config) *Service {
	return &Service{config: config, numbers: rangealloc.NewAllocator(leaser{config.Cluster})}
}

// Close may be called once no request is running.
func (s *Service) Close() { s.numbers.Close() }

// Caller is who makes a request. Only Authenticate makes one.
type Caller struct {
	account string
	keyName string
	admin   bool
}

// Authenticate takes the value of an Authorization header. A key that this
// node holds needs no leader.
func (s *Service) Authenticate(ctx context.Context, authorization string) (Caller, error) {
	scheme, key, _ := strings.Cut(strings.TrimSpace(authorization), " ")
	if key = strings.TrimSpace(key); !strings.EqualFold(scheme, "Bearer") || key == "" {
		return Caller{}, link.Errorf(link.Unauthenticated, "send an API key, as Authorization: Bearer KEY")
	}
	hash := secret.HashAPIKey(key)
	caller, err := s.callerWithKey(hash)
	if err != nil || caller.account != "" {
		return caller, err
	}
	if err := s.config.Cluster.Barrier(ctx); err != nil {
		return Caller{}, err
	}
	if s.config.State.Settings() == nil {
		return Caller{}, link.Errorf(link.Unavailable, "the cluster is still starting; nothing was written, try again")
	}
	if caller, err = s.callerWithKey(hash); err == nil && caller.account == "" {
		err = link.Errorf(link.Unauthenticated, "the API key is not known; check it, or ask an admin for a new one")
	}
	return caller, err
}

// callerWithKey returns the zero Caller if this node does not hold the key.
func (s *Service) callerWithKey(hash []byte) (Caller, error) {
	if s.config.State.Settings() == nil {
		return Caller{}, nil
	}
	at, err := s.currentSite()
	if err != nil {
		return Caller{}, err
	}
	at.mu.RLock()
	caller, cached := at.callers[string(hash)]
	at.mu.RUnlock()
	if cached {
		return caller, nil
	}
	err = s.config.State.Read(func(view *store.View) {
		if key := view.Key(hash); key != nil {
			caller = Caller{account: key.Account, keyName: key.Name, admin: view.Account(key.Account).GetAdmin()}
		}
	})
	if err == nil && caller.account != "" {
		at.mu.Lock()
		defer at.mu.Unlock()
		if len(at.callers) < maxCachedKeys {
			at.callers[string(hash)] = caller
		}
	}
	return caller, err
}

// propose applies one command, and returns a refusal as an error.
func propose(ctx context.Context, cluster Cluster, command *pb.Command) (*pb.Result, error) {
	outcome, err := cluster.Propose(ctx, command)
	if err != nil {
		return nil, err
	}
	return outcome.Results[0], outcome.Results[0].Refusal.Err()
}
