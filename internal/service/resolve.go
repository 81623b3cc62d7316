package service

import (
	"bytes"
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/blocklist"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/internal/visit/routing"
	"github.com/skifflinks/skiff/internal/visit/visitor"
	"github.com/skifflinks/skiff/link"
)

// address is a short URL or a code, taken apart. Its path is still escaped, and has no leading slash.
type address struct{ host, path, query string }

// parseAddress gives no host for a code.
func parseAddress(text string) (parsed address) {
	hasPath := strings.Contains(strings.TrimRight(text, "/"), "/")
	shortURL, err := link.ParseDestination(text)
	if err != nil || !hasPath {
		return address{path: text}
	}
	parsed.host = shortURL.Host
	text, _, _ = strings.Cut(strings.SplitN(shortURL.URL, "/", 4)[3], "#")
	parsed.path, parsed.query, _ = strings.Cut(text, "?")
	return parsed
}

// Resolve finds a link as a visitor's request would, from its short URL, or from its code and its domain.
func (s *Service) Resolve(
	ctx context.Context, caller Caller, domain, url string, visitor link.Visitor,
) (resolution link.Resolution, err error) {
	url = strings.TrimSpace(url)
	if url == "" {
		return resolution, link.Errorf(link.InvalidRequest, "url is missing; send a short URL or a code")
	}
	asked := parseAddress(url)
	visitor.Query = cmp.Or(visitor.Query, asked.query)
	visit, err := s.visitOf(visitor)
	if err != nil {
		return resolution, err
	}
	err = s.read(ctx, caller, func(cat *catalog, view *store.View) error {
		number, err := cat.domain(cmp.Or(domain, caller.defaultDomain))
		if err != nil {
			return err
		}
		raw := []byte(asked.path)
		if asked.host != "" {
			number = cat.domainOfHost(asked.host)
			raw = routing.CutBase(raw, pb.PathOf(cat.settings.BaseOf(number)))
			raw = bytes.TrimPrefix(raw, []byte("preview/"))
		}
		var stored *pb.Link
		var segments int
		if path := new(link.Path); routing.SetPath(path, raw) {
			stored, segments = s.config.State.Route(view, number, path)
		}
		rest, isSafe := routing.Rest(raw, segments)
		if !caller.canSee(stored) || stored.Deleted || !isSafe {
			return pb.NoSuchLink(string(raw))
		}
		resolution = s.follow(view, stored, visit, rest)
		resolution.Domain = pb.HostOf(cat.settings.BaseOf(stored.Domain))
		return nil
	})
	return resolution, err
}

// follow says what a visit meets. The rest of its path is nil unless that is forwarded.
func (s *Service) follow(view *store.View, stored *pb.Link, visit *routing.Visit, rest []byte) link.Resolution {
	rule, destination := routing.Match(routing.Compile(stored.ShownRules()), visit)
	if rule == 0 {
		destination = []byte(stored.LongUrl)
	}
	target := link.Target{StartsAt: stored.StartsAt, ExpiresAt: stored.ExpiresAt, Marks: s.config.State.Marks(view, stored)}
	if rest != nil {
		destination = routing.AppendJoined(nil, destination, rest)
		if view.BlockedBy(blocklist.Locate(string(destination))) != "" {
			target.Marks |= link.MarkBlocked
		}
	}
	resolution := link.Resolution{
		Code: stored.Code, Rule: rule, Editable: stored.Editable, ForwardedPath: strings.ToValidUTF8(string(rest), "?"),
		Status: target.Status(func() time.Time { return time.UnixMilli(visit.Now) }),
	}
	if !target.Marks.Guarded() {
		resolution.LongURL = string(destination)
	}
	return resolution
}

// visitOf checks a visitor as a rule's conditions are checked, so that a slip does not pass for a rule that fails to match.
func (s *Service) visitOf(asked link.Visitor) (*routing.Visit, error) {
	valuesOf := func(value string) link.Values {
		if value == "" {
			return nil
		}
		return link.Values{value}
	}
	preferred := string(routing.PreferredLanguage([]byte(asked.Language)))
	known, err := link.When{
		OS: valuesOf(asked.OS), Device: valuesOf(asked.Device), Country: valuesOf(asked.Country), Language: valuesOf(preferred),
	}.Clean()
	if err != nil {
		return nil, err
	}
	at := s.config.Now()
	if asked.At != "" {
		if at, err = link.ParseStart(asked.At); err != nil {
			return nil, link.Errorf(link.InvalidRequest,
				"at %.40q is not an RFC 3339 time with an offset, such as 2031-03-01T12:00:00Z; in a query, write + as %%2B", asked.At)
		}
	}
	system, device := visitor.PlatformOf(asked.UserAgent)
	visit := &routing.Visit{
		OS: cmp.Or(append(known.OS, system)...), Device: cmp.Or(append(known.Device, device)...),
		Language: []byte(cmp.Or(known.Language...)), Query: new(fasthttp.Args), Now: at.UnixMilli(),
	}
	copy(visit.Country[:], cmp.Or(known.Country...))
	visit.Query.Parse(strings.TrimPrefix(asked.Query, "?"))
	return visit, nil
}
