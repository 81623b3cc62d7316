package service

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// receiptHashSize keeps receipts small, and a collision out of anyone's reach.
const receiptHashSize = 16

// Created is the answer to a create.
type Created struct {
	Link link.Link
	// Replayed says that this is the first answer to an idempotency key again, and Reused that the link was there before.
	Replayed, Reused bool
}

// CreateLink makes a link. If the idempotency key is not "" and was used with
// the same draft before, it returns that link as it was made.
func (s *Service) CreateLink(ctx context.Context, caller Caller, draft link.Draft, idempotencyKey string) (Created, error) {
	cat, err := s.checkCreate(ctx, caller, idempotencyKey, draft.Domain)
	if err != nil {
		return Created{}, err
	}
	command, err := prepareCreate(cat, caller, draft)
	if err != nil {
		return Created{}, err
	}
	if idempotencyKey != "" {
		command.IdempotencyHash = hashFields(caller.account, idempotencyKey)
	}
	command.Link.PasswordHash, err = s.hashPassword(ctx, draft.Password, command.IdempotencyHash)
	if err != nil {
		return Created{}, err
	}
	if idempotencyKey != "" {
		command.RequestHash = hashCreate(command, draft.Editable)
		if draft.Reuse {
			command.RequestHash = hashFields("reuse", string(command.RequestHash))
		}
	}
	commands := []*pb.CreateLink{command}
	if err := s.findReusable(ctx, caller, commands); err != nil {
		return Created{}, err
	}
	results, err := s.create(ctx, caller, cat, commands)
	if err != nil {
		return Created{}, err
	}
	created, err := s.created(cat, command.Link, results[0])
	if link.ReasonOf(err) == link.AliasTaken {
		err = s.explainTaken(ctx, caller, command.Link, err)
	}
	return created, err
}

func (s *Service) checkCreate(
	ctx context.Context, caller Caller, idempotencyKey string, domains ...string,
) (*catalog, error) {
	if err := caller.may(WriteLinks, caller.account); err != nil {
		return nil, err
	}
	if len(idempotencyKey) > link.MaxIdempotencyKeyBytes {
		return nil, link.Errorf(link.InvalidRequest,
			"the Idempotency-Key has %d bytes; the limit is %d", len(idempotencyKey), link.MaxIdempotencyKeyBytes)
	}
	if slices.Contains(domains, "") {
		domains = append(domains, caller.defaultDomain)
	}
	return s.catalogWith(ctx, caller, domains...)
}

// create proposes commands together, and again with new codes those whose generated code was taken.
func (s *Service) create(
	ctx context.Context, caller Caller, cat *catalog, creates []*pb.CreateLink,
) ([]*pb.Result, error) {
	results := make([]*pb.Result, len(creates))
	for {
		var commands []*pb.Command
		var indexes []int
		for i, command := range creates {
			if results[i] != nil && !results[i].CodeTaken {
				continue
			}
			if !command.Alias {
				code, err := s.nextCode(ctx, cat)
				if err != nil {
					return nil, err
				}
				command.Link.Code = code
			}
			commands = append(commands, &pb.Command{Kind: &pb.Command_CreateLink{CreateLink: command}})
			indexes = append(indexes, i)
		}
		if commands == nil {
			return results, nil
		}
		outcome, err := s.proposeAs(ctx, caller, commands...)
		if err != nil {
			return nil, err
		}
		for i, result := range outcome.Results {
			results[indexes[i]] = result
		}
	}
}

// created joins what was asked for with what the cluster decided.
func (s *Service) created(cat *catalog, asked *pb.Link, result *pb.Result) (Created, error) {
	if result.Refusal != nil {
		return Created{}, result.Refusal.Err()
	}
	created := Created{Replayed: result.Replayed, Reused: result.Created.Reused}
	asked.CreatedAt = result.Created.CreatedAt
	asked.ExpiresAt = result.Created.ExpiresAt
	asked.Editable = result.Created.Editable
	if created.Replayed || created.Reused {
		asked.Code = result.Created.Code
		asked.CreatedBy = result.Created.CreatedBy
		asked.CreatedById = result.Created.CreatedById
	}
	status := link.StatusActive
	if asked.StartsAt > asked.CreatedAt {
		status = link.StatusScheduled
	}
	created.Link = present(cat, asked, status)
	if created.Reused {
		created.Link = s.describeReused(created.Link, asked.Domain)
	}
	return created, nil
}

// hashCreate is the same for two requests that ask for the same link, however they spell it. It is hashLink for one
// that format 1 could have made. The draft's own word on editable counts, since a domain's default may change.
func hashCreate(command *pb.CreateLink, editable *bool) []byte {
	asked := command.Link
	if editable == nil && len(asked.Rules) == 0 && !asked.ForwardPath && command.Lifetime == 0 {
		return hashLink(asked)
	}
	options := fmt.Sprint(editable != nil, editable != nil && *editable, asked.ForwardPath, command.Lifetime)
	return hashFields(options, jsonText(asked.ShownRules()), string(hashLink(asked)))
}

func hashLink(asked *pb.Link) []byte {
	numbers := fmt.Sprint(
		asked.Domain, asked.StartsAt, asked.ExpiresAt, asked.Status(), asked.MaxClicks, asked.ForwardQuery,
	)
	tags := strings.Join(asked.Tags, "\n")
	return hashFields(asked.LongUrl, asked.Code, asked.Title, tags, asked.PasswordHash, numbers)
}

// hashFields is part of the stored format. No field but the last may hold a zero byte.
func hashFields(fields ...string) []byte {
	hash := sha256.Sum256([]byte(strings.Join(fields, "\x00")))
	return hash[:receiptHashSize]
}
