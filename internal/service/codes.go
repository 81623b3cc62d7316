package service

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
	"github.com/skifflinks/skiff/rangealloc"
)

// site is what follows from the cluster's settings, worked out once for each version of them.
type site struct {
	settings *pb.Settings
	// numbers gives the number of the domain with each host.
	numbers map[string]uint32
	codes   *rangealloc.Codes

	mu sync.RWMutex
	// callers holds the keys that have been used, by hash.
	callers map[string]Caller
}

func (s *Service) currentSite() (*site, error) {
	settings := s.config.State.Settings()
	if known := s.site.Load(); known != nil && known.settings == settings {
		return known, nil
	}
	codes, err := rangealloc.NewCodes(settings.CodeKey, settings.CodeAlphabet, int(settings.CodeLength))
	if err != nil {
		return nil, link.Errorf(link.Internal, "the cluster's settings are not valid: %v", err)
	}
	current := &site{settings: settings, numbers: map[string]uint32{}, codes: codes, callers: map[string]Caller{}}
	for number, domain := range settings.AllDomains() {
		current.numbers[domain.Host()] = uint32(number)
	}
	s.site.Store(current)
	return current, nil
}

// nextCode returns a code that has never been drawn before, on any node.
func (s *Service) nextCode(ctx context.Context, at *site) (string, error) {
	for {
		number, err := s.numbers.Next(ctx)
		if err != nil {
			return "", link.Errorf(link.Unavailable, "%s; nothing was written, try again", leaseFailure(err))
		}
		if code := at.codes.Code(number); link.Presentable(code) {
			return code, nil
		}
	}
}

// leaseFailure leaves out what the error says about the lease's own write, which is not the caller's.
func leaseFailure(err error) string {
	if refused, ok := errors.AsType[*link.Error](err); ok {
		return "this node cannot lease more codes: " + cmp.Or(refused.Cause, refused.Message)
	}
	return "this node could not lease more codes in time"
}

type leaser struct{ cluster Cluster }

func (l leaser) Lease(ctx context.Context, count uint64) (rangealloc.Range, error) {
	ctx, cancel := context.WithTimeout(ctx, link.RequestTimeout)
	defer cancel()
	for {
		result, err := propose(ctx, l.cluster, &pb.Command{Kind: &pb.Command_LeaseRange{LeaseRange: &pb.LeaseRange{Count: count}}})
		if err != nil {
			return rangealloc.Range{}, err
		}
		if leased := result.Lease; leased.End > leased.Start {
			return rangealloc.Range{Start: leased.Start, End: leased.End}, nil
		}
		time.Sleep(10 * time.Millisecond) // leases are at their highest rate, and this frees a thousand numbers
	}
}
