package service

import (
	"cmp"
	"context"
	"fmt"
	"regexp"

	"github.com/skifflinks/skiff/internal/auth/clustersecret"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

var reservedWord = regexp.MustCompile(fmt.Sprintf(`^[A-Za-z0-9_-]{1,%d}$`, link.MaxAliasLength))

// GetSettings returns the cluster's settings.
func (s *Service) GetSettings(ctx context.Context, caller Caller) (settings link.Settings, err error) {
	err = s.readAsAdmin(ctx, caller, func(cat *catalog, _ *store.View) error {
		stored := cat.settings
		settings = link.Settings{
			BaseURL: stored.BaseUrl, CodeLength: int32(stored.CodeLength),
			CodeAlphabet:  fmt.Sprint("base", len(stored.CodeAlphabet)),
			ReservedWords: append([]string{}, stored.ReservedWords...), PurgeURL: stored.PurgeUrl,
			EdgeTTLSeconds:         int32(stored.EdgeTtl),
			DefaultLifetimeSeconds: int32(stored.DefaultLifetime), MaxLifetimeSeconds: int32(stored.MaxLifetime),
			CountClicks: !stored.CountingOff, ClickDetailDays: int32(stored.DetailDays()),
			AuditRetentionDays: int32(stored.AuditRetentionDays), CompatiblePaths: stored.CompatiblePaths,
		}
		return nil
	})
	return settings, err
}

// UpdateSettings changes the settings, and returns them. Links that exist keep their alias and their expiry.
func (s *Service) UpdateSettings(
	ctx context.Context, caller Caller, patch link.SettingsPatch,
) (link.Settings, link.Unconfirmed, error) {
	command, err := s.prepareSettings(patch)
	if err := cmp.Or(caller.may(ManageCluster, theCluster), err); err != nil {
		return link.Settings{}, nil, err
	}
	kind := &pb.Command_ChangeSettings{ChangeSettings: command}
	_, unconfirmed, err := s.change(ctx, caller, &pb.Command{Kind: kind})
	if err != nil {
		return link.Settings{}, nil, err
	}
	settings, err := s.GetSettings(ctx, caller)
	return settings, unconfirmed, err
}

func (s *Service) prepareSettings(patch link.SettingsPatch) (command *pb.ChangeSettings, err error) {
	amount := func(field string, change link.Change[int32]) *int64 {
		if change.Value < 0 {
			err = link.Errorf(link.InvalidRequest, "%s is negative; use 0 to clear it", field)
		}
		return optional(link.Change[int64]{Set: change.Set, Value: int64(change.Value)})
	}
	command = &pb.ChangeSettings{
		DefaultLifetime: amount("default_lifetime_seconds", patch.DefaultLifetimeSeconds),
		MaxLifetime:     amount("max_lifetime_seconds", patch.MaxLifetimeSeconds),
		EdgeTtl:         amount("edge_ttl_seconds", patch.EdgeTTLSeconds),
		PurgeSecret:     optional(patch.PurgeSecret),
		CountClicks:     optional(patch.CountClicks),
		CompatiblePaths: optional(patch.CompatiblePaths),
		ClickDetailDays: amount("click_detail_days", patch.ClickDetailDays),
	}
	command.AuditRetentionDays = amount("audit_retention_days", patch.AuditRetentionDays)
	var baseErr, purgeErr error
	command.BaseUrl, baseErr = s.optionalBaseURL(patch.BaseURL)
	command.PurgeUrl, purgeErr = optionalURL("purge_url", patch.PurgeURL, link.ParseDestination)
	words := patch.ReservedWords.Value
	switch {
	case patch.PurgeSecret.Value != "" && len(patch.PurgeSecret.Value) < clustersecret.MinLength:
		return nil, link.Errorf(link.InvalidRequest,
			"purge_secret needs %d or more characters", clustersecret.MinLength)
	case len(words) > link.MaxReservedWords:
		return nil, link.Errorf(link.InvalidRequest,
			"there are %d reserved words; the limit is %d", len(words), link.MaxReservedWords)
	case patch.ReservedWords.Set:
		command.ReservedWords = &pb.Words{Words: words}
	}
	for _, word := range words {
		if err := checkReservedWord(word); err != nil {
			return nil, err
		}
	}
	return command, cmp.Or(baseErr, purgeErr, err)
}

func checkReservedWord(word string) error {
	if !reservedWord.MatchString(word) {
		return link.Errorf(link.InvalidRequest,
			"the reserved word %.40q could not be an alias; use up to %d of A-Z, a-z, 0-9, _ and -",
			word, link.MaxAliasLength)
	}
	return nil
}
