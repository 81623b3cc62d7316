package fsm

import (
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// The checks here return a refusal, or nil.

func (a *applier) defaultExpiry(created *pb.Link) {
	lifetime := a.settings.LifetimeOn(created.Domain)
	if created.ExpiresAt == 0 && lifetime != 0 && !link.IsPermanent(created.Status()) {
		created.ExpiresAt = a.progress.Time + lifetime*1000
	}
}

func (a *applier) checkExpiry(stored *pb.Link, expiry int64) *pb.Result {
	now := a.progress.Time
	longest := a.settings.MaxLifetime
	switch {
	case expiry != 0 && expiry <= now:
		return refuse(link.InvalidExpiry, "expires_at is in the past; choose a time in the future")
	case link.IsPermanent(stored.Status()) && expiry != 0:
		return refuse(link.InvalidExpiry, "browsers remember a %d redirect, so it cannot expire; "+
			"use 302 or 307, or leave out expires_at", stored.Status())
	case longest != 0 && (expiry == 0 || expiry > now+longest*1000):
		return refuse(link.InvalidExpiry, "links here last for at most %d seconds; "+
			"choose an earlier expires_at, and no permanent redirect", longest)
	default:
		return nil
	}
}

// checkOptions refuses options that contradict each other.
func checkOptions(stored *pb.Link) *pb.Result {
	restricted := stored.ExpiresAt != 0 || stored.StartsAt != 0 || stored.PasswordHash != "" || stored.MaxClicks != 0
	switch {
	case restricted && link.IsPermanent(stored.Status()):
		return refuse(link.InvalidRequest, "browsers remember a %d redirect, "+
			"so it cannot have expires_at, starts_at, a password or max_clicks; use 302 or 307", stored.Status())
	case (stored.Editable || len(stored.Rules) > 0) && link.IsPermanent(stored.Status()):
		return refuse(link.InvalidRequest, "browsers remember a %d redirect, "+
			"so it cannot be editable or have rules; use 302 or 307", stored.Status())
	case stored.ForwardPath && !stored.Deleted && !takesPaths(stored):
		return refuse(link.InvalidURL, "forward_path needs destinations with a host and a path, such as https://example.com/bugs")
	case stored.ExpiresAt != 0 && stored.StartsAt >= stored.ExpiresAt:
		return refuse(link.InvalidExpiry, "the link would expire before it starts; "+
			"choose a later expires_at or an earlier starts_at")
	default:
		return nil
	}
}

// takesPaths reports whether each destination has a host, which nothing that is added to its path can change.
func takesPaths(stored *pb.Link) bool {
	for destination := range stored.Destinations {
		_, rest, _ := strings.Cut(destination, ":")
		address, hasSlashes := strings.CutPrefix(rest, "//")
		if !hasSlashes || strings.IndexAny(address+"/", "/?#") == 0 {
			return false
		}
	}
	return true
}

func (a *applier) checkEditable(created *pb.Link) *pb.Result {
	if !created.Editable || a.settings.RulesOf(created.Domain).GetEditable() != "" {
		return nil
	}
	return refuse(link.Forbidden, "links on %[1]s cannot be editable; make a fixed one, or ask an admin to run: "+
		"skiff domain update %[1]s --editable allowed", pb.HostOf(a.settings.BaseOf(created.Domain)))
}

func (a *applier) checkBlocklist(created *pb.Link) *pb.Result {
	if entry := blockedBy(&a.tx.View, a.settings, created); entry != "" {
		return refuse(link.BlockedDomain, "the destination is on this service's blocklist, as %.200s", entry)
	}
	return nil
}
