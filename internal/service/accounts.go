package service

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/skifflinks/skiff/internal/auth/apikey"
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

func checkKeyName(name string) error {
	if utf8.RuneCountInString(name) > link.MaxNameLength || strings.ContainsFunc(name, unicode.IsControl) {
		return link.Errorf(link.InvalidRequest, "a key's name is one line of up to %d characters", link.MaxNameLength)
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
	isOwnAccount := caller.admin && name == caller.account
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
	if err := cmp.Or(caller.requireAdmin(), checkAccountName(command.Name), rateErr, aliasesErr); err != nil {
		return link.Account{}, nil, err
	}
	kind := &pb.Command_ChangeAccount{ChangeAccount: command}
	result, unconfirmed, err := s.change(ctx, caller, &pb.Command{Kind: kind})
	if err != nil {
		return link.Account{}, nil, err
	}
	return presentAccount(result.Account), unconfirmed, nil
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

func presentAccount(account *pb.Account) link.Account {
	limit := func(stored *int64) *int32 {
		if stored == nil {
			return nil
		}
		return new(int32(*stored))
	}
	return link.Account{
		Name: account.Name, Admin: account.Admin, Suspended: account.Suspended, CreatedAt: timeOf(account.CreatedAt),
		CreatesPerMinute: limit(account.CreatesPerMinute), MaxAliases: limit(account.MaxAliases),
		Aliases: int32(account.Aliases),
	}
}

// readAsAdmin is read for admins only.
func (s *Service) readAsAdmin(ctx context.Context, caller Caller, read func(*catalog, *store.View) error) error {
	if err := caller.requireAdmin(); err != nil {
		return err
	}
	return s.read(ctx, caller, read)
}

// ListAccounts returns every account.
func (s *Service) ListAccounts(ctx context.Context, caller Caller) (accounts []link.Account, err error) {
	err = s.readAsAdmin(ctx, caller, func(_ *catalog, view *store.View) error {
		for _, account := range view.Accounts() {
			accounts = append(accounts, presentAccount(account))
		}
		return nil
	})
	return accounts, err
}

// GetAccount returns one account.
func (s *Service) GetAccount(ctx context.Context, caller Caller, name string) (account link.Account, err error) {
	err = s.readAsAdmin(ctx, caller, func(_ *catalog, view *store.View) error {
		stored := view.Account(name)
		if stored == nil {
			return pb.NoSuchAccount(name)
		}
		account = presentAccount(stored)
		return nil
	})
	return account, err
}

// ListKeys returns an account's keys, without their secrets.
func (s *Service) ListKeys(ctx context.Context, caller Caller, account string) ([]link.Key, error) {
	keys := []link.Key{}
	err := s.readAsAdmin(ctx, caller, func(_ *catalog, view *store.View) error {
		if view.Account(account) == nil {
			return pb.NoSuchAccount(account)
		}
		for _, key := range view.Keys(account) {
			keys = append(keys, presentKey(key, ""))
		}
		return nil
	})
	return keys, err
}

// CreateKey makes a key, which is named after its id unless it is given a name. Only its hash is stored.
func (s *Service) CreateKey(
	ctx context.Context, caller Caller, account, name string, readOnly bool,
) (link.Key, link.Unconfirmed, error) {
	if err := cmp.Or(caller.requireAdmin(), checkAccountName(account), checkKeyName(name)); err != nil {
		return link.Key{}, nil, err
	}
	key := &pb.Key{Account: account, Name: name, ReadOnly: readOnly}
	return s.issueKey(ctx, caller, key, &pb.Command{Kind: &pb.Command_CreateKey{CreateKey: key}})
}

// RecoverAdmin gives a new admin key to whoever has issued a ticket in this node's data directory.
func (s *Service) RecoverAdmin(ctx context.Context, authorization string) (link.Key, link.Unconfirmed, error) {
	if !s.config.RedeemTicket(bearer(authorization)) {
		return link.Key{}, nil, link.Errorf(link.Unauthenticated,
			"this needs a ticket from the node's own data directory; run skiff key recover there")
	}
	key := &pb.Key{Name: "recovered"}
	caller := Caller{keyName: "data directory", hasTicket: true}
	return s.issueKey(ctx, caller, key, &pb.Command{Kind: &pb.Command_RecoverAdmin{RecoverAdmin: key}})
}

// issueKey draws the secret of a key, and applies the command that holds the key.
func (s *Service) issueKey(
	ctx context.Context, caller Caller, key *pb.Key, command *pb.Command,
) (link.Key, link.Unconfirmed, error) {
	plain := apikey.New()
	key.Hash = apikey.Hash(plain)
	key.Name = cmp.Or(key.Name, key.ID())
	result, unconfirmed, err := s.change(ctx, caller, command)
	if err != nil {
		return link.Key{}, nil, err
	}
	return presentKey(result.Key, plain), unconfirmed, nil
}

// RevokeKey deletes a key. Its links stay.
func (s *Service) RevokeKey(ctx context.Context, caller Caller, account, id string) (link.Unconfirmed, error) {
	if err := cmp.Or(caller.requireAdmin(), checkAccountName(account)); err != nil {
		return nil, err
	}
	command := &pb.RevokeKey{Account: account, Id: strings.ToValidUTF8(id, "?")}
	_, unconfirmed, err := s.change(ctx, caller, &pb.Command{Kind: &pb.Command_RevokeKey{RevokeKey: command}})
	return unconfirmed, err
}

func presentKey(key *pb.Key, plain string) link.Key {
	return link.Key{
		ID: key.ID(), Account: key.Account, Name: key.Name, ReadOnly: key.ReadOnly,
		CreatedAt: timeOf(key.CreatedAt), Secret: plain,
	}
}
