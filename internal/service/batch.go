package service

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// stepBytes keeps a large request from filling the node's queue, or one log entry.
const stepBytes = 128 << 10

// Batches take turns, so that they wait for each other and leave the queue to single writes. Those that cannot even wait are refused at once.
const batchesAtOnce, batchesAdmitted = 4, 32

// batchGrace is the least that a batch waits for its turn.
const batchGrace = 100 * time.Millisecond

// admitBatch returns when it is a batch's turn. The caller must call done when the batch has ended.
func (s *Service) admitBatch(ctx context.Context) (done func(), err error) {
	if s.batches.Add(1) <= batchesAdmitted {
		// Half of a request's time is left for the batch itself, however long it has waited to be admitted.
		patience := link.RequestTimeout / 2
		if deadline, bounded := ctx.Deadline(); bounded {
			patience = max(min(patience, time.Until(deadline)-link.RequestTimeout/2), batchGrace)
		}
		select {
		case s.batchTurns <- struct{}{}:
			return func() {
				<-s.batchTurns
				s.batches.Add(-1)
			}, nil
		case <-time.After(patience):
		case <-ctx.Done():
		}
	}
	s.batches.Add(-1)
	return nil, link.Errorf(link.Unavailable, "this node has too many batches waiting; nothing was written, try again")
}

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
	if err := checkBatchSize("links", len(drafts)); err != nil {
		return nil, false, err
	}
	at, err := s.admitCreate(ctx, caller, idempotencyKey, each(drafts, func(draft link.Draft) string { return draft.Domain })...)
	if err != nil {
		return nil, false, err
	}
	begin := &pb.BeginBatch{}
	if idempotencyKey != "" {
		begin.IdempotencyHash = hashFields(caller.account, idempotencyKey)
	}
	hashes, err := s.hashPasswords(ctx, drafts, begin.IdempotencyHash)
	if err != nil {
		return nil, false, err
	}
	results = make([]link.BatchResult, len(drafts))
	var commands []*pb.CreateLink
	var places []int
	for i, draft := range drafts {
		s.config.Admission.Yield()
		if command, err := prepareCreate(at, caller, draft); err != nil {
			results[i].Error = link.Public(err)
		} else {
			command.Link.PasswordHash, command.Prepaid = hashes[i], true
			commands, places = append(commands, command), append(places, i)
		}
	}
	if begin.Count = int64(len(commands)); idempotencyKey != "" {
		begin.RequestHash = hashDrafts(drafts, hashes)
		for i, command := range commands {
			// No account has an empty name, so this is no single create's key.
			command.IdempotencyHash = hashFields("", strconv.Itoa(places[i]), string(begin.RequestHash), string(begin.IdempotencyHash))
		}
	}
	done, err := s.admitBatch(ctx)
	if err != nil {
		return nil, false, err
	}
	defer done()
	begun, err := s.proposeOneAs(ctx, caller, &pb.Command{Actor: caller.actor(), Kind: &pb.Command_BeginBatch{BeginBatch: begin}})
	if err != nil {
		return nil, false, err
	}

	decided, err := s.createInSteps(ctx, caller, at, commands, "repeat it with the same Idempotency-Key")
	if err != nil {
		return nil, false, err
	}
	replayed = begun.Replayed
	for i, result := range decided {
		s.config.Admission.Yield()
		if created, err := conclude(at, commands[i].Link, result); err != nil {
			results[places[i]].Error = link.Public(err)
		} else {
			results[places[i]].Link, replayed = &created, replayed && result.Replayed
		}
	}
	return results, replayed, nil
}

func checkBatchSize(field string, size int) error {
	switch {
	case size == 0:
		return link.Errorf(link.InvalidRequest, "%s is empty; send 1 to %d", field, link.MaxBatchLinks)
	case size > link.MaxBatchLinks:
		return link.Errorf(link.TooLarge, "the batch has %d %s; the limit is %d", size, field, link.MaxBatchLinks)
	default:
		return nil
	}
}

func (s *Service) hashPasswords(ctx context.Context, drafts []link.Draft, idempotencyHash []byte) (hashes []string, err error) {
	var locked []int
	for i := range drafts {
		if drafts[i].Password != "" {
			locked = append(locked, i)
		}
	}
	if len(locked) > link.MaxBatchPasswords {
		return nil, link.Errorf(link.TooLarge, "the batch has %d links with a password; the limit is %d", len(locked), link.MaxBatchPasswords)
	}
	hashes = make([]string, len(drafts))
	for _, i := range locked {
		var salt []byte
		if idempotencyHash != nil {
			salt = hashFields(strconv.Itoa(i), string(idempotencyHash))
		}
		if hashes[i], err = s.hashPassword(ctx, drafts[i].Password, salt); err != nil {
			return nil, err
		}
	}
	return hashes, nil
}

func hashDrafts(drafts []link.Draft, passwordHashes []string) []byte {
	drafts = slices.Clone(drafts)
	for i := range drafts {
		drafts[i].Password = passwordHashes[i]
	}
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(drafts) //nolint:gosec // The passwords are hashes by now. Strings always encode.
	return hash.Sum(nil)
}

// createInSteps is create for more than one proposal should hold. The advice says how to finish after a failure.
func (s *Service) createInSteps(ctx context.Context, caller Caller, at *site, commands []*pb.CreateLink, advice string) (results []*pb.Result, err error) {
	for len(commands) > 0 {
		count := fitting(commands, func(command *pb.CreateLink) int { return proto.Size(command) })
		decided, err := s.create(ctx, caller, at, commands[:count])
		if link.ReasonOf(err) == link.Unavailable {
			err = link.Errorf(link.Unavailable, "the cluster became unavailable, and part of the batch may have been written; %s", advice)
		}
		if err != nil {
			return nil, err
		}
		results, commands = append(results, decided...), commands[count:]
	}
	return results, nil
}
