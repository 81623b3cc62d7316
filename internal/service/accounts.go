package service

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// The limits of a new account that is not an admin, unless it is given others.
const (
	defaultCreatesPerMinute = 6000
	defaultMaxAliases       = 1000
)

var accountName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

func checkAccountName(name string) error {
	if len(name) > link.MaxNameLength || !accountName.MatchString(name) {
		return link.Errorf(link.InvalidRequest,
			"the account name %.80q is not valid; use 1 to %d letters, digits, dots, hyphens and underscores",
			name, link.MaxNameLength)
	}
	return nil
}

// CreateAccount makes an account, without a key.
func (s *Service) CreateAccount(
	ctx context.Context, caller Caller, name string, patch link.AccountPatch,
) (link.Account, link.Unconfirmed, error) {
	if !patch.Admin.Value {
		patch.CreatesPerMinute = cmp.Or(patch.CreatesPerMinute, link.To(new(int32(defaultCreatesPerMinute))))
		patch.MaxAliases = cmp.Or(patch.MaxAliases, link.To(new(int32(defaultMaxAliases))))
	}
	return s.changeAccount(ctx, caller, &pb.ChangeAccount{Name: name, Create: true}, patch)
}

// UpdateAccount changes an account.
func (s *Service) UpdateAccount(
	ctx context.Context, caller Caller, name string, patch link.AccountPatch,
) (link.Account, link.Unconfirmed, error) {
	isOwnAccount := name == caller.account && caller.can(ManageCluster, theCluster)
	losesAccess := patch.Suspended.Value || patch.Admin == link.To(false)
	if isOwnAccount && losesAccess {
		return link.Account{}, nil, link.Errorf(link.Conflict,
			"this would lock out the key that asks for it; use a key of another admin account")
	}
	return s.changeAccount(ctx, caller, &pb.ChangeAccount{Name: name}, patch)
}

func (s *Service) changeAccount(
	ctx context.Context, caller Caller, command *pb.ChangeAccount, patch link.AccountPatch,
) (link.Account, link.Unconfirmed, error) {
	var rateErr, aliasesErr error
	command.Admin = optional(patch.Admin)
	command.Suspended = optional(patch.Suspended)
	command.CreatesPerMinute, rateErr = quota("creates_per_minute", patch.CreatesPerMinute, 1)
	command.MaxAliases, aliasesErr = quota("max_aliases", patch.MaxAliases, 0)
	command.DefaultDomain = pointerIf(patch.DefaultDomain.Set, canonicalHost(patch.DefaultDomain.Value))
	command.CountVisitors = optional(patch.CountVisitors)
	denial := caller.may(ManageCluster, theCluster)
	changesOnlyVisitors := patch == link.AccountPatch{CountVisitors: link.To(patch.CountVisitors.Value)}
	if changesOnlyVisitors && !command.Create {
		denial = caller.may(ManageTeam, command.Name)
	}
	if err := cmp.Or(denial, checkAccountName(command.Name), rateErr, aliasesErr); err != nil {
		return link.Account{}, nil, err
	}
	kind := &pb.Command_ChangeAccount{ChangeAccount: command}
	result, unconfirmed, err := s.change(ctx, caller, &pb.Command{Kind: kind})
	if err != nil {
		return link.Account{}, nil, err
	}
	changed := presentAccount(s.config.State.Settings(), result.Account)
	if patch.CountVisitors.Set {
		changed.CountVisitors = patch.CountVisitors.Value // this node may not have applied it yet
	}
	return changed, unconfirmed, nil
}

func quota(field string, change link.Change[*int32], least int32) (*pb.Quota, error) {
	switch {
	case !change.Set:
		return nil, nil
	case change.Value == nil:
		return &pb.Quota{}, nil
	case *change.Value < least:
		return nil, link.Errorf(link.InvalidRequest,
			"%s is %d; use %d or more, or null for no limit", field, *change.Value, least)
	default:
		return &pb.Quota{Limit: new(int64(*change.Value))}, nil
	}
}

func presentAccount(settings *pb.Settings, account *pb.Account) link.Account {
	limit := func(stored *int64) *int32 {
		if stored == nil {
			return nil
		}
		return new(int32(*stored))
	}
	return link.Account{
		Name: account.Name, Admin: account.Admin, Suspended: account.Suspended, CreatedAt: timeOf(account.CreatedAt),
		CreatesPerMinute: limit(account.CreatesPerMinute), MaxAliases: limit(account.MaxAliases),
		Aliases: int32(account.Aliases), DefaultDomain: defaultDomainOf(settings, account),
		CountVisitors: slices.Contains(settings.GetVisitorAccounts(), account.Name),
	}
}

// defaultDomainOf returns the host of an account's own default domain, or "".
func defaultDomainOf(settings *pb.Settings, account *pb.Account) string {
	return pb.HostOf(settings.Domain(account.GetDefaultDomain()).GetBaseUrl())
}

// readAsAdmin is read for admins only.
func (s *Service) readAsAdmin(ctx context.Context, caller Caller, read func(*catalog, *store.View) error) error {
	if err := caller.may(ReadCluster, theCluster); err != nil {
		return err
	}
	return s.read(ctx, caller, read)
}

// readTeam is read for what only an account's managers, and admins, may see of it.
func (s *Service) readTeam(ctx context.Context, caller Caller, account string, read func(*catalog, *store.View)) error {
	if err := caller.may(ReadTeam, account); err != nil {
		return err
	}
	return s.read(ctx, caller, func(cat *catalog, view *store.View) error {
		if view.Account(account) == nil {
			return pb.NoSuchAccount(account)
		}
		read(cat, view)
		return nil
	})
}

// ListAccounts returns every account.
func (s *Service) ListAccounts(ctx context.Context, caller Caller) (accounts []link.Account, err error) {
	err = s.readAsAdmin(ctx, caller, func(cat *catalog, view *store.View) error {
		for _, account := range view.Accounts() {
			accounts = append(accounts, presentAccount(cat.settings, account))
		}
		return nil
	})
	return accounts, err
}

// GetAccount returns one account.
func (s *Service) GetAccount(ctx context.Context, caller Caller, name string) (account link.Account, err error) {
	err = s.readTeam(ctx, caller, name, func(cat *catalog, view *store.View) {
		account = presentAccount(cat.settings, view.Account(name))
	})
	return account, err
}
