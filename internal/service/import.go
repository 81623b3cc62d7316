package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"time"

	"github.com/skifflinks/skiff/internal/auth/password"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// Import makes a link of each record that it can, and answers each in order. It is safe to repeat, and changes
// no link that exists unless it is asked to update. A dry run changes nothing.
func (s *Service) Import(
	ctx context.Context, caller Caller, records []link.Record, options link.ImportOptions,
) ([]link.ImportResult, link.Unconfirmed, error) {
	results, err := s.importRecords(ctx, caller, records, options)
	isUpdated := func(result link.ImportResult) bool { return result.Outcome == link.ImportUpdated }
	if err != nil || options.DryRun || !slices.ContainsFunc(results, isUpdated) {
		return results, nil, err
	}
	// An update is an edit, and holds on every node when it returns.
	if err := s.config.Cluster.Barrier(ctx); err != nil {
		return nil, nil, link.Errorf(link.Unavailable, "the cluster became unavailable after the records were written; repeat the import")
	}
	return results, s.config.Cluster.Confirm(ctx, s.config.State.Progress().Index), nil
}

func (s *Service) importRecords(
	ctx context.Context, caller Caller, records []link.Record, options link.ImportOptions,
) ([]link.ImportResult, error) {
	if err := cmp.Or(caller.may(WriteLinks, caller.account), checkBatchSize("records", len(records))); err != nil {
		return nil, err
	}
	domains := mapSlice(records, func(record link.Record) string { return record.Domain })
	cat, err := s.catalogWith(ctx, caller, domains...)
	if err != nil {
		return nil, err
	}
	results := make([]link.ImportResult, len(records))
	var commands []*pb.CreateLink
	var indexes []int
	for i, record := range records {
		s.config.Admission.Yield()
		command, err := prepareImport(cat, caller, record)
		if err != nil {
			results[i].Error = link.Public(err)
			continue
		}
		if options.Update {
			command.Import.Updater = caller.actor()
		}
		commands = append(commands, command)
		indexes = append(indexes, i)
	}
	release, err := s.acquireBatchSlot(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	var applied []*pb.Result
	if options.DryRun {
		applied, err = s.dryRunCreates(ctx, caller, commands, options.EarlierAliases)
	} else {
		applied, err = s.createInSteps(ctx, caller, cat, commands, "repeat it, which makes no duplicates")
	}
	for i, result := range applied {
		answer := &results[indexes[i]]
		switch {
		case result.Refusal != nil:
			answer.Error = link.Public(result.Refusal.Err())
			continue
		case result.Replayed:
			answer.Outcome = link.ImportExists
		case result.Created.Updated:
			answer.Outcome = link.ImportUpdated
		default:
			answer.Outcome = link.ImportCreated
		}
		isPlaceholder := options.DryRun && answer.Outcome == link.ImportCreated && !commands[i].Alias
		if !isPlaceholder {
			answer.Code = result.Created.Code
			answer.ShortURL = link.ShortURL(cat.settings.BaseOf(commands[i].Link.Domain), answer.Code)
		}
	}
	return results, err
}

// dryRunCreates is createInSteps for a dry run. It leases no code and spends none of the account's rate.
func (s *Service) dryRunCreates(ctx context.Context, caller Caller, commands []*pb.CreateLink, earlierAliases int) ([]*pb.Result, error) {
	if err := s.barrier(ctx, caller); err != nil {
		return nil, err
	}
	for _, command := range commands {
		command.Prepaid = true
		if !command.Alias {
			command.Link.Code = rand.Text() // a placeholder that no link has
		}
	}
	results, err := s.config.State.Rehearse(commands, s.config.Now().UnixMilli())
	if err != nil || earlierAliases <= 0 {
		return results, err
	}
	err = s.config.State.Read(func(view *store.View) {
		account := view.Account(caller.account)
		room := account.GetMaxAliases() - account.GetAliases() - int64(earlierAliases)
		for i, result := range results {
			isNew := result.Refusal == nil && !result.Replayed && !result.Created.GetUpdated()
			if !isNew || !commands[i].Alias || commands[i].Import.Trusted || account.MaxAliases == nil {
				continue
			}
			if room--; room < 0 {
				result.Refusal = pb.RefusalOf(pb.AliasesUsedUp(*account.MaxAliases))
			}
		}
	})
	return results, err
}

func prepareImport(cat *catalog, caller Caller, record link.Record) (*pb.CreateLink, error) {
	stored, err := importedLink(cat, caller, record)
	if err != nil {
		return nil, err
	}
	stored.Code = record.Code
	stored.AnyCase = record.AnyCase && record.Code != ""
	imported := &pb.Import{Trusted: caller.can(ManageCluster, theCluster)}
	switch {
	case record.Code == "" && record.Deleted:
		err = link.Errorf(link.InvalidRequest, "a deleted link needs its code")
	case record.Code == "" && record.ImportID != "":
		imported.IdHash = hashFields(stored.Account, strconv.Itoa(int(stored.Domain)), record.ImportID)
	case record.Code == "":
	case imported.Trusted:
		err = link.CheckCode(record.Code)
	default:
		err = cat.aliasRules(stored.Domain).Check(record.Code)
		if err != nil {
			err = link.Errorf(link.ReasonOf(err), "%v; only an admin may import a code that could not be an alias", err)
		}
	}
	if record.Code != "" {
		err = cmp.Or(err, checkForwardingCode(stored))
	}
	if !record.Deleted {
		imported.Clicks = uint64(record.ClicksTotal)
		imported.BotClicks = uint64(record.BotClicksTotal)
	}
	return &pb.CreateLink{Link: stored, Alias: record.Code != "", Import: imported}, err
}

// maxImportedClicks leaves room to go on counting, within what JSON's numbers hold exactly.
const maxImportedClicks = 1 << 50

// importedLink returns all but the code.
func importedLink(cat *catalog, caller Caller, record link.Record) (*pb.Link, error) {
	if record.Deleted {
		domain, err := cat.domain(record.Domain)
		return &pb.Link{Domain: domain, Deleted: true, ForwardPath: record.ForwardPath}, cmp.Or(caller.may(ManageCluster, theCluster), err)
	}
	stored, err := draftedLink(cat, caller, link.Draft{
		LongURL: record.LongURL, Domain: record.Domain, Title: record.Title, Tags: record.Tags,
		RedirectStatus: record.RedirectStatus, ForwardQuery: record.ForwardQuery, MaxClicks: record.MaxClicks,
		Editable: &record.Editable, Rules: record.Rules, ForwardPath: record.ForwardPath,
	})
	if err != nil {
		return nil, err
	}
	millis := func(field string, t time.Time) int64 {
		if t.IsZero() {
			return 0
		}
		if t.UTC().Year() > 9999 {
			err = link.Errorf(link.InvalidRequest, "%s is after the year 9999", field)
		}
		return max(t.UnixMilli(), 1)
	}
	stored.CreatedAt = millis("created_at", record.CreatedAt)
	stored.StartsAt = millis("starts_at", record.StartsAt)
	stored.ExpiresAt = millis("expires_at", record.ExpiresAt)
	stored.Disabled = record.Disabled
	stored.PasswordHash = record.PasswordHash
	stored.ClicksUsed = uint32(record.ClicksUsed)
	hasNegativeCount := min(record.ClicksTotal, record.BotClicksTotal, int64(record.ClicksUsed)) < 0
	hasHugeCount := max(record.ClicksTotal, record.BotClicksTotal) > maxImportedClicks
	switch {
	case record.PasswordHash != "" && !password.IsHash(record.PasswordHash):
		err = link.Errorf(link.InvalidRequest,
			"password_hash is not one that Skiff exported; import the link disabled, and give it a new password")
	case record.HasRedirectRules && len(record.Rules) == 0:
		err = link.Errorf(link.InvalidRequest, "has_redirect_rules is set, and there are no rules; send them, or leave it out")
	case hasNegativeCount || hasHugeCount:
		err = link.Errorf(link.InvalidRequest, "a count of clicks is negative, or too large to be true")
	case record.CreatedBy != "" && caller.can(ManageCluster, theCluster):
		stored.CreatedBy = record.CreatedBy
		stored.CreatedById = ""
		err = cmp.Or(err, checkKeyName(record.CreatedBy))
	}
	var scopeErr, moderationErr error
	stored.Account, scopeErr = caller.scope(WriteLinks, record.Account)
	stored.Moderation, moderationErr = parseModeration(record.Moderation)
	return stored, cmp.Or(scopeErr, moderationErr, err)
}

func mapSlice[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
