package search

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/internal/storage/store"
)

const (
	// A search reads the links that the index lacks, and the edited ones. These are how many there may be: new links
	// in all, and edits in one segment.
	maxUnindexed = 2048
	maxEdits     = 32
	// editsToRebuild are so many that the segment is built anew, without what its links no longer have.
	editsToRebuild = segmentLinks / 16

	interval = time.Second
	// intervalsToFold spaces out the passes over all edits.
	intervalsToFold = 5
	linksToPace     = 128
	costOfLink      = 2 * time.Microsecond
)

// Indexer keeps a node's index up with its state. It remembers nothing, so a restart or another state needs no care.
type Indexer struct {
	Store *store.Store
	// Applied returns the index of the state's latest log entry.
	Applied   func() uint64
	Admission *admission.Controller
	Log       *slog.Logger
}

// Run returns when ctx has ended.
func (x Indexer) Run(ctx context.Context) {
	var extendedAt, foldedAt uint64
	for round := 0; ; round++ {
		select {
		// Waking on the beat of the node's other standing work costs an idle node nothing more.
		case <-time.After(interval - time.Duration(time.Now().UnixNano())%interval):
		case <-ctx.Done():
			return
		}
		var err error
		switch applied := x.Applied(); {
		case applied != foldedAt && round%intervalsToFold == 0 && x.Store.TakesWrites():
			extendedAt, foldedAt = applied, applied
			err = x.catchUp(ctx)
		case applied != extendedAt && x.Store.TakesWrites():
			extendedAt = applied
			err = x.extend(ctx)
		}
		if err != nil && ctx.Err() == nil {
			x.Log.Warn("cannot bring the search index up to date, so searches are slower", "error", err)
		}
	}
}

// catchUp indexes the new and the edited links, but for the few that are not worth it.
func (x Indexer) catchUp(ctx context.Context) error {
	if err := x.extend(ctx); err != nil {
		return err
	}
	var due []uint64
	err := x.Store.Read(func(view *store.View) { due = muchEdited(view.Index()) })
	for i := 0; i < len(due) && err == nil; i++ {
		_, err = x.update(ctx, func(covered, _ uint64) (uint64, uint64, bool) {
			return due[i], covered, due[i]*segmentLinks <= covered
		})
	}
	return err
}

func muchEdited(index *store.Index) (segments []uint64) {
	var segment uint64
	edits := 0
	for edit := range index.Edits(1, coveredBy(index)+1) {
		if edit.Position/segmentLinks != segment {
			segment, edits = edit.Position/segmentLinks, 0
		}
		if edits++; edits == maxEdits {
			segments = append(segments, segment)
		}
	}
	return segments
}

// extend covers the links that there are at its start, so that it ends even while more come.
func (x Indexer) extend(ctx context.Context) (err error) {
	var goal uint64
	for more := true; more && err == nil; {
		more, err = x.update(ctx, func(covered, last uint64) (uint64, uint64, bool) {
			goal = cmp.Or(goal, last)
			segment := (covered + 1) / segmentLinks
			return segment, min((segment+1)*segmentLinks-1, last), goal >= covered+maxUnindexed
		})
	}
	return err
}

// choice gets the last positions of the index and of the state. It says which segment to bring up to date, if any,
// and what the index covers then.
type choice func(covered, last uint64) (segment, nowCovered uint64, isDue bool)

// update pins the state for one segment, which then holds exactly the links and the edits that it is said to.
func (x Indexer) update(ctx context.Context, choose choice) (updated bool, err error) {
	pinned, err := x.Store.Snapshot()
	if err != nil {
		return false, err
	}
	defer pinned.Close()
	var change store.IndexUpdate
	var buildErr error
	err = pinned.Read(func(view *store.View) {
		if !format.SearchIndexed.In(view.Settings()) || !x.Store.TakesWrites() {
			return
		}
		b := &build{ctx: ctx, admission: x.Admission, view: view, index: view.Index()}
		b.covered = coveredBy(b.index)
		if b.number, b.nowCovered, updated = choose(b.covered, view.Progress().LastPosition); updated {
			change, buildErr = b.run()
		}
	})
	if err := cmp.Or(err, buildErr); err != nil || !updated {
		return false, err
	}
	return true, pinned.UpdateIndex(change)
}

// build is the work on one segment.
type build struct {
	ctx       context.Context
	admission *admission.Controller
	view      *store.View
	index     *store.Index

	number, covered, nowCovered uint64
	added                       int
}

// bounds returns the segment's first position, and the one after its last that will be covered.
func (b *build) bounds() (first, end uint64) {
	return b.number * segmentLinks, min((b.number+1)*segmentLinks, b.nowCovered+1)
}

func (b *build) run() (store.IndexUpdate, error) {
	first, end := b.bounds()
	edits := slices.Collect(b.index.Edits(first, end))
	var s *segment
	if b.covered >= max(first, 1) && len(edits) < editsToRebuild {
		s = loadSegment(b.index, b.number)
	}
	var err error
	if s != nil {
		err = b.fill(s, edits, b.covered+1)
	} else {
		s = newSegment(b.number, b.likelyChunks())
		err = b.fill(s, nil, first)
	}
	if err == nil && s.isCrowded() {
		s = newSegment(b.number, s.idealChunks)
		err = b.fill(s, nil, first)
	}
	return store.IndexUpdate{Head: encodeHead(b.nowCovered), Rows: s.changedRows(b.index), Indexed: edits}, err
}

// likelyChunks takes the links to be like those before them.
func (b *build) likelyChunks() int {
	var previous summary
	if b.number == 0 || !previous.decode(b.index.Row(summaryRow(b.number-1))) {
		return usualChunks
	}
	return previous.idealChunks
}

// fill adds the edited links, and those from a position on.
func (b *build) fill(s *segment, edits []store.Edit, from uint64) error {
	for _, edit := range edits {
		if err := b.add(s, b.view.Edited(edit)); err != nil {
			return err
		}
	}
	first, end := b.bounds()
	for stored := range b.view.LinksBetween(from, end) {
		if err := b.add(s, stored); err != nil {
			return err
		}
	}
	s.measure(end - first)
	return nil
}

func (b *build) add(s *segment, stored *pb.Link) error {
	if stored != nil && !stored.Deleted {
		s.add(stored)
	}
	if b.added++; b.added%linksToPace != 0 {
		return nil
	}
	return cmp.Or(b.ctx.Err(), b.admission.Pace(b.ctx, admission.Background, linksToPace*costOfLink))
}

// Unindexed returns how many of the newest links the index lacks.
func Unindexed(view *store.View) uint64 {
	covered := coveredBy(view.Index())
	return max(view.Progress().LastPosition, covered) - covered
}
