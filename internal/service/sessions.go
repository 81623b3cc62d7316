package service

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/skifflinks/skiff/internal/auth/apikey"
	"github.com/skifflinks/skiff/internal/auth/token"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

const signInPath = "/-/console/#sign-in="

// ConsoleSession is a signed token that Authenticate takes as "Bearer TOKEN", on any node, until it expires, it is
// ended or its key is revoked.
type ConsoleSession struct {
	Token    string
	Lifetime time.Duration
	Identity link.Identity
}

// CreateSignInLink makes a one-time link to the console.
func (s *Service) CreateSignInLink(
	ctx context.Context, caller Caller, invitation link.Invitation,
) (link.SignInLink, link.Unconfirmed, error) {
	key := &pb.Key{Hash: []byte(caller.keyHash)}
	var unconfirmed link.Unconfirmed
	if invitation != (link.Invitation{}) {
		account := cmp.Or(invitation.Account, caller.account)
		made, lagging, err := s.CreateKey(ctx, caller, account, invitation.Name, invitation.ReadOnly)
		if err != nil {
			return link.SignInLink{}, nil, err
		}
		key.Hash = apikey.Hash(made.Secret)
		unconfirmed = lagging
	} else if err := s.authorizeOwnSignInLink(ctx, caller); err != nil {
		return link.SignInLink{}, nil, err
	}
	expiry := s.config.Now().Add(link.SignInLinkLifetime).Truncate(time.Second).UTC()
	path := signInPath + s.sign(token.SignIn, key.Hash, expiry)
	return link.SignInLink{Path: path, KeyID: key.ID(), ExpiresAt: expiry}, unconfirmed, nil
}

// authorizeOwnSignInLink asks for the key itself. A session that could sign its successor in would never end.
func (s *Service) authorizeOwnSignInLink(ctx context.Context, caller Caller) error {
	if caller.sessionID != "" {
		return link.Errorf(link.Forbidden, "a session cannot make a sign-in link for its own key; "+
			"send the API key itself, or ask an admin for an invitation")
	}
	return s.authorizeAtLeader(ctx, caller, &pb.Audit{})
}

// SignIn takes an API key, which needs no leader, or the token of a sign-in link, which it uses up.
func (s *Service) SignIn(ctx context.Context, credential string) (ConsoleSession, error) {
	if err := s.awaitSettings(ctx); err != nil {
		return ConsoleSession{}, err
	}
	credential = strings.TrimSpace(credential)
	hash := apikey.Hash(credential)
	isLink := strings.HasPrefix(credential, string(token.SignIn))
	claims, valid := s.verify(token.SignIn, credential)
	spent := link.Errorf(link.Unauthenticated,
		"this sign-in link has been used or has expired; ask an admin for a new one")
	if valid {
		hash = claims.KeyHash
	}
	caller, err := s.authenticateKey(ctx, hash)
	if isLink && link.ReasonOf(err) == link.Unauthenticated {
		return ConsoleSession{}, spent
	}
	if err != nil {
		return ConsoleSession{}, err
	}
	if valid {
		result, err := s.proposeOneAs(ctx, caller, spend(claims))
		if link.ReasonOf(err) == link.Unauthenticated || result.GetReplayed() {
			return ConsoleSession{}, spent
		}
		if err != nil {
			return ConsoleSession{}, err
		}
	}
	signed := s.sign(token.Session, hash, s.config.Now().Add(link.SessionLifetime))
	return ConsoleSession{Token: signed, Lifetime: link.SessionLifetime, Identity: caller.Identity()}, nil
}

// SignOut ends a session on every node.
func (s *Service) SignOut(ctx context.Context, session string) error {
	if err := s.awaitSettings(ctx); err != nil {
		return err
	}
	claims, valid := s.verify(token.Session, session)
	if !valid {
		return nil
	}
	// This only takes rights away, so it needs none: a suspended account must be able to sign out.
	outcome, err := s.config.Cluster.Propose(ctx, spend(claims))
	if err == nil {
		s.config.Cluster.Confirm(ctx, outcome.Index)
	}
	return err
}

func spend(claims token.Claims) *pb.Command {
	command := &pb.SpendToken{Hash: claims.ID, ExpiresAt: claims.ExpiresAt.UnixMilli()}
	return &pb.Command{Kind: &pb.Command_SpendToken{SpendToken: command}}
}

// sign returns a stateless token: making one writes nothing. Only its end is stored, as a receipt under its id, when a
// sign-in link is used or a session signs out.
//
// It binds the token to this cluster, since one that is restored has forgotten which were spent.
func (s *Service) sign(kind token.Kind, keyHash []byte, expiry time.Time) string {
	return token.Sign(s.config.Secrets, kind, s.config.State.Settings().GetClusterId(), keyHash, expiry)
}

func (s *Service) verify(kind token.Kind, text string) (token.Claims, bool) {
	claims, signed := token.Verify(s.config.Secrets, kind, s.config.State.Settings().GetClusterId(), text)
	return claims, signed && s.config.Now().Before(claims.ExpiresAt)
}

// keyHashOf returns the hash of the key that a credential is or, for a live session, stands for.
// For a session it also returns the id.
func (s *Service) keyHashOf(credential string) (hash, sessionID []byte) {
	if claims, valid := s.verify(token.Session, credential); valid {
		var ended bool
		err := s.config.State.Read(func(view *store.View) { ended = view.Receipt(claims.ID) != nil })
		if err == nil && !ended {
			return claims.KeyHash, claims.ID
		}
	}
	return apikey.Hash(credential), nil
}
