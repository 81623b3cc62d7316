package fsm

import (
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// Authorize returns a *link.Error if a credential does not hold in this node's
// state: its key is revoked, its session has ended, or its account is suspended
// or no longer the admin that it was taken for.
func (m *Machine) Authorize(credential *pb.Credential) error {
	var denial *link.Error
	if err := m.store.Read(func(view *store.View) { denial = authorize(view, credential) }); err != nil {
		return err
	}
	if denial != nil {
		return denial
	}
	return nil
}

func authorize(view *store.View, credential *pb.Credential) *link.Error {
	key := view.Key(credential.GetKeyHash())
	if key == nil {
		return pb.NoSuchKey()
	}
	if len(credential.SessionId) > 0 && view.Receipt(credential.SessionId) != nil {
		return link.Errorf(link.Unauthenticated, "the session has ended; sign in again")
	}
	switch account := view.Account(key.Account); {
	case account.GetSuspended():
		return pb.AccountSuspended()
	case credential.Admin && !account.GetAdmin():
		return link.Errorf(link.Forbidden, "the account is no longer an admin; try again with the rights that it has")
	default:
		return nil
	}
}

// credentialKey is a pb.Credential as the key of a map.
type credentialKey struct {
	keyHash, sessionID string
	admin              bool
}

// checkCredential returns a denial, or nil. A credential is read from the store
// once for a whole run of creates, since a create cannot take any rights away.
func (a *applier) checkCredential(command *pb.Command) *pb.Result {
	if command.GetCreateLink() == nil {
		defer a.forgetAuthorized()
	}
	credential := command.Credential
	if credential == nil || credential == a.lastAuthorized {
		return nil
	}
	key := credentialKey{string(credential.KeyHash), string(credential.SessionId), credential.Admin}
	if !a.authorized[key] {
		if denial := authorize(&a.tx.View, credential); denial != nil {
			return &pb.Result{Refusal: pb.RefusalOf(denial), Denied: true}
		}
		a.authorized[key] = true
	}
	a.lastAuthorized = credential
	return nil
}

func (a *applier) forgetAuthorized() {
	clear(a.authorized)
	a.lastAuthorized = nil
}

// shareCredentials gives each credential to the following commands that it stands for.
func shareCredentials(commands []*pb.Command) {
	var shared *pb.Credential
	var left uint32
	for _, command := range commands {
		if command.Credential != nil {
			shared = command.Credential
			left = shared.Following
		} else if left > 0 {
			command.Credential = shared
			left--
		}
	}
}
