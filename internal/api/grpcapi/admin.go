package grpcapi

import (
	"context"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

func (s *adminServer) CreateAccount(ctx context.Context, request *skiffv1.CreateAccountRequest) (*skiffv1.CreateAccountResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.CreateAccountResponse, error) {
		account, unconfirmed, err := s.service.CreateAccount(ctx, caller, request.Name, link.AccountPatch{
			Admin:            link.Change[bool]{Set: request.Admin, Value: request.Admin},
			CreatesPerMinute: link.Change[*int32]{Set: request.CreatesPerMinute != nil, Value: request.CreatesPerMinute},
			MaxAliases:       link.Change[*int32]{Set: request.MaxAliases != nil, Value: request.MaxAliases},
			DefaultDomain:    ifSet(request.DefaultDomain),
			CountVisitors:    link.Change[bool]{Set: request.CountVisitors, Value: request.CountVisitors},
		})
		return &skiffv1.CreateAccountResponse{Account: accountMessage(account), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *adminServer) GetAccount(ctx context.Context, request *skiffv1.GetAccountRequest) (*skiffv1.GetAccountResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.GetAccountResponse, error) {
		account, err := s.service.GetAccount(ctx, caller, request.Name)
		return &skiffv1.GetAccountResponse{Account: accountMessage(account)}, err
	})
}

func (s *adminServer) ListAccounts(ctx context.Context, _ *skiffv1.ListAccountsRequest) (*skiffv1.ListAccountsResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.ListAccountsResponse, error) {
		accounts, err := s.service.ListAccounts(ctx, caller)
		return &skiffv1.ListAccountsResponse{Accounts: each(accounts, accountMessage)}, err
	})
}

func (s *adminServer) UpdateAccount(ctx context.Context, request *skiffv1.UpdateAccountRequest) (*skiffv1.UpdateAccountResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.UpdateAccountResponse, error) {
		fields := maskOf(request.UpdateMask)
		patch := link.AccountPatch{
			Admin: change(fields, "admin", request.Admin), Suspended: change(fields, "suspended", request.Suspended),
			CreatesPerMinute: change(fields, "creates_per_minute", request.CreatesPerMinute), MaxAliases: change(fields, "max_aliases", request.MaxAliases),
			DefaultDomain: change(fields, "default_domain", request.DefaultDomain),
			CountVisitors: change(fields, "count_visitors", request.CountVisitors),
		}
		if err := fields.check(); err != nil {
			return nil, err
		}
		account, unconfirmed, err := s.service.UpdateAccount(ctx, caller, request.Name, patch)
		return &skiffv1.UpdateAccountResponse{Account: accountMessage(account), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *adminServer) CreateKey(ctx context.Context, request *skiffv1.CreateKeyRequest) (*skiffv1.CreateKeyResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.CreateKeyResponse, error) {
		key, unconfirmed, err := s.service.CreateKey(ctx, caller, request.Account, keyDraftOf(request))
		return &skiffv1.CreateKeyResponse{Key: keyMessage(key), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *adminServer) ListKeys(ctx context.Context, request *skiffv1.ListKeysRequest) (*skiffv1.ListKeysResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.ListKeysResponse, error) {
		keys, err := s.service.ListKeys(ctx, caller, request.Account)
		return &skiffv1.ListKeysResponse{Keys: each(keys, keyMessage)}, err
	})
}

func (s *adminServer) RevokeKey(ctx context.Context, request *skiffv1.RevokeKeyRequest) (*skiffv1.RevokeKeyResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.RevokeKeyResponse, error) {
		unconfirmed, err := s.service.RevokeKey(ctx, caller, request.Account, request.Id)
		return &skiffv1.RevokeKeyResponse{UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *adminServer) AddToBlocklist(ctx context.Context, request *skiffv1.AddToBlocklistRequest) (*skiffv1.AddToBlocklistResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.AddToBlocklistResponse, error) {
		changed, unconfirmed, err := s.service.ChangeBlocklist(ctx, caller, request.Entries, false)
		return &skiffv1.AddToBlocklistResponse{Changed: int32(changed), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *adminServer) RemoveFromBlocklist(ctx context.Context, request *skiffv1.RemoveFromBlocklistRequest) (*skiffv1.RemoveFromBlocklistResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.RemoveFromBlocklistResponse, error) {
		changed, unconfirmed, err := s.service.ChangeBlocklist(ctx, caller, request.Entries, true)
		return &skiffv1.RemoveFromBlocklistResponse{Changed: int32(changed), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *adminServer) ListBlocklist(ctx context.Context, request *skiffv1.ListBlocklistRequest) (*skiffv1.ListBlocklistResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.ListBlocklistResponse, error) {
		page, err := s.service.ListBlocklist(ctx, caller, request.Q, pagingOf(request))
		return &skiffv1.ListBlocklistResponse{Entries: page.Entries, NextCursor: page.NextCursor}, err
	})
}

func (s *adminServer) GetSettings(ctx context.Context, _ *skiffv1.GetSettingsRequest) (*skiffv1.GetSettingsResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.GetSettingsResponse, error) {
		settings, err := s.service.GetSettings(ctx, caller)
		return &skiffv1.GetSettingsResponse{Settings: settingsMessage(settings)}, err
	})
}

func (s *adminServer) UpdateSettings(ctx context.Context, request *skiffv1.UpdateSettingsRequest) (*skiffv1.UpdateSettingsResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.UpdateSettingsResponse, error) {
		fields := maskOf(request.UpdateMask)
		patch := link.SettingsPatch{
			BaseURL:                change(fields, "base_url", request.BaseUrl),
			ReservedWords:          change(fields, "reserved_words", request.ReservedWords),
			DefaultLifetimeSeconds: change(fields, "default_lifetime_seconds", request.DefaultLifetimeSeconds),
			MaxLifetimeSeconds:     change(fields, "max_lifetime_seconds", request.MaxLifetimeSeconds),
			EdgeTTLSeconds:         change(fields, "edge_ttl_seconds", request.EdgeTtlSeconds),
			PurgeURL:               change(fields, "purge_url", request.PurgeUrl),
			PurgeSecret:            change(fields, "purge_secret", request.PurgeSecret),
			CountClicks:            change(fields, "count_clicks", request.CountClicks),
			ClickDetailDays:        change(fields, "click_detail_days", request.ClickDetailDays),
			AuditRetentionDays:     change(fields, "audit_retention_days", request.AuditRetentionDays),
			CompatiblePaths:        change(fields, "compatible_paths", request.CompatiblePaths),
		}
		if err := fields.check(); err != nil {
			return nil, err
		}
		settings, unconfirmed, err := s.service.UpdateSettings(ctx, caller, patch)
		return &skiffv1.UpdateSettingsResponse{Settings: settingsMessage(settings), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *adminServer) ListAudit(ctx context.Context, request *skiffv1.ListAuditRequest) (*skiffv1.ListAuditResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.ListAuditResponse, error) {
		page, err := s.service.ListAudit(ctx, caller, request.Account, request.Q, pagingOf(request))
		return &skiffv1.ListAuditResponse{Events: each(page.Events, eventMessage), NextCursor: page.NextCursor}, err
	})
}

func accountMessage(a link.Account) *skiffv1.Account {
	return &skiffv1.Account{
		Name: a.Name, Admin: a.Admin, Suspended: a.Suspended, CreatedAt: timestampOf(&a.CreatedAt),
		CreatesPerMinute: a.CreatesPerMinute, MaxAliases: a.MaxAliases, Aliases: a.Aliases, DefaultDomain: a.DefaultDomain,
		CountVisitors: a.CountVisitors,
	}
}

func keyMessage(k link.Key) *skiffv1.Key {
	return &skiffv1.Key{
		Id: k.ID, Account: k.Account, Name: k.Name, ReadOnly: k.ReadOnly, Role: string(k.Role), Member: k.Member, Key: k.Secret,
		CreatedAt: timestampOf(&k.CreatedAt), ExpiresAt: timestampOrNil(k.ExpiresAt), LastUsedAt: timestampOrNil(k.LastUsedAt),
	}
}

type keyRequest interface {
	GetName() string
	GetReadOnly() bool
	GetRole() string
	GetExpiresAt() *timestamppb.Timestamp
}

func keyDraftOf(request keyRequest) link.KeyDraft {
	return link.KeyDraft{
		Name: request.GetName(), ReadOnly: request.GetReadOnly(), Role: link.AccountRole(request.GetRole()),
		ExpiresAt: timeText(request.GetExpiresAt()),
	}
}

func settingsMessage(s link.Settings) *skiffv1.Settings {
	return &skiffv1.Settings{
		BaseUrl: s.BaseURL, CodeLength: s.CodeLength, CodeAlphabet: s.CodeAlphabet, ReservedWords: s.ReservedWords, PurgeUrl: s.PurgeURL,
		DefaultLifetimeSeconds: s.DefaultLifetimeSeconds, MaxLifetimeSeconds: s.MaxLifetimeSeconds, EdgeTtlSeconds: s.EdgeTTLSeconds,
		CountClicks: s.CountClicks, ClickDetailDays: s.ClickDetailDays, AuditRetentionDays: s.AuditRetentionDays,
		CompatiblePaths: s.CompatiblePaths,
	}
}

func eventMessage(e link.Event) *skiffv1.Event {
	return &skiffv1.Event{Time: timestampOf(&e.Time), Account: e.Account, Key: e.Key, Action: e.Action, Target: e.Target, Detail: e.Detail}
}
