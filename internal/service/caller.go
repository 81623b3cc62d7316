package service

import (
	"context"
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

const maxCachedKeys = 10_000

// Caller is who makes a request. Only Authenticate makes one.
type Caller struct {
	account             string
	keyName, keyHash    string
	admin               bool
	readOnly, suspended bool
	// sessionID is set if a session of the console stands for the key.
	sessionID string
	// hasTicket marks the one caller without a key, who has proved access to the data directory.
	hasTicket bool
}

// Authenticate takes the value of an Authorization header. A key that this
// node holds needs no leader, so it may have been revoked: each use case checks
// the caller again, in one of the ways of authorize.go.
func (s *Service) Authenticate(ctx context.Context, authorization string) (Caller, error) {
	key := bearer(authorization)
	if key == "" {
		return Caller{}, link.Errorf(link.Unauthenticated, "send an API key, as Authorization: Bearer KEY")
	}
	if err := s.awaitSettings(ctx); err != nil {
		return Caller{}, err
	}
	hash, sessionID := s.keyHashOf(key)
	caller, err := s.authenticateKey(ctx, hash)
	if err != nil {
		return Caller{}, err
	}
	caller.sessionID = string(sessionID)
	return caller, nil
}

// awaitSettings is for a node that is still joining. Tokens are signed for one cluster,
// so until it knows which it is in, it would take a live session for a forged one.
func (s *Service) awaitSettings(ctx context.Context) error {
	if s.config.State.Settings() != nil {
		return nil
	}
	if err := s.config.Cluster.Barrier(ctx); err != nil {
		return err
	}
	if s.config.State.Settings() == nil {
		return link.Errorf(link.Unavailable, "the cluster is still starting; nothing was written, try again")
	}
	return nil
}

func (s *Service) authenticateKey(ctx context.Context, hash []byte) (Caller, error) {
	caller, err := s.callerWithKey(hash)
	if err == nil && caller.account == "" {
		// The key may be newer than this node's state.
		err = s.config.Cluster.Barrier(ctx)
		if err == nil {
			caller, err = s.callerWithKey(hash)
		}
	}
	switch {
	case err != nil:
		return Caller{}, err
	case caller.account == "":
		return Caller{}, pb.NoSuchKey()
	case caller.suspended:
		return Caller{}, pb.AccountSuspended()
	default:
		return caller, nil
	}
}

// Recognises reports whether this node holds the key in an Authorization header. It never waits.
func (s *Service) Recognises(authorization string) bool {
	hash, _ := s.keyHashOf(bearer(authorization))
	caller, err := s.callerWithKey(hash)
	return err == nil && caller.account != ""
}

func bearer(authorization string) string {
	scheme, key, _ := strings.Cut(strings.TrimSpace(authorization), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(key)
	}
	return ""
}

// callerWithKey returns the zero Caller if this node does not hold the key.
func (s *Service) callerWithKey(hash []byte) (Caller, error) {
	if s.config.State.Settings() == nil {
		return Caller{}, nil
	}
	cat, err := s.currentCatalog()
	if err != nil {
		return Caller{}, err
	}
	cat.mu.RLock()
	caller, cached := cat.callers[string(hash)]
	cat.mu.RUnlock()
	if cached {
		return caller, nil
	}
	err = s.config.State.Read(func(view *store.View) {
		if key := view.Key(hash); key != nil {
			account := view.Account(key.Account)
			caller = Caller{
				account: key.Account, keyName: key.Name, keyHash: string(hash),
				admin: account.GetAdmin(), readOnly: key.ReadOnly, suspended: account.GetSuspended(),
			}
		}
	})
	if err == nil && caller.account != "" {
		cat.mu.Lock()
		defer cat.mu.Unlock()
		if len(cat.callers) < maxCachedKeys {
			cat.callers[string(hash)] = caller
		}
	}
	return caller, err
}

// Identity says who the caller is.
func (c Caller) Identity() link.Identity {
	return link.Identity{Account: c.account, KeyName: c.keyName, Admin: c.admin, ReadOnly: c.readOnly}
}

func (c Caller) actor() *pb.Actor {
	return &pb.Actor{Account: c.account, Key: c.keyName, Admin: c.admin}
}

func (c Caller) credential() *pb.Credential {
	return &pb.Credential{KeyHash: []byte(c.keyHash), SessionId: []byte(c.sessionID), Admin: c.admin}
}

// withRequester returns a context under which the leader acts for the caller.
func (c Caller) withRequester(ctx context.Context) context.Context {
	return pb.WithRequester(ctx, &pb.Requester{Actor: c.actor(), Credential: c.credential()})
}

func (c Caller) requireAdmin() error {
	if !c.admin {
		return link.Errorf(link.Forbidden, "only a key of an admin account may do this")
	}
	return nil
}

func (c Caller) requireWriter() error {
	if c.readOnly {
		return link.Errorf(link.Forbidden, "this key is read-only; ask an admin for one that can write")
	}
	return nil
}

// scope returns the account that a request is about: the one named, or the caller's.
func (c Caller) scope(account string) (string, error) {
	if account == "" || account == c.account {
		return c.account, nil
	}
	if err := c.requireAdmin(); err != nil {
		return "", err
	}
	return account, checkAccountName(account)
}

func (c Caller) canSee(stored *pb.Link) bool {
	return stored != nil && (c.admin || stored.Account == c.account)
}
