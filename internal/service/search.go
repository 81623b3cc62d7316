package service

import (
	"context"
	"iter"
	"time"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/search"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// stepsToPace is how often a search asks for its turn. A step reads a link, or skips some.
const stepsToPace = 250

// scan reads the links that a sieve leaves. After its first link.MaxSearchedLinks steps it is bulk work,
// which gives way to visitors and is cut short when its context ends.
type scan struct {
	ctx       context.Context
	admission *admission.Controller
	sieve     *search.Sieve
	steps     int
	// unpaidSince is when the work began that admission has not heard of.
	unpaidSince time.Time
	// isOver says that the link at hand is only where to go on.
	isOver bool
}

// newScan returns a scan with link.SearchTimeout, or half of what is left of the request. The caller must call stop.
func (s *Service) newScan(ctx context.Context, sieve *search.Sieve) (_ *scan, stop func()) {
	timeout := link.SearchTimeout
	if deadline, hasDeadline := ctx.Deadline(); hasDeadline {
		timeout = min(timeout, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	started := &scan{ctx: ctx, admission: s.config.Admission, sieve: sieve, unpaidSince: time.Now()}
	return started, func() {
		cancel()
		if sieve != nil {
			s.config.Admission.Charge(admission.BulkRead, time.Since(started.unpaidSince))
		}
	}
}

// links yields them newest first, from below a position if that is not zero.
func (s *scan) links(view *store.View, lists []store.List, before uint64) iter.Seq[*pb.Link] {
	return view.LinksAmong(lists, before, func(position uint64) uint64 {
		if s.steps >= link.MaxSearchedLinks && s.steps%stepsToPace == 0 && !s.isOver {
			s.isOver = s.ctx.Err() != nil || s.admission.Pace(s.ctx, admission.BulkRead, time.Since(s.unpaidSince)) != nil
			s.unpaidSince = time.Now()
		}
		s.steps++
		if s.isOver || s.sieve == nil {
			return position
		}
		return s.sieve.SkipTo(position)
	})
}
