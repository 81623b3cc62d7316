package service

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/skifflinks/skiff/internal/auth/clustersecret"
	"github.com/skifflinks/skiff/internal/auth/password"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// Import makes a link of each record that it can, and answers each in order. It
// changes no link that exists, and so is safe to repeat. A dry run changes nothing.
func (s *Service) Import(ctx context.Context, caller Caller, records []link.Record, dryRun bool) ([]link.ImportResult, error) {
	if err := cmp.Or(caller.requireWriter(), checkBatchSize("records", len(records))); err != nil {
		return nil, err
	}
	at, err := s.siteWith(ctx, caller, each(records, func(record link.Record) string { return record.Domain })...)
	if err != nil {
		return nil, err
	}
	results := make([]link.ImportResult, len(records))
	var commands []*pb.CreateLink
	var places []int
	for i, record := range records {
		s.config.Admission.Yield()
		if command, err := prepareImport(at, caller, record); err != nil {
			results[i].Error = link.Public(err)
		} else {
			commands, places = append(commands, command), append(places, i)
		}
	}
	done, err := s.admitBatch(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	var decided []*pb.Result
	if dryRun {
		decided, err = s.rehearse(ctx, caller, commands)
	} else {
		decided, err = s.createInSteps(ctx, caller, at, commands, "repeat it, which makes no duplicates")
	}
	for i, result := range decided {
		answer := &results[places[i]]
		switch {
		case result.Refusal != nil:
			answer.Error = link.Public(result.Refusal.Err())
			continue
		case result.Replayed:
			answer.Outcome = link.ImportExists
		default:
			answer.Outcome = link.ImportCreated
		}
		if !dryRun || result.Replayed || commands[i].Alias {
			answer.Code = result.Created.Code
			answer.ShortURL = link.ShortURL(at.settings.BaseOf(commands[i].Link.Domain), answer.Code)
		}
	}
	return results, err
}

// rehearse is createInSteps for a dry run. It leases no code and spends none of the account's rate.
func (s *Service) rehearse(ctx context.Context, caller Caller, commands []*pb.CreateLink) ([]*pb.Result, error) {
	if err := s.barrier(ctx, caller); err != nil {
		return nil, err
	}
	for _, command := range commands {
		if command.Prepaid = true; !command.Alias {
			command.Link.Code = clustersecret.New()
		}
	}
	return s.config.State.Rehearse(commands, s.config.Now().UnixMilli())
}

func prepareImport(at *site, caller Caller, record link.Record) (*pb.CreateLink, error) {
	stored, err := importedLink(at, caller, record)
	if err != nil {
		return nil, err
	}
	stored.Code, stored.AnyCase = record.Code, record.AnyCase && record.Code != ""
	past := &pb.Import{Trusted: caller.admin}
	switch {
	case record.Code == "" && record.Deleted:
		err = link.Errorf(link.InvalidRequest, "a deleted link needs its code")
	case record.Code == "" && record.ImportID != "":
		past.IdHash = hashFields(stored.Account, strconv.Itoa(int(stored.Domain)), record.ImportID)
	case record.Code == "":
	case caller.admin:
		err = link.CheckCode(record.Code)
	default:
		if err = link.CheckAlias(record.Code, at.settings.ReservedWords); err != nil {
			err = link.Errorf(link.ReasonOf(err), "%v; only an admin may import a code that could not be an alias", err)
		}
	}
	if !record.Deleted {
		past.Clicks, past.BotClicks = uint64(record.ClicksTotal), uint64(record.BotClicksTotal)
	}
	return &pb.CreateLink{Link: stored, Alias: record.Code != "", Import: past}, err
}

// maxImportedClicks leaves room to go on counting, within what JSON's numbers hold exactly.
const maxImportedClicks = 1 << 50

// importedLink returns all but the code.
func importedLink(at *site, caller Caller, record link.Record) (*pb.Link, error) {
	if record.Deleted {
		domain, err := at.domain(record.Domain)
		return &pb.Link{Domain: domain, Deleted: true}, cmp.Or(caller.requireAdmin(), err)
	}
	stored, err := draftedLink(at, caller, link.Draft{
		LongURL: record.LongURL, Domain: record.Domain, Title: record.Title, Tags: record.Tags,
		RedirectStatus: record.RedirectStatus, ForwardQuery: record.ForwardQuery, MaxClicks: record.MaxClicks,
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
	stored.CreatedAt, stored.StartsAt, stored.ExpiresAt = millis("created_at", record.CreatedAt), millis("starts_at", record.StartsAt), millis("expires_at", record.ExpiresAt)
	stored.Disabled, stored.PasswordHash, stored.ClicksUsed = record.Disabled, record.PasswordHash, uint32(record.ClicksUsed)
	switch {
	case record.PasswordHash != "" && !password.IsHash(record.PasswordHash):
		err = link.Errorf(link.InvalidRequest, "password_hash is not one that Skiff exported; import the link disabled, and give it a new password")
	case min(record.ClicksTotal, record.BotClicksTotal, int64(record.ClicksUsed)) < 0 || max(record.ClicksTotal, record.BotClicksTotal) > maxImportedClicks:
		err = link.Errorf(link.InvalidRequest, "a count of clicks is negative, or too large to be true")
	case caller.admin && record.CreatedBy != "":
		stored.CreatedBy, err = record.CreatedBy, cmp.Or(err, checkKeyName(record.CreatedBy))
	}
	var scopeErr, verdictErr error
	stored.Account, scopeErr = caller.scope(record.Account)
	stored.Moderation, verdictErr = verdictNamed(record.Moderation)
	return stored, cmp.Or(scopeErr, verdictErr, err)
}

func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
