package service

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/qr"
	"github.com/skifflinks/skiff/internal/store"
	"github.com/skifflinks/skiff/link"
)

// GetLink returns a link of the caller's account, or for an admin of any.
func (s *Service) GetLink(ctx context.Context, caller Caller, domain, code string) (found link.Link, err error) {
	err = s.read(ctx, func(at *site, view *store.View) error {
		stored := view.Link(0, code)
		if !caller.sees(stored) {
			return cmp.Or(at.checkDomain(domain), error(pb.NoSuchLink(code)))
		}
		found = s.describe(at, view, stored)
		return at.checkDomain(domain)
	})
	return found, err
}

// Resolve finds a link as a visitor's request would, from its short URL or its code.
func (s *Service) Resolve(ctx context.Context, caller Caller, url string) (resolution link.Resolution, err error) {
	raw := strings.TrimSpace(url)
	if raw == "" {
		return resolution, link.Errorf(link.InvalidRequest, "url is missing; send a short URL or a code")
	}
	if parsed, err := link.ParseDestination(raw); err == nil && strings.Contains(strings.TrimRight(raw, "/"), "/") {
		raw = strings.SplitN(parsed.URL, "/", 4)[3]
		raw = strings.TrimPrefix(raw[:strings.IndexAny(raw+"?", "?#")], "preview/")
	}
	err = s.read(ctx, func(at *site, view *store.View) error {
		var stored *pb.Link
		if path := new(link.Path); path.SetEscaped([]byte(raw)) {
			stored = view.Lookup(0, path).Link
		}
		if !caller.sees(stored) || stored.Deleted {
			return pb.NoSuchLink(raw)
		}
		resolution = link.Resolution{Code: stored.Code, LongURL: stored.LongUrl, Status: s.describe(at, view, stored).Status}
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
	expiry, expiryErr := expiryMillis(patch.ExpiresAt.Value)
	tags, tagsErr := link.CleanTags(patch.Tags.Value)
	if err := cmp.Or(expiryErr, tagsErr, link.CheckTitle(patch.Title.Value)); err != nil {
		return nil, err
	}
	command := &pb.ChangeLink{Disabled: optional(patch.Disabled), Title: optional(patch.Title)}
	if patch.ExpiresAt.Set {
		command.ExpiresAt = &expiry
	}
	if patch.Tags.Set {
		command.Tags = &pb.Words{Words: tags}
	}
	if patch.Moderation.Set {
		for _, verdict := range []pb.Moderation{pb.Moderation_MODERATION_UNSPECIFIED, pb.Moderation_MODERATION_FLAGGED, pb.Moderation_MODERATION_BLOCKED} {
			if verdict.Word() == patch.Moderation.Value {
				command.Moderation = &verdict
				return command, caller.requireAdmin()
			}
		}
		return nil, link.Errorf(link.InvalidRequest, "moderation %.20q is not known; use flagged, blocked or null", patch.Moderation.Value)
	}
	return command, nil
}

// DeleteLink removes a link for good. Its code stays taken.
func (s *Service) DeleteLink(ctx context.Context, caller Caller, domain, code string) (link.Unconfirmed, error) {
	_, unconfirmed, err := s.changeLink(ctx, caller, domain, code, &pb.ChangeLink{Delete: true})
	return unconfirmed, err
}

func (s *Service) changeLink(ctx context.Context, caller Caller, domain, code string, command *pb.ChangeLink) (*pb.Result, link.Unconfirmed, error) {
	at, err := s.currentSite()
	if err != nil {
		return nil, nil, err
	}
	if err := at.checkDomain(domain); err != nil {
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

func optional[T any](change link.Change[T]) *T {
	if !change.Set {
		return nil
	}
	return &change.Value
}

func timeOf(millis int64) time.Time { return time.UnixMilli(millis).UTC() }

func (s *Service) describe(at *site, view *store.View, stored *pb.Link) link.Link {
	target := link.Target{ExpiresAt: stored.ExpiresAt, Marks: s.config.State.Marks(view, stored)}
	return present(at, stored, target.Status(s.config.Now))
}

func (at *site) checkDomain(domain string) error {
	if domain != "" && !strings.EqualFold(domain, at.base.Host) {
		return link.Errorf(link.InvalidRequest, "the domain %.255q is not one of this cluster's; leave it out, or use %s", domain, at.base.Host)
	}
	return nil
}

func present(at *site, stored *pb.Link, status link.Status) link.Link {
	presented := link.Link{
		Code: stored.Code, Domain: at.base.Host, ShortURL: at.base.URL + "/" + stored.Code, LongURL: stored.LongUrl, Status: status,
		Account: stored.Account, CreatedBy: stored.CreatedBy, CreatedAt: timeOf(stored.CreatedAt),
		Title: stored.Title, Tags: append([]string{}, stored.Tags...), RedirectStatus: stored.Status(),
		Disabled: stored.Disabled, Moderation: stored.Moderation.Word(),
	}
	if stored.ExpiresAt != 0 {
		presented.ExpiresAt = new(timeOf(stored.ExpiresAt))
	}
	return presented
}
