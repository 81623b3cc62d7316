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

// selection is a checked link.Query. The account and the tag choose an index, and the rest filters it.
type selection struct {
	account, tag string
	text         string
	domain       *uint32
	status       link.Status
	statusOf     func(*pb.Link) link.Status
}

func (s *Service) newSelection(at *site, view *store.View, caller Caller, query link.Query) (selection, error) {
	wanted := selection{
		text: strings.ToLower(strings.TrimSpace(query.Text)), status: query.Status,
		statusOf: func(stored *pb.Link) link.Status { return s.statusOf(view, stored) },
	}
	account, scopeErr := caller.scope(query.Account)
	domain, domainErr := at.domain(query.Domain)
	statuses := []link.Status{"", link.StatusActive, link.StatusFlagged, link.StatusScheduled, link.StatusExhausted, link.StatusExpired, link.StatusDisabled, link.StatusBlocked}
	switch err := cmp.Or(scopeErr, domainErr); {
	case err != nil:
		return wanted, err
	case view.Account(account) == nil:
		return wanted, pb.NoSuchAccount(account)
	case !slices.Contains(statuses, query.Status):
		return wanted, link.Errorf(link.InvalidRequest, "the status %.20q is not known; use one of %v", query.Status, statuses[1:])
	}
	if wanted.account = account; query.Domain != "" {
		wanted.domain = &domain
	}
	if query.Tag != "" {
		tags, err := link.CleanTags([]string{query.Tag})
		if err != nil {
			return wanted, err
		}
		wanted.tag = tags[0]
	}
	return wanted, nil
}

func (w selection) filters() bool { return w.text != "" || w.domain != nil || w.status != "" }

func (w selection) matches(stored *pb.Link) bool {
	return (w.domain == nil || *w.domain == stored.Domain) &&
		(w.text == "" || strings.Contains(strings.ToLower(stored.Code+"\n"+stored.Title+"\n"+stored.LongUrl), w.text)) &&
		(w.status == "" || !stored.Deleted && w.statusOf(stored) == w.status)
}
