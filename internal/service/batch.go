package service

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// stepBytes keeps a large request from filling the node's queue, or one log entry.
const stepBytes = 128 << 10

// fitting returns how many of the first items make up one step: at least one.
func fitting[T any](items []T, size func(T) int) (count int) {
	for total := 0; count < len(items) && total < stepBytes; count++ {
		total += size(items[count])
	}
	return count
}

// CreateLinks makes a link of each draft that it can. With the same
// idempotency key and drafts it finishes what is left; replayed says that nothing was.
func (s *Service) CreateLinks(ctx context.Context, caller Caller, drafts []link.Draft, idempotencyKey string) (results []link.BatchResult, replayed bool, err error) {
	at, err := s.admitCreate(caller, idempotencyKey)
	switch {
	case err != nil:
		return nil, false, err
	case len(drafts) == 0:
		return nil, false, link.Errorf(link.InvalidRequest, "links is empty; send 1 to %d", link.MaxBatchLinks)
	case len(drafts) > link.MaxBatchLinks:
		return nil, false, link.Errorf(link.TooLarge, "the batch has %d links; the limit is %d", len(drafts), link.MaxBatchLinks)
	}

	begin := &pb.BeginBatch{}
	if idempotencyKey != "" {
		request := sha256.New()
		_ = json.NewEncoder(request).Encode(drafts) // strings always encode
		begin.IdempotencyHash, begin.RequestHash = hashFields(caller.account, idempotencyKey), request.Sum(nil)
	}
	results = make([]link.BatchResult, len(drafts))
	var commands []*pb.CreateLink
	var places []int
	for i, draft := range drafts {
		command, err := prepareCreate(at, caller, draft)
		if err != nil {
			results[i].Error = link.Public(err)
			continue
		}
		if command.Prepaid = true; idempotencyKey != "" {
			// No account has an empty name, so this is no single create's key.
			command.IdempotencyHash = hashFields("", strconv.Itoa(i), string(begin.RequestHash), string(begin.IdempotencyHash))
		}
		commands, places = append(commands, command), append(places, i)
	}
	begin.Count = int64(len(commands))
	begun, err := propose(ctx, s.config.Cluster, &pb.Command{Actor: caller.actor(), Kind: &pb.Command_BeginBatch{BeginBatch: begin}})
	if err != nil {
		return nil, false, err
	}

	replayed = begun.Replayed
	for len(commands) > 0 {
		count := fitting(commands, func(command *pb.CreateLink) int { return proto.Size(command) })
		decided, err := s.create(ctx, at, commands[:count])
		if link.ReasonOf(err) == link.Unavailable {
			err = link.Errorf(link.Unavailable, "the cluster became unavailable, and part of the batch may have been written; repeat it with the same Idempotency-Key")
		}
		if err != nil {
			return nil, false, err
		}
		for i, result := range decided {
			if created, err := conclude(at, commands[i].Link, result); err != nil {
				results[places[i]].Error = link.Public(err)
			} else {
				results[places[i]].Link, replayed = &created, replayed && result.Replayed
			}
		}
		commands, places = commands[count:], places[count:]
	}
	return results, replayed, nil
}
