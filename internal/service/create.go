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
	at, err := s.currentSite()
	if err != nil {
		return link.Link{}, false, err
	}
	command, err := prepareCreate(at, caller, draft, idempotencyKey)
	if err != nil {
		return link.Link{}, false, err
	}
	stored, result := command.Link, &pb.Result{CodeTaken: true}
	for err == nil && result.CodeTaken {
		if !command.Alias {
			if stored.Code, err = s.nextCode(ctx, at); err != nil {
				break
			}
		}
		result, err = propose(ctx, s.config.Cluster, &pb.Command{Kind: &pb.Command_CreateLink{CreateLink: command}})
	}
	if link.ReasonOf(err) == link.AliasTaken {
		err = &link.Error{Reason: link.AliasTaken, Message: err.Error(), Suggestions: s.suggest(ctx, stored.Code)}
	}
	if err != nil {
		return link.Link{}, false, err
	}
	stored.CreatedAt, stored.ExpiresAt = result.Created.CreatedAt, result.Created.ExpiresAt
	if result.Replayed {
		stored.Code, stored.CreatedBy = result.Created.Code, result.Created.CreatedBy
	}
	return present(at, stored, link.StatusActive), result.Replayed, nil
}

// prepareCreate checks all that can be checked without the cluster's state.
func prepareCreate(at *site, caller Caller, draft link.Draft, idempotencyKey string) (*pb.CreateLink, error) {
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
		if err := link.CheckAlias(draft.Alias, nil); err != nil {
			return nil, err
		}
		stored.Code, stored.AnyCase = draft.Alias, true
	}
	if draft.ExpiresAt != "" {
		expiry, err := link.ParseExpiry(draft.ExpiresAt)
		if err != nil {
			return nil, err
		}
		stored.ExpiresAt = expiry.UnixMilli()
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
		if link.IsPermanent(status) && stored.ExpiresAt != 0 {
			return nil, link.Errorf(link.InvalidExpiry, "browsers remember a %d redirect, so it cannot expire; use 302 or 307, or leave out expires_at", status)
		}
		stored.RedirectStatus = uint32(status)
	}

	command := &pb.CreateLink{Link: stored, Alias: draft.Alias != ""}
	if len(idempotencyKey) > link.MaxIdempotencyKeyBytes {
		return nil, link.Errorf(link.InvalidRequest, "the Idempotency-Key has %d bytes; the limit is %d", len(idempotencyKey), link.MaxIdempotencyKeyBytes)
	}
	if idempotencyKey != "" {
		command.IdempotencyHash = hashFields(caller.account, idempotencyKey)
		command.RequestHash = hashFields(stored.LongUrl, stored.Code, strconv.FormatInt(stored.ExpiresAt, 10),
			stored.Title, strings.Join(stored.Tags, "\n"), strconv.Itoa(stored.Status()))
	}
	return command, nil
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
	err := s.config.State.Read(func(view *store.View) {
		for number := 2; number < 1e6 && len(free) < maxSuggestions; number += 1 + number/10 {
			suffix := fmt.Sprintf("-%d", number)
			candidate := taken[:min(len(taken), link.MaxAliasLength-len(suffix))] + suffix
			if link.CheckAlias(candidate, nil) == nil && path.Set(candidate) && view.Lookup(0, &path).Oldest == 0 {
				free = append(free, candidate)
			}
		}
	})
	if err != nil {
		return nil
	}
	return free
}
