package service

import (
	"cmp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/search"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// pageBytes ends a page of very large items early, so that it fits in a gRPC message.
const pageBytes = link.MaxBulkBodyBytes * 3 / 4

// answerSize allows for the short URL, in which each byte of the code may be escaped.
func answerSize(stored *pb.Link) int { return proto.Size(stored) + 3*len(stored.Code) + 600 }

// linkFilter is a checked link.Query. The account and the tag choose lists, and the criteria filter them.
type linkFilter struct {
	lists []store.List
	search.Criteria
	// createdBy is not in the search index.
	createdBy string
	statusOf  func(*pb.Link) link.Status
}

func (s *Service) newLinkFilter(cat *catalog, view *store.View, caller Caller, query link.Query) (*linkFilter, error) {
	filter := &linkFilter{
		Criteria: search.Criteria{
			Words: search.ParseWords(query.Text, cat.settings), Status: query.Status, Now: s.config.Now().UnixMilli(),
		},
		statusOf: func(stored *pb.Link) link.Status { return s.statusOf(view, stored) },
	}
	accounts, scopeErr := accountsOf(view, caller, query.Account)
	domain, domainErr := cat.domain(query.Domain)
	statuses := []link.Status{
		"", link.StatusActive, link.StatusFlagged, link.StatusScheduled, link.StatusExhausted,
		link.StatusExpired, link.StatusDisabled, link.StatusBlocked,
	}
	switch err := cmp.Or(scopeErr, domainErr); {
	case err != nil:
		return nil, err
	case !slices.Contains(statuses, query.Status):
		return nil, link.Errorf(link.InvalidRequest,
			"the status %.20q is not known; use one of %v", query.Status, statuses[1:])
	}
	filter.createdBy = strings.TrimSpace(query.CreatedBy)
	filter.Suspended = slices.ContainsFunc(accounts, (*pb.Account).GetSuspended)
	if query.Domain != "" {
		filter.Domain = &domain
	}
	if query.Tag != "" {
		var err error
		if query.Tag, err = cleanTag(query.Tag); err != nil {
			return nil, err
		}
	}
	for _, account := range accounts {
		spellings, err := spellingsOf(view, account.Name, query.Tag)
		if err != nil {
			return nil, err
		}
		filter.lists = append(filter.lists, listsOf(account.Name, spellings)...)
	}
	if query.LongURL != "" {
		destination, err := link.ParseDestinationWith(query.LongURL, cat.schemes)
		if err != nil {
			return nil, err
		}
		filter.Destinations = []string{destination.URL}
	}
	return filter, nil
}

// accountsOf returns the accounts that a query names, if the caller may read their links.
func accountsOf(view *store.View, caller Caller, name string) ([]*pb.Account, error) {
	if name == link.AllAccounts {
		return view.Accounts(), caller.may(ReadLinks, link.AllAccounts)
	}
	name, err := caller.scope(ReadLinks, name)
	if err != nil {
		return nil, err
	}
	account := view.Account(name)
	if account == nil {
		return nil, pb.NoSuchAccount(name)
	}
	return []*pb.Account{account}, nil
}

// narrowsList reports whether some links of the chosen list may not match.
func (f *linkFilter) narrowsList() bool {
	return !f.Words.IsEmpty() || f.Domain != nil || f.Status != "" || f.Destinations != nil || f.createdBy != ""
}

func (f *linkFilter) matches(stored *pb.Link) bool {
	switch {
	case f.Domain != nil && *f.Domain != stored.Domain:
		return false
	case f.Destinations != nil && !slices.Contains(f.Destinations, stored.LongUrl):
		return false
	case f.createdBy != "" && f.createdBy != stored.CreatedById && !strings.EqualFold(f.createdBy, stored.CreatedBy):
		return false
	case !f.Words.Match(stored):
		return false
	default:
		return f.Status == "" || !stored.Deleted && f.statusOf(stored) == f.Status
	}
}
