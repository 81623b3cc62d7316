package service

import (
	"context"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// Action is a kind of thing that a caller may be allowed to do.
type Action uint8

// The actions. Those on the cluster belong to no account.
const (
	// Public needs no credential.
	Public Action = iota
	ReadLinks
	// WriteLinks is to create links, and to change those that the caller made.
	WriteLinks
	ChangeAnyLink
	ManageOwnKeys
	// ReadTeam is to see an account with its members, its keys, its webhooks and its audit trail.
	ReadTeam
	ManageTeam
	ReadCluster
	ManageCluster
)

// nobody is above every role.
const nobody = pb.Manager + 1

// leastRoles says who may do what. A role in an admin account counts in every account.
var leastRoles = [...]struct{ inOwnAccount, asAdmin pb.Role }{
	ReadLinks:     {pb.Viewer, pb.Viewer},
	WriteLinks:    {pb.Contributor, pb.Editor},
	ChangeAnyLink: {pb.Editor, pb.Editor},
	ManageOwnKeys: {pb.Viewer, nobody},
	ReadTeam:      {pb.Manager, pb.Viewer},
	ManageTeam:    {pb.Manager, pb.Editor},
	ReadCluster:   {nobody, pb.Viewer},
	ManageCluster: {nobody, pb.Editor},
}

// theCluster is the account of an action that belongs to none.
const theCluster = ""

// may returns a refusal unless the caller may do something in an account. Nothing else decides that.
func (c Caller) may(action Action, account string) error {
	least := nobody
	if account == c.account {
		least = leastRoles[action].inOwnAccount
	}
	if c.admin {
		least = min(least, leastRoles[action].asAdmin)
	}
	switch {
	case action == ManageOwnKeys && c.person == "":
		return link.Errorf(link.Forbidden, "only a person has keys of their own; sign in to the console as a member")
	case c.role == pb.Viewer && c.keyHash != "" && (action == ManageOwnKeys || c.role < least && least <= pb.Editor):
		return link.Errorf(link.Forbidden, "this key is read-only; ask an admin for one that can write")
	case least == nobody:
		return link.Errorf(link.Forbidden, "only a key of an admin account may do this, or a member of one")
	case c.role < least:
		return link.Errorf(link.Forbidden,
			"this needs the role %s, and yours is %s; ask a manager of the account", least.Word(), c.role.Word())
	default:
		return nil
	}
}

func (c Caller) can(action Action, account string) bool { return c.may(action, account) == nil }

// scope returns the account that a request is about, if the caller may act in it: the one named, or the caller's.
func (c Caller) scope(action Action, account string) (string, error) {
	if account == "" || account == c.account {
		return c.account, c.may(action, c.account)
	}
	if err := c.may(action, account); err != nil {
		return "", err
	}
	return account, checkAccountName(account)
}

func (c Caller) canSee(stored *pb.Link) bool {
	return stored != nil && c.can(ReadLinks, stored.Account)
}

// Authorize is Authenticate for a call that needs an action in the caller's own account at least.
// It lets a front refuse before it reads a body. Each use case still checks for itself.
func (s *Service) Authorize(ctx context.Context, authorization string, action Action) (Caller, error) {
	if action == Public {
		return Caller{}, nil
	}
	caller, err := s.Authenticate(ctx, authorization)
	if err != nil {
		return Caller{}, err
	}
	return caller, caller.may(action, caller.account)
}
