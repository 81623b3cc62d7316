package service

import (
	"cmp"
	"context"
	"time"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/service/qr"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// GetLink returns a link of the caller's account, or for an admin of any.
func (s *Service) GetLink(ctx context.Context, caller Caller, domain, code string) (link.Link, error) {
	found, err := s.GetCountedLink(ctx, caller, domain, code)
	return found.Link, err
}

func (cat *catalog) find(view *store.View, caller Caller, domain, code string) (*pb.Link, error) {
	number, err := cat.domain(cmp.Or(domain, caller.defaultDomain))
	if err != nil {
		return nil, err
	}
	switch record := view.Record(number, code); {
	case caller.canSee(record) && !record.Deleted:
		return record, nil
	case caller.canSee(record.GetBinned().GetLink()):
		return nil, inTheBin(link.NotFound, code)
	default:
		return nil, pb.NoSuchLink(code)
	}
}

// inTheBin is only for those who may see the link.
func inTheBin(reason link.Reason, code string) *link.Error {
	return link.Errorf(reason, "the link %.64q was deleted, and is in the bin; skiff link restore brings it back", code)
}

// QRCode draws a link's short URL.
func (s *Service) QRCode(
	ctx context.Context, caller Caller, domain, code string, options link.QROptions,
) (image []byte, contentType string, err error) {
	style, err := qr.NewStyle(options)
	if err != nil {
		return nil, "", err
	}
	found, err := s.GetLink(ctx, caller, domain, code)
	if err != nil {
		return nil, "", err
	}
	began := time.Now()
	defer func() { s.config.Admission.Charge(admission.BulkRead, time.Since(began)) }()
	return style.Draw(found.ShortURL)
}

// UpdateLink changes a link, and returns it.
func (s *Service) UpdateLink(
	ctx context.Context, caller Caller, domain, code string, patch link.Patch,
) (link.Link, link.Unconfirmed, error) {
	command, err := prepareChange(caller, patch)
	if err == nil && (patch.LongURL.Set || patch.Rules.Set) {
		err = s.prepareEdit(ctx, caller, domain, code, patch, command)
	}
	if err == nil && patch.Password.Set {
		command.PasswordHash = new(string)
		*command.PasswordHash, err = s.hashPassword(ctx, patch.Password.Value, nil)
	}
	if err != nil {
		return link.Link{}, nil, err
	}
	return s.describeChanged(s.changeLink(ctx, caller, domain, code, command))
}

// prepareEdit puts a patch's destinations into a command. A fixed link is refused whatever they are, and at any format
// level. The state machine refuses it too.
func (s *Service) prepareEdit(ctx context.Context, caller Caller, domain, code string, patch link.Patch, command *pb.ChangeLink) error {
	return notWritten(s.read(ctx, caller, func(cat *catalog, view *store.View) error {
		stored, err := cat.find(view, caller, domain, code)
		if err != nil {
			return err
		}
		if !stored.Editable {
			return pb.FixedLink()
		}
		parse := cat.destinationsOn(stored.Domain)
		destination, urlErr := parse(patch.LongURL.Value)
		if patch.LongURL.Set && urlErr != nil {
			return urlErr
		}
		command.LongUrl = pointerIf(patch.LongURL.Set, destination.URL)
		rules, err := link.CleanRules(patch.Rules.Value, parse)
		if patch.Rules.Set {
			command.Rules = &pb.Rules{Rules: pb.StoredRules(rules)}
		}
		return err
	}))
}

// describeChanged takes what change returns for a command whose result has a link.
func (s *Service) describeChanged(
	result *pb.Result, unconfirmed link.Unconfirmed, err error,
) (changed link.Link, _ link.Unconfirmed, _ error) {
	if err != nil {
		return changed, nil, err
	}
	err = s.readLocal(func(cat *catalog, view *store.View) error {
		changed = s.describe(cat, view, result.Link)
		return nil
	})
	return changed, unconfirmed, err
}

func prepareChange(caller Caller, patch link.Patch) (*pb.ChangeLink, error) {
	expiry, expiryErr := millisOf(patch.ExpiresAt.Value, link.ParseExpiry)
	start, startErr := millisOf(patch.StartsAt.Value, link.ParseStart)
	tags, tagsErr := link.CleanTags(patch.Tags.Value)
	moderation, moderationErr := parseModeration(patch.Moderation.Value)
	err := cmp.Or(
		caller.may(WriteLinks, caller.account), expiryErr, startErr, tagsErr, moderationErr,
		link.CheckTitle(patch.Title.Value), checkGuards(patch.Password.Value, patch.MaxClicks.Value),
	)
	if patch.Moderation.Set || patch.Account.Set {
		err = cmp.Or(err, caller.may(ManageCluster, theCluster))
	}
	if patch.Account.Set {
		err = cmp.Or(err, checkAccountName(patch.Account.Value))
	}
	command := &pb.ChangeLink{
		Disabled: optional(patch.Disabled), Title: optional(patch.Title), ForwardQuery: optional(patch.ForwardQuery),
		ExpiresAt: pointerIf(patch.ExpiresAt.Set, expiry), StartsAt: pointerIf(patch.StartsAt.Set, start),
		Moderation: pointerIf(patch.Moderation.Set, moderation),
		MaxClicks:  pointerIf(patch.MaxClicks.Set, uint32(patch.MaxClicks.Value)),
		Account:    optional(patch.Account),
	}
	if patch.Tags.Set {
		command.Tags = &pb.Words{Words: tags}
	}
	return command, err
}

func parseModeration(word link.Status) (pb.Moderation, error) {
	known := []pb.Moderation{
		pb.Moderation_MODERATION_UNSPECIFIED, pb.Moderation_MODERATION_FLAGGED, pb.Moderation_MODERATION_BLOCKED,
	}
	for _, moderation := range known {
		if moderation.Word() == word {
			return moderation, nil
		}
	}
	return 0, link.Errorf(link.InvalidRequest, "moderation %.20q is not known; use flagged, blocked or null", word)
}

func (s *Service) changeLink(
	ctx context.Context, caller Caller, domain, code string, command *pb.ChangeLink,
) (*pb.Result, link.Unconfirmed, error) {
	name, err := s.nameOf(ctx, caller, domain, code)
	if err != nil {
		return nil, nil, err
	}
	command.Domain, command.Code = name.Domain, name.Code
	return s.change(ctx, caller, &pb.Command{Kind: &pb.Command_ChangeLink{ChangeLink: command}})
}

// nameOf returns how a command names the link that a call does.
func (s *Service) nameOf(ctx context.Context, caller Caller, domain, code string) (*pb.LinkName, error) {
	domain = cmp.Or(domain, caller.defaultDomain)
	cat, err := s.catalogWith(ctx, caller, domain)
	if err != nil {
		return nil, err
	}
	number, err := cat.domain(domain)
	if err != nil {
		return nil, err
	}
	if isPath := new(link.Path).Set(code); !isPath {
		return nil, pb.NoSuchLink(code)
	}
	return &pb.LinkName{Domain: number, Code: code}, nil
}

func optional[T any](change link.Change[T]) *T { return pointerIf(change.Set, change.Value) }

func pointerIf[T any](set bool, value T) *T {
	if !set {
		return nil
	}
	return new(value)
}
