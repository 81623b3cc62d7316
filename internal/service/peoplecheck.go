package service

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/skifflinks/skiff/internal/auth/provider"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

const (
	// peopleCheckPause is between two looks for people who are due.
	peopleCheckPause = time.Minute
	checksAtOnce     = 8
)

// CheckPeople asks the identity provider about everyone whom it has not confirmed for link.ProviderCheckInterval.
// Only a refusal takes access away, so a provider that is down takes none. The leader calls it regularly, from one goroutine.
func (s *Service) CheckPeople(ctx context.Context) (more bool, err error) {
	now := s.config.Now()
	if s.config.Provider == nil || now.Before(s.nextPeopleCheck) {
		return false, nil
	}
	s.nextPeopleCheck = now.Add(peopleCheckPause)
	due, err := s.peopleDue(now)
	// In a fixed order, a few whose checks always fail could keep the rest from theirs.
	rand.Shuffle(len(due), func(i, j int) { due[i], due[j] = due[j], due[i] })
	for some := range slices.Chunk(due, checksAtOnce) {
		failures := make([]error, len(some))
		var running sync.WaitGroup
		for i, id := range some {
			running.Go(func() { failures[i] = s.checkPerson(ctx, id) })
		}
		running.Wait()
		if failed := slices.IndexFunc(failures, func(err error) bool { return err != nil }); failed >= 0 {
			err = fmt.Errorf("person %s: %w", some[failed], failures[failed])
		}
		if !slices.ContainsFunc(failures, func(err error) bool { return !provider.IsOutage(err) }) {
			break
		}
	}
	return false, err
}

func (s *Service) peopleDue(now time.Time) (ids []string, err error) {
	before := now.Add(-link.ProviderCheckInterval).UnixMilli()
	err = s.config.State.Read(func(view *store.View) {
		for person := range view.People() {
			if person.Subject != "" && person.LapsesAt == 0 && person.ConfirmedAt <= before {
				ids = append(ids, person.Id)
			}
		}
	})
	return ids, err
}

func (s *Service) checkPerson(ctx context.Context, id string) error {
	person, sealed, err := s.currentRefreshToken(ctx, id)
	if err != nil || sealed == nil {
		return err
	}
	hash := sha256.Sum256(sealed)
	command := &pb.ConfirmPerson{Person: id, TokenHash: hash[:]}
	// A token of another issuer or another cluster secret does not open, and its person lapses.
	var failure error
	if plain, opened := s.config.Secrets.Open(refreshTokenPurpose(s.config.Provider.Issuer(), person.Subject), sealed); opened {
		var profile provider.Profile
		profile, failure = s.config.Provider.Refresh(ctx, person.Subject, string(plain))
		switch {
		case errors.Is(failure, provider.ErrRefused):
			failure = nil
		case failure == nil:
			command.RefreshToken = s.sealRefreshToken(person.Subject, profile.RefreshToken)
			command.Groups = &pb.Words{Words: groupsWithRoles(s.config.State.Settings(), profile.Groups)}
			command.Email, _ = emailAndName(profile)
		case profile.RefreshToken != "" && profile.RefreshToken != string(plain):
			// The old token is used up, so the new one must be kept even without an answer.
			command.RefreshToken = s.sealRefreshToken(person.Subject, profile.RefreshToken)
		default:
			return failure
		}
	}
	ctx, cancel := context.WithTimeout(ctx, link.RequestTimeout)
	defer cancel()
	_, err = propose(ctx, s.config.Cluster, &pb.Command{Kind: &pb.Command_ConfirmPerson{ConfirmPerson: command}})
	return errors.Join(failure, err)
}

// currentRefreshToken passes a barrier first. A provider may take a token that has been replaced for a stolen one, and
// a node that cannot reach a majority could not store the next.
func (s *Service) currentRefreshToken(ctx context.Context, id string) (person *pb.Person, sealed []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, link.RequestTimeout)
	defer cancel()
	if err := s.config.Cluster.Barrier(ctx); err != nil {
		return nil, nil, err
	}
	err = s.config.State.Read(func(view *store.View) { person, sealed = view.Person(id), view.RefreshToken(id) })
	return person, sealed, err
}
