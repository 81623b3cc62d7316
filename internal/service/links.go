package service

import (
	"context"
	"strings"
	"time"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/store"
	"github.com/skifflinks/skiff/link"
)

// GetLink returns a link of the caller's account, or for an admin of any.
func (s *Service) GetLink(ctx context.Context, caller Caller, domain, code string) (link.Link, error) {
	at, err := s.currentSite()
	if err != nil {
		return link.Link{}, err
	}
	if err := at.checkDomain(domain); err != nil {
		return link.Link{}, err
	}
	var stored *pb.Link
	if path := new(link.Path); path.Set(code) {
		if err := s.config.Cluster.Barrier(ctx); err != nil {
			return link.Link{}, err
		}
		if err := s.config.State.Read(func(view *store.View) { stored = view.Lookup(0, path).Link }); err != nil {
			return link.Link{}, err
		}
	}
	// A visitor's path may have punctuation glued on; a program must name the code itself.
	if stored == nil || !strings.EqualFold(stored.Code, code) || stored.Account != caller.account && !caller.admin {
		return link.Link{}, link.Errorf(link.NotFound, "no link has the code %.64q; generated codes are case-sensitive", code)
	}
	target := link.Target{ExpiresAt: stored.ExpiresAt}
	return present(at, stored, target.Status(s.config.Now)), nil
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
		Account: stored.Account, CreatedBy: stored.CreatedBy, CreatedAt: time.UnixMilli(stored.CreatedAt).UTC(),
		Title: stored.Title, Tags: append([]string{}, stored.Tags...), RedirectStatus: stored.Status(),
	}
	if stored.ExpiresAt != 0 {
		presented.ExpiresAt = new(time.UnixMilli(stored.ExpiresAt).UTC())
	}
	return presented
}
