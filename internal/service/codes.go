package service

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
	"github.com/skifflinks/skiff/rangealloc"
)

// nextCode returns a code that has never been drawn before, on any node.
func (s *Service) nextCode(ctx context.Context, cat *catalog) (string, error) {
	for {
		number, err := s.allocator.Next(ctx)
		if err != nil {
			return "", link.Errorf(link.Unavailable, "%s; nothing was written, try again", leaseFailure(err))
		}
		if code := cat.codes.Code(number); link.Presentable(code) {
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
		kind := &pb.Command_LeaseRange{LeaseRange: &pb.LeaseRange{Count: count}}
		result, err := propose(ctx, l.cluster, &pb.Command{Kind: kind})
		if err != nil {
			return rangealloc.Range{}, err
		}
		if leased := result.Lease; leased.End > leased.Start {
			return rangealloc.Range{Start: leased.Start, End: leased.End}, nil
		}
		time.Sleep(10 * time.Millisecond) // leases are at their highest rate, and this frees a thousand numbers
	}
}
