package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/skifflinks/skiff/internal/blocklist"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// namedEntries is how many of a held update's entries are shown.
const namedEntries = 5

// FollowFeeds updates the feeds that are due. It is a job of the leader's. What keeps one feed from being updated is
// stored with that feed, and is no error.
func (s *Service) FollowFeeds(ctx context.Context) (more bool, err error) {
	var feeds []*pb.Feed
	if err := s.config.State.Read(func(view *store.View) { feeds = view.Feeds() }); err != nil {
		return false, err
	}
	for _, feed := range feeds {
		if s.isDue(feed) {
			err = errors.Join(err, s.followFeed(ctx, feed.Name))
		}
	}
	return false, err
}

func (s *Service) isDue(feed *pb.Feed) bool {
	age := s.config.Now().Sub(timeOf(feed.LastCheck.GetTime())).Abs() // an earlier leader's clock may have been fast
	switch feedStatus(feed) {
	case link.FeedPending, link.FeedLeaving:
		return true
	case link.FeedFailing:
		return age >= link.MinFeedInterval
	default:
		return age >= time.Duration(feed.Interval)*time.Second || s.resealedURL(feed) != nil
	}
}

// resealedURL returns nil unless a feed's URL needs resealing.
func (s *Service) resealedURL(feed *pb.Feed) []byte {
	secrets, purpose := s.config.Secrets, feedPurpose(feed.Name)
	if !secrets.NeedsResealing(purpose, feed.SealedUrl) {
		return nil
	}
	address, _ := secrets.Open(purpose, feed.SealedUrl) // one of them just has
	return secrets.Seal(purpose, address)
}

// followFeed makes the blocklist have of a feed what that says now. A feed that is changed meanwhile is due again.
func (s *Service) followFeed(ctx context.Context, name string) error {
	feed, err := s.currentFeed(ctx, name)
	if feed == nil {
		return err
	}
	update, err := s.planUpdate(ctx, feed)
	for isDone := false; err == nil && !isDone; {
		step := &pb.FollowFeed{Name: name, Version: feed.Version, Add: nextEntries(update.Add)}
		update.Add = update.Add[len(step.Add):]
		if len(step.Add) == 0 {
			step.Remove = nextEntries(update.Remove)
			update.Remove = update.Remove[len(step.Remove):]
		}
		if isDone = len(update.Add)+len(update.Remove) == 0; isDone {
			step.Check = update.Check
			step.SealedUrl = s.resealedURL(feed)
		}
		stepCtx, cancel := context.WithTimeout(ctx, link.RequestTimeout)
		_, err = propose(stepCtx, s.config.Cluster, &pb.Command{Actor: &pb.Actor{Key: feedPurpose(name)}, Kind: &pb.Command_FollowFeed{FollowFeed: step}})
		cancel()
	}
	if reason := link.ReasonOf(err); err != nil && reason != link.Conflict && reason != link.NotFound {
		return fmt.Errorf("the feed %s: %w", name, err)
	}
	_, err = s.currentFeed(ctx, name) // so that this node has the update when it looks for what is due next
	return err
}

// currentFeed returns nil for a feed that is gone.
func (s *Service) currentFeed(ctx context.Context, name string) (feed *pb.Feed, err error) {
	ctx, cancel := context.WithTimeout(ctx, link.RequestTimeout)
	defer cancel()
	if err := s.config.Cluster.Barrier(ctx); err != nil {
		return nil, err
	}
	err = s.config.State.Read(func(view *store.View) { feed = view.Feed(name) })
	return feed, err
}

// planUpdate returns all the steps of an update in one. It has only its check if the feed fails, or would stop too many links.
func (s *Service) planUpdate(ctx context.Context, feed *pb.Feed) (*pb.FollowFeed, error) {
	wanted, check := s.fetchFeed(ctx, feed)
	if check.Problem != "" {
		return &pb.FollowFeed{Check: check}, ctx.Err()
	}
	update := &pb.FollowFeed{Check: check}
	err := s.config.State.Read(func(view *store.View) {
		for entry, sources := range view.Blocklist("") {
			if sources&feed.Source() != 0 && !wanted[entry] {
				update.Remove = append(update.Remove, entry)
			} else if sources&feed.Source() != 0 {
				delete(wanted, entry)
			}
		}
	})
	update.Add = slices.Sorted(maps.Keys(wanted))
	if err != nil || update.Add == nil {
		return update, err
	}
	stoppedBy, total, err := s.countStopped(ctx, blocklist.NewSet(update.Add))
	if err != nil || total <= max(feed.MaxStoppedLinks, feed.Accepted) {
		return update, err
	}
	worst := slices.SortedFunc(maps.Keys(stoppedBy), func(a, b string) int {
		return cmp.Or(cmp.Compare(stoppedBy[b], stoppedBy[a]), cmp.Compare(a, b))
	})
	check.HeldLinks = total
	check.HeldEntries = worst[:min(len(worst), namedEntries)]
	check.Problem = fmt.Sprintf("the update is held back, since it would stop %d working links and the limit is %d", total, feed.MaxStoppedLinks)
	return &pb.FollowFeed{Check: check}, nil
}

// fetchFeed returns the entries that the blocklist is to have of a feed: none if that is leaving.
func (s *Service) fetchFeed(ctx context.Context, feed *pb.Feed) (map[string]bool, *pb.FeedCheck) {
	if feed.Leaving {
		return nil, &pb.FeedCheck{}
	}
	address, isOpen := s.config.Secrets.Open(feedPurpose(feed.Name), feed.SealedUrl)
	if !isOpen {
		return nil, &pb.FeedCheck{Problem: "its URL was sealed with a cluster secret that the leader lacks; give the URL again"}
	}
	fetched, err := blocklist.Fetch(ctx, string(address), s.config.Admission.Yield)
	if err != nil {
		return nil, &pb.FeedCheck{Problem: fmt.Sprintf("%.300s", strings.ToValidUTF8(err.Error(), "?"))}
	}
	for _, entry := range feed.Except {
		delete(fetched.Entries, entry)
	}
	return fetched.Entries, &pb.FeedCheck{UnreadableLines: fetched.UnreadableLines}
}

// countStopped reads every link, as bulk work, and holds the state for one search's time at most.
func (s *Service) countStopped(ctx context.Context, entries blocklist.Set) (byEntry map[string]int64, total int64, err error) {
	byEntry = map[string]int64{}
	count := func(_ *pb.Link, entry string) bool {
		byEntry[entry]++
		total++
		return true
	}
	for next := uint64(0); ; {
		err := s.config.State.Read(func(view *store.View) { next = s.findStopped(ctx, view, entries, next, count) })
		if err = cmp.Or(err, ctx.Err()); err != nil || next == 0 {
			return byEntry, total, err
		}
	}
}

// FeedsWithProblems counts those whose last fetch failed or is held back. It needs no leader.
func (s *Service) FeedsWithProblems() (count int, err error) {
	err = s.config.State.Read(func(view *store.View) {
		for _, feed := range view.Feeds() {
			if feed.LastCheck.GetProblem() != "" {
				count++
			}
		}
	})
	return count, err
}
