package service

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/store"
	"github.com/skifflinks/skiff/link"
)

const (
	// receiptHashSize keeps receipts small, and a collision out of anyone's reach.
	receiptHashSize = 16
	maxSuggestions  = 3
)

// CreateLink makes a link. If the idempotency key is not "" and was used with
// the same draft before, it returns that link as it was made, and replayed.
func (s *Service) CreateLink(ctx context.Context, caller Caller, draft link.Draft, idempotencyKey string) (created link.Link, replayed bool, err error) {
	at, err := s.admitCreate(caller, idempotencyKey)
	if err != nil {
		return link.Link{}, false, err
	}
	command, err := prepareCreate(at, caller, draft)
	if err != nil {
		return link.Link{}, false, err
	}
	if idempotencyKey != "" {
		command.IdempotencyHash, command.RequestHash = hashFields(caller.account, idempotencyKey), hashLink(command.Link)
	}
	results, err := s.create(ctx, at, []*pb.CreateLink{command})
	if err != nil {
		return link.Link{}, false, err
	}
	created, err = conclude(at, command.Link, results[0])
	if link.ReasonOf(err) == link.AliasTaken {
		err = &link.Error{Reason: link.AliasTaken, Message: err.Error(), Suggestions: s.suggest(ctx, draft.Alias)}
	}
	return created, results[0].Replayed, err
}

func (s *Service) admitCreate(caller Caller, idempotencyKey string) (*site, error) {
	if err := caller.requireWriter(); err != nil {
		return nil, err
	}
	if len(idempotencyKey) > link.MaxIdempotencyKeyBytes {
		return nil, link.Errorf(link.InvalidRequest, "the Idempotency-Key has %d bytes; the limit is %d", len(idempotencyKey), link.MaxIdempotencyKeyBytes)
	}
	return s.currentSite()
}

// create proposes commands together, and again with new codes those whose generated code was taken.
func (s *Service) create(ctx context.Context, at *site, creates []*pb.CreateLink) ([]*pb.Result, error) {
	results := make([]*pb.Result, len(creates))
	for {
		var commands []*pb.Command
		var places []int
		for i, command := range creates {
			if results[i] != nil && !results[i].CodeTaken {
				continue
			}
			if !command.Alias {
				var err error
				if command.Link.Code, err = s.nextCode(ctx, at); err != nil {
					return nil, err
				}
			}
			commands, places = append(commands, &pb.Command{Kind: &pb.Command_CreateLink{CreateLink: command}}), append(places, i)
		}
		if commands == nil {
			return results, nil
		}
		outcome, err := s.config.Cluster.Propose(ctx, commands...)
		if err != nil {
			return nil, err
		}
		for i, result := range outcome.Results {
			results[places[i]] = result
		}
	}
}

// conclude joins what was asked for with what the cluster decided.
func conclude(at *site, asked *pb.Link, result *pb.Result) (link.Link, error) {
	if result.Refusal != nil {
		return link.Link{}, result.Refusal.Err()
	}
	asked.CreatedAt, asked.ExpiresAt = result.Created.CreatedAt, result.Created.ExpiresAt
	if result.Replayed {
		asked.Code, asked.CreatedBy = result.Created.Code, result.Created.CreatedBy
	}
	return present(at, asked, link.StatusActive), nil
}

// prepareCreate checks all that can be checked without the cluster's state.
func prepareCreate(at *site, caller Caller, draft link.Draft) (*pb.CreateLink, error) {
	if err := at.checkDomain(draft.Domain); err != nil {
		return nil, err
	}
	destination, err := link.ParseDestination(draft.LongURL)
	if err != nil {
		return nil, err
	}
	if destination.Host == at.base.Host {
		return nil, link.Errorf(link.InvalidURL, "the URL is on this shortener's own site, %s; shorten the final address", at.base.Host)
	}
	stored := &pb.Link{LongUrl: destination.URL, Account: caller.account, CreatedBy: caller.keyName, Title: draft.Title}
	if draft.Alias != "" {
		if err := link.CheckAlias(draft.Alias, at.settings.ReservedWords); err != nil {
			return nil, err
		}
		stored.Code, stored.AnyCase = draft.Alias, true
	}
	if stored.ExpiresAt, err = expiryMillis(draft.ExpiresAt); err != nil {
		return nil, err
	}
	if err := link.CheckTitle(draft.Title); err != nil {
		return nil, err
	}
	if stored.Tags, err = link.CleanTags(draft.Tags); err != nil {
		return nil, err
	}
	if status := draft.RedirectStatus; status != 0 && status != http.StatusFound {
		if err := link.CheckRedirectStatus(status); err != nil {
			return nil, err
		}
		stored.RedirectStatus = uint32(status)
	}
	return &pb.CreateLink{Link: stored, Alias: draft.Alias != ""}, nil
}

// expiryMillis returns zero for "", which is never.
func expiryMillis(text string) (int64, error) {
	if text == "" {
		return 0, nil
	}
	expiry, err := link.ParseExpiry(text)
	return expiry.UnixMilli(), err
}

// hashLink is the same for two requests that ask for the same link, however they spell it.
func hashLink(asked *pb.Link) []byte {
	return hashFields(asked.LongUrl, asked.Code, strconv.FormatInt(asked.ExpiresAt, 10), asked.Title, strings.Join(asked.Tags, "\n"), strconv.Itoa(asked.Status()))
}

// hashFields is part of the stored format. No field but the last may hold a zero byte.
func hashFields(fields ...string) []byte {
	hash := sha256.Sum256([]byte(strings.Join(fields, "\x00")))
	return hash[:receiptHashSize]
}

// suggest returns aliases like a taken one that are free, as far as this node can tell.
func (s *Service) suggest(ctx context.Context, taken string) []string {
	_ = s.config.Cluster.Barrier(ctx) // without it a suggestion is only likelier to be taken
	var free []string
	var path link.Path
	err := s.readLocal(func(at *site, view *store.View) error {
		for number := 2; number < 1e6 && len(free) < maxSuggestions; number += 1 + number/10 {
			suffix := fmt.Sprintf("-%d", number)
			candidate := taken[:min(len(taken), link.MaxAliasLength-len(suffix))] + suffix
			if link.CheckAlias(candidate, at.settings.ReservedWords) == nil && path.Set(candidate) && view.Lookup(0, &path).Oldest == 0 {
				free = append(free, candidate)
			}
		}
		return nil
	})
	if err != nil {
		return nil
	}
	return free
}
