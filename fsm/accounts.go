package fsm

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// account returns an account, or nil. Every create needs its own, so it is
// read once for each transaction; whoever changes it must also store it.
func (a *applier) account(name string) *pb.Account {
	if a.accounts[name] == nil {
		a.accounts[name] = a.tx.Account(name)
	}
	return a.accounts[name]
}

func (a *applier) changeAccount(command *pb.ChangeAccount) *pb.Result {
	account := a.account(command.Name)
	event := &pb.Event{Action: "account.change", Target: command.Name}
	switch {
	case command.Create && account != nil:
		return refuse(link.Conflict, "the account %q exists; choose another name", command.Name)
	case command.Create:
		account = &pb.Account{Name: command.Name, CreatedAt: a.progress.Time}
		event.Action = "account.create"
	case account == nil:
		return &pb.Result{Refusal: pb.RefusalOf(pb.NoSuchAccount(command.Name))}
	}
	var changes changes
	wasSuspended := account.Suspended
	assign(&changes, "admin", &account.Admin, command.Admin)
	assign(&changes, "suspended", &account.Suspended, command.Suspended)
	assignQuota(&changes, "creates_per_minute", &account.CreatesPerMinute, command.CreatesPerMinute)
	assignQuota(&changes, "max_aliases", &account.MaxAliases, command.MaxAliases)
	a.tx.PutAccount(account)

	event.Detail = changes.String()
	event.PurgeAll = account.Suspended != wasSuspended
	a.changedAll = a.changedAll || event.PurgeAll
	a.audit(event)
	a.changeSettings(func(settings *pb.Settings) {
		if account.Suspended && !wasSuspended {
			settings.SuspendedAccounts++
		} else if wasSuspended && !account.Suspended {
			settings.SuspendedAccounts--
		}
	})
	return &pb.Result{Account: proto.CloneOf(account)}
}

func assignQuota(c *changes, name string, field **int64, quota *pb.Quota) {
	switch {
	case quota == nil:
	case quota.Limit == nil:
		*field = nil
		c.note(name, "none")
	default:
		*field = quota.Limit
		c.note(name, fmt.Sprint(*quota.Limit))
	}
}

func (a *applier) createKey(key *pb.Key) *pb.Result {
	if a.account(key.Account) == nil {
		return &pb.Result{Refusal: pb.RefusalOf(pb.NoSuchAccount(key.Account))}
	}
	if len(key.Hash) != sha256.Size || a.tx.Key(key.Hash) != nil {
		return refuse(link.Conflict, "the key is not a new one")
	}
	key.CreatedAt = a.progress.Time
	a.tx.PutKey(key)
	a.auditKey("key.create", key)
	return &pb.Result{Key: key}
}

func (a *applier) revokeKey(command *pb.RevokeKey) *pb.Result {
	keys := a.tx.Keys(command.Account)
	i := slices.IndexFunc(keys, func(key *pb.Key) bool { return key.ID() == command.Id })
	if i < 0 {
		return refuse(link.NotFound, "the account has no key with that id; skiff key list shows the ids")
	}
	a.tx.DeleteKey(keys[i])
	a.auditKey("key.revoke", keys[i])
	return a.changeSettings(func(*pb.Settings) {}) // which makes nodes forget the keys that they have seen
}

func (a *applier) auditKey(action string, key *pb.Key) {
	var changes changes
	changes.note("name", key.Name)
	changes.note("read_only", fmt.Sprint(key.ReadOnly))
	a.audit(&pb.Event{Action: action, Target: key.Account + "/" + key.ID(), Detail: changes.String()})
}

func (a *applier) recoverAdmin(key *pb.Key) *pb.Result {
	if account := a.account(firstAccount); !account.GetAdmin() || account.GetSuspended() {
		a.changeAccount(&pb.ChangeAccount{Name: firstAccount, Admin: new(true), Suspended: new(false)})
	}
	key.Account = firstAccount
	return a.createKey(key)
}

// spendToken ends a console session, or uses up a sign-in link. Both are signed
// tokens, which are not stored while they are valid. So this is a revocation list:
// a token with a receipt is refused. The receipt is swept a day after the token has
// expired: that of a 30-day session goes on day 31, however early the session ended.
func (a *applier) spendToken(command *pb.SpendToken) *pb.Result {
	if a.tx.Receipt(command.Hash) != nil {
		return &pb.Result{Replayed: true}
	}
	a.tx.PutReceipt(command.Hash, &pb.Receipt{}, command.ExpiresAt)
	return &pb.Result{}
}
