package fsm

import (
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
	domain, domainExists := a.settings.DomainWith(command.GetDefaultDomain())
	switch {
	case command.GetDefaultDomain() != "" && !domainExists:
		return refuseWith(pb.NoSuchDomain(command.GetDefaultDomain()))
	case command.Create && account != nil:
		return refuse(link.Conflict, "the account %q exists; choose another name", command.Name)
	case command.Create:
		account = &pb.Account{Name: command.Name, CreatedAt: a.progress.Time}
		event.Action = "account.create"
	case account == nil:
		return refuseWith(pb.NoSuchAccount(command.Name))
	}
	var changes changes
	wasSuspended := account.Suspended
	assign(&changes, "admin", &account.Admin, command.Admin)
	assign(&changes, "suspended", &account.Suspended, command.Suspended)
	assignQuota(&changes, "creates_per_minute", &account.CreatesPerMinute, command.CreatesPerMinute)
	assignQuota(&changes, "max_aliases", &account.MaxAliases, command.MaxAliases)
	if command.DefaultDomain != nil {
		account.DefaultDomain = domain
		changes.note("default_domain", *command.DefaultDomain)
	}
	if command.CountVisitors != nil {
		changes.note("count_visitors", fmt.Sprint(*command.CountVisitors))
	}
	a.tx.PutAccount(account)

	event.Detail = changes.String()
	event.PurgeAll = account.Suspended != wasSuspended
	a.changedAll = a.changedAll || event.PurgeAll
	a.auditIn(event, account.Name)
	a.changeSettings(func(settings *pb.Settings) {
		if account.Suspended && !wasSuspended {
			settings.SuspendedAccounts++
		} else if wasSuspended && !account.Suspended {
			settings.SuspendedAccounts--
		}
		switch place, counts := slices.BinarySearch(settings.VisitorAccounts, account.Name); {
		case command.CountVisitors == nil || *command.CountVisitors == counts:
		case counts:
			settings.VisitorAccounts = slices.Delete(settings.VisitorAccounts, place, place+1)
		default:
			settings.VisitorAccounts = slices.Insert(settings.VisitorAccounts, place, account.Name)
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
