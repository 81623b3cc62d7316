package service

import (
	"cmp"
	"context"
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/service/qr"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// GetLink returns a link of the caller's account, or for an admin of any.
func (s *Service) GetLink(ctx context.Context, caller Caller, domain, code string) (found link.Link, err error) {
	err = s.read(ctx, caller, func(at *site, view *store.View) error {
		stored, err := at.find(view, caller, domain, code)
		if err == nil {
			found = s.describe(at, view, stored)
		}
		return err
	})
	return found, err
}

func (at *site) find(view *store.View, caller Caller, domain, code string) (*pb.Link, error) {
	number, err := at.domain(domain)
	if err != nil {
		return nil, err
	}
	if stored := view.Link(number, code); caller.sees(stored) {
		return stored, nil
	}
	return nil, pb.NoSuchLink(code)
}

// Resolve finds a link as a visitor's request would, from its short URL, or from its code and its domain.
func (s *Service) Resolve(ctx context.Context, caller Caller, domain, url string) (resolution link.Resolution, err error) {
	raw := strings.TrimSpace(url)
	if raw == "" {
		return resolution, link.Errorf(link.InvalidRequest, "url is missing; send a short URL or a code")
	}
	var host string
	if parsed, err := link.ParseDestination(raw); err == nil && strings.Contains(strings.TrimRight(raw, "/"), "/") {
		host, raw = parsed.Host, strings.SplitN(parsed.URL, "/", 4)[3]
		raw = strings.TrimPrefix(raw[:strings.IndexAny(raw+"?", "?#")], "preview/")
	}
	err = s.read(ctx, caller, func(at *site, view *store.View) error {
		number, err := at.domain(domain)
		if err != nil {
			return err
		}
		if host != "" {
			number = at.domainAt(host)
		}
		var stored *pb.Link
		if path := new(link.Path); path.SetEscaped([]byte(raw)) {
			stored = view.Lookup(number, path).Link
		}
		if !caller.sees(stored) || stored.Deleted {
			return pb.NoSuchLink(raw)
		}
		resolution = link.Resolution{Code: stored.Code, Domain: pb.HostOf(at.settings.BaseOf(stored.Domain)), Status: s.statusOf(view, stored)}
		if !s.config.State.Marks(view, stored).Guarded() {
			resolution.LongURL = stored.LongUrl
		}
		return nil
	})
	return resolution, err
}

// QRCode draws a link's short URL, as "png", which is the default, or "svg".
func (s *Service) QRCode(ctx context.Context, caller Caller, domain, code, format string) (image []byte, contentType string, err error) {
	draw, contentType := qr.PNG, "image/png"
	if format == "svg" {
		draw, contentType = qr.SVG, "image/svg+xml"
	} else if format != "" && format != "png" {
		return nil, "", link.Errorf(link.InvalidRequest, "the format %.20q is not known; use png or svg", format)
	}
	found, err := s.GetLink(ctx, caller, domain, code)
	if len(found.ShortURL) > qr.MaxBytes {
		err = link.Errorf(link.InvalidRequest, "the short URL has %d bytes, and a QR code holds %d; make a link with a shorter code", len(found.ShortURL), qr.MaxBytes)
	}
	if err == nil {
		image, err = draw(found.ShortURL)
	}
	return image, contentType, err
}

// ErrImmutable answers any attempt to change a destination.
func ErrImmutable() error {
	return link.Errorf(link.ImmutableDestination, "a link's destination never changes, since its code may be in print; make a new link, and disable this one")
}

// UpdateLink changes a link, and returns it.
func (s *Service) UpdateLink(ctx context.Context, caller Caller, domain, code string, patch link.Patch) (updated link.Link, unconfirmed link.Unconfirmed, err error) {
	command, err := prepareChange(caller, patch)
	if err == nil && patch.Password.Set {
		command.PasswordHash = new(string)
		*command.PasswordHash, err = s.hashPassword(ctx, patch.Password.Value, nil)
	}
	if err != nil {
		return updated, nil, err
	}
	result, unconfirmed, err := s.changeLink(ctx, caller, domain, code, command)
	if err != nil {
		return updated, nil, err
	}
	err = s.readLocal(func(at *site, view *store.View) error {
		updated = s.describe(at, view, result.Link)
		return nil
	})
	return updated, unconfirmed, err
}

func prepareChange(caller Caller, patch link.Patch) (*pb.ChangeLink, error) {
	expiry, expiryErr := millisOf(patch.ExpiresAt.Value, link.ParseExpiry)
	start, startErr := millisOf(patch.StartsAt.Value, link.ParseStart)
	tags, tagsErr := link.CleanTags(patch.Tags.Value)
	verdict, verdictErr := verdictNamed(patch.Moderation.Value)
	err := cmp.Or(expiryErr, startErr, tagsErr, verdictErr, link.CheckTitle(patch.Title.Value), checkGuards(patch.Password.Value, patch.MaxClicks.Value), caller.requireWriter())
	if patch.Moderation.Set {
		err = cmp.Or(err, caller.requireAdmin())
	}
	command := &pb.ChangeLink{
		Disabled: optional(patch.Disabled), Title: optional(patch.Title), ForwardQuery: optional(patch.ForwardQuery),
		ExpiresAt: when(patch.ExpiresAt.Set, expiry), StartsAt: when(patch.StartsAt.Set, start),
		Moderation: when(patch.Moderation.Set, verdict), MaxClicks: when(patch.MaxClicks.Set, uint32(patch.MaxClicks.Value)),
	}
	if patch.Tags.Set {
		command.Tags = &pb.Words{Words: tags}
	}
	return command, err
}

func verdictNamed(word link.Status) (pb.Moderation, error) {
	for _, verdict := range []pb.Moderation{pb.Moderation_MODERATION_UNSPECIFIED, pb.Moderation_MODERATION_FLAGGED, pb.Moderation_MODERATION_BLOCKED} {
		if verdict.Word() == word {
			return verdict, nil
		}
	}
	return 0, link.Errorf(link.InvalidRequest, "moderation %.20q is not known; use flagged, blocked or null", word)
}

// DeleteLink removes a link for good. Its code stays taken.
func (s *Service) DeleteLink(ctx context.Context, caller Caller, domain, code string) (link.Unconfirmed, error) {
	_, unconfirmed, err := s.changeLink(ctx, caller, domain, code, &pb.ChangeLink{Delete: true})
	return unconfirmed, err
}

func (s *Service) changeLink(ctx context.Context, caller Caller, domain, code string, command *pb.ChangeLink) (*pb.Result, link.Unconfirmed, error) {
	at, err := s.siteWith(ctx, caller, domain)
	if err != nil {
		return nil, nil, err
	}
	if command.Domain, err = at.domain(domain); err != nil {
		return nil, nil, err
	}
	if command.Code = code; !new(link.Path).Set(code) {
		return nil, nil, pb.NoSuchLink(code)
	}
	return s.change(ctx, caller, &pb.Command{Kind: &pb.Command_ChangeLink{ChangeLink: command}})
}

// UpdateTag turns all of an account's links with a tag off or on, and counts those that changed.
func (s *Service) UpdateTag(ctx context.Context, caller Caller, account, tag string, disabled link.Change[bool]) (changed int, unconfirmed link.Unconfirmed, err error) {
	account, scopeErr := caller.scope(account)
	tags, tagErr := link.CleanTags([]string{tag})
	if err := cmp.Or(scopeErr, tagErr); err != nil {
		return 0, nil, err
	}
	if !disabled.Set {
		return 0, nil, link.Errorf(link.InvalidRequest, "disabled is missing; send true or false")
	}
	unconfirmed, err = s.changeInSteps(ctx, caller, func(last *pb.Result) *pb.Command {
		if changed += int(last.GetChanged()); last != nil && last.Next == 0 {
			return nil
		}
		return &pb.Command{Kind: &pb.Command_ChangeTag{ChangeTag: &pb.ChangeTag{Account: account, Tag: tags[0], Disabled: disabled.Value, Before: last.GetNext()}}}
	})
	return changed, unconfirmed, err
}

func optional[T any](change link.Change[T]) *T { return when(change.Set, change.Value) }

func when[T any](set bool, value T) *T {
	if !set {
		return nil
	}
	return new(value)
}
