package fsm

import (
	"fmt"
	"slices"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// These decide what is stored, so they change only with the format level.
const maxFeeds, maxExceptions = 16, 1000

func (a *applier) changeFeed(command *pb.ChangeFeed) *pb.Result {
	feed := a.tx.Feed(command.Name)
	event := &pb.Event{Action: "feed.change", Target: command.Name}
	switch {
	case command.Create && feed != nil:
		return refuse(link.Conflict, "the feed %q exists; choose another name", command.Name)
	case command.Create:
		feed = &pb.Feed{Name: command.Name, Slot: a.freeFeedSlot()}
		event.Action = "feed.create"
	case feed == nil:
		return refuseWith(pb.NoSuchFeed(command.Name))
	case command.Leave:
		feed.Leaving = true
		event.Action = "feed.delete"
	case feed.Leaving:
		return refuse(link.Conflict, "the feed %q is being deleted; add it again when it is gone", command.Name)
	}
	switch {
	case feed.Slot > maxFeeds:
		return refuse(link.Conflict, "a cluster can follow %d feeds; delete one first", maxFeeds)
	case len(command.Except.GetWords()) > maxExceptions:
		return refuse(link.InvalidRequest, "except has %d entries; the limit is %d", len(command.Except.Words), maxExceptions)
	case command.Accept && feed.LastCheck.GetHeldLinks() == 0:
		return refuse(link.Conflict, "no update of the feed %q is held back, so there is nothing to accept", command.Name)
	}
	var changes changes
	if command.Host != nil {
		feed.SealedUrl = command.SealedUrl
	}
	assign(&changes, "host", &feed.Host, command.Host)
	assign(&changes, "interval_seconds", &feed.Interval, command.Interval)
	assign(&changes, "max_stopped_links", &feed.MaxStoppedLinks, command.MaxStoppedLinks)
	if command.Except != nil {
		feed.Except = command.Except.Words
		changes.note("except", fmt.Sprint(len(feed.Except)))
	}
	if command.Accept {
		assign(&changes, "accepted_links", &feed.Accepted, &feed.LastCheck.HeldLinks)
	}
	feed.Version = a.progress.Index
	a.tx.PutFeed(feed)
	event.Detail = changes.String()
	a.audit(event)
	return &pb.Result{Feed: feed}
}

// freeFeedSlot may return one above maxFeeds.
func (a *applier) freeFeedSlot() (slot uint32) {
	feeds := a.tx.Feeds()
	for slot = 1; slices.ContainsFunc(feeds, func(feed *pb.Feed) bool { return feed.Slot == slot }); {
		slot++
	}
	return slot
}

func (a *applier) followFeed(command *pb.FollowFeed) *pb.Result {
	feed := a.tx.Feed(command.Name)
	switch {
	case feed == nil:
		return refuseWith(pb.NoSuchFeed(command.Name))
	case feed.Version != command.Version:
		return refuse(link.Conflict, "the feed %q was changed while it was being updated", command.Name)
	}
	gained, added := a.setSource(command.Add, feed.Source(), true)
	a.noteBlocklistChange(added, true, feed.Name)
	lost, removed := a.setSource(command.Remove, feed.Source(), false)
	a.noteBlocklistChange(removed, false, feed.Name)
	feed.Entries = feed.Entries + gained - lost
	if command.SealedUrl != nil {
		feed.SealedUrl = command.SealedUrl
	}
	if check := command.Check; check != nil {
		check.Time = a.progress.Time
		check.Version = feed.Version
		feed.LastCheck = check
		feed.Accepted = 0
	}
	// Its slot is free only once no entry has it.
	if feed.Leaving && feed.Entries == 0 {
		a.tx.DeleteFeed(feed.Name)
	} else {
		a.tx.PutFeed(feed)
	}
	return &pb.Result{}
}

// exceptFromFeeds keeps the feeds that have some entries from bringing them back. It changes nothing if it refuses.
func (a *applier) exceptFromFeeds(entries []string) *pb.Result {
	feeds := a.tx.Feeds()
	if len(feeds) == 0 {
		return nil
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(entries)))
	for _, feed := range feeds {
		for _, entry := range distinct {
			if a.tx.SourcesOf(entry)&feed.Source() == 0 {
				continue
			}
			if len(feed.Except) >= maxExceptions {
				return refuse(link.Conflict, "%.200s comes from the feed %q, which can have %d exceptions; "+
					"to drop more of its entries, delete the feed", entry, feed.Name, maxExceptions)
			}
			if !slices.Contains(feed.Except, entry) {
				feed.Except = append(feed.Except, entry)
			}
			feed.Entries--
			feed.Version = a.progress.Index
		}
	}
	for _, feed := range feeds {
		a.tx.PutFeed(feed)
	}
	return nil
}
