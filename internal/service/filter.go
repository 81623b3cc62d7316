package service

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// pageBytes ends a page of very large items early, so that it fits in a gRPC message.
const pageBytes = link.MaxBulkBodyBytes * 3 / 4

// answerSize allows for the short URL, in which each byte of the code may be escaped.
func answerSize(stored *pb.Link) int { return proto.Size(stored) + 3*len(stored.Code) + 600 }

// linkFilter is a checked link.Query. The account and the tag choose an index, and the rest filters it.
type linkFilter struct {
	account, tag string
	text         string
	domain       *uint32
	status       link.Status
	statusOf     func(*pb.Link) link.Status
}

func (s *Service) newLinkFilter(cat *catalog, view *store.View, caller Caller, query link.Query) (linkFilter, error) {
	filter := linkFilter{
		text: strings.ToLower(strings.TrimSpace(query.Text)), status: query.Status,
		statusOf: func(stored *pb.Link) link.Status { return s.statusOf(view, stored) },
	}
	account, scopeErr := caller.scope(query.Account)
	domain, domainErr := cat.domain(query.Domain)
	statuses := []link.Status{
		"", link.StatusActive, link.StatusFlagged, link.StatusScheduled, link.StatusExhausted,
		link.StatusExpired, link.StatusDisabled, link.StatusBlocked,
	}
	switch err := cmp.Or(scopeErr, domainErr); {
	case err != nil:
		return filter, err
	case view.Account(account) == nil:
		return filter, pb.NoSuchAccount(account)
	case !slices.Contains(statuses, query.Status):
		return filter, link.Errorf(link.InvalidRequest,
			"the status %.20q is not known; use one of %v", query.Status, statuses[1:])
	}
	filter.account = account
	if query.Domain != "" {
		filter.domain = &domain
	}
	if query.Tag != "" {
		tags, err := link.CleanTags([]string{query.Tag})
		if err != nil {
			return filter, err
		}
		filter.tag = tags[0]
	}
	return filter, nil
}

// narrowsIndex reports whether some links of the chosen index may not match.
func (f linkFilter) narrowsIndex() bool { return f.text != "" || f.domain != nil || f.status != "" }

func (f linkFilter) matches(stored *pb.Link) bool {
	if f.domain != nil && *f.domain != stored.Domain {
		return false
	}
	if f.text != "" {
		searchable := strings.ToLower(stored.Code + "\n" + stored.Title + "\n" + stored.LongUrl)
		if !strings.Contains(searchable, f.text) {
			return false
		}
	}
	if f.status == "" {
		return true
	}
	return !stored.Deleted && f.statusOf(stored) == f.status
}
