package service

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// A new feed has these unless it is given others. A list of malware rarely stops more than a few links at a time, whereas
// one wrong entry for a large site stops hundreds.
const (
	defaultFeedInterval    = time.Hour
	defaultMaxStoppedLinks = 10
)

// CreateFeed has the cluster follow a published blocklist.
func (s *Service) CreateFeed(ctx context.Context, caller Caller, name string, patch link.FeedPatch) (link.Feed, link.Unconfirmed, error) {
	patch.URL.Set = true
	patch.IntervalSeconds = cmp.Or(patch.IntervalSeconds, link.To(int32(defaultFeedInterval.Seconds())))
	patch.MaxStoppedLinks = cmp.Or(patch.MaxStoppedLinks, link.To[int32](defaultMaxStoppedLinks))
	return s.changeFeed(ctx, caller, &pb.ChangeFeed{Name: name, Create: true}, patch)
}

// UpdateFeed changes a feed, and has it fetched at once.
func (s *Service) UpdateFeed(ctx context.Context, caller Caller, name string, patch link.FeedPatch) (link.Feed, link.Unconfirmed, error) {
	return s.changeFeed(ctx, caller, &pb.ChangeFeed{Name: name}, patch)
}

// DeleteFeed takes a feed's entries off the blocklist, but for those that an admin or another feed has too, and then deletes it.
// If it is cut short, the leader finishes it.
func (s *Service) DeleteFeed(ctx context.Context, caller Caller, name string) (link.Unconfirmed, error) {
	if _, _, err := s.changeFeed(ctx, caller, &pb.ChangeFeed{Name: name, Leave: true}, link.FeedPatch{}); err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx) // each step has a timeout of its own
	if err := s.followFeed(ctx, name); err != nil {
		return nil, link.Errorf(link.Unavailable, "the cluster became unavailable; the feed's entries are removed when it is back")
	}
	return s.config.Cluster.Confirm(ctx, s.config.State.Progress().Index), nil
}

// ListFeeds returns every feed, by name.
func (s *Service) ListFeeds(ctx context.Context, caller Caller) (feeds []link.Feed, err error) {
	err = s.readAsAdmin(ctx, caller, func(_ *catalog, view *store.View) error {
		feeds = mapSlice(view.Feeds(), presentFeed)
		return nil
	})
	return feeds, err
}

func (s *Service) changeFeed(
	ctx context.Context, caller Caller, command *pb.ChangeFeed, patch link.FeedPatch,
) (link.Feed, link.Unconfirmed, error) {
	if err := cmp.Or(caller.may(ManageCluster, theCluster), s.prepareFeed(command, patch)); err != nil {
		return link.Feed{}, nil, err
	}
	result, unconfirmed, err := s.change(ctx, caller, &pb.Command{Kind: &pb.Command_ChangeFeed{ChangeFeed: command}})
	if err != nil {
		return link.Feed{}, nil, err
	}
	return presentFeed(result.Feed), unconfirmed, nil
}

func (s *Service) prepareFeed(command *pb.ChangeFeed, patch link.FeedPatch) (err error) {
	interval, limit := patch.IntervalSeconds, patch.MaxStoppedLinks
	address, urlErr := url.Parse(strings.TrimSpace(patch.URL.Value))
	isWeb := urlErr == nil && (address.Scheme == "http" || address.Scheme == "https") && address.Hostname() != ""
	switch {
	case checkAccountName(command.Name) != nil:
		return link.Errorf(link.InvalidRequest,
			"a feed's name is 1 to %d letters, digits, dots, hyphens and underscores, such as urlhaus", link.MaxNameLength)
	case patch.URL.Set && (!isWeb || len(patch.URL.Value) > link.MaxURLBytes || !utf8.ValidString(address.Host)):
		return link.Errorf(link.InvalidURL, "the feed's url is not an http or https URL, such as https://lists.example/hosts.txt")
	case interval.Set && time.Duration(interval.Value)*time.Second < link.MinFeedInterval:
		return link.Errorf(link.InvalidRequest, "interval_seconds is %d; use %.0f or more", interval.Value, link.MinFeedInterval.Seconds())
	case limit.Value < 0:
		return link.Errorf(link.InvalidRequest, "max_stopped_links is negative; use 0 to hold back every update that stops a link")
	}
	if patch.URL.Set {
		command.Host = &address.Host
		command.SealedUrl = s.config.Secrets.Seal(feedPurpose(command.Name), []byte(address.String()))
	}
	command.Interval = pointerIf(interval.Set, int64(interval.Value))
	command.MaxStoppedLinks = pointerIf(limit.Set, int64(limit.Value))
	command.Accept = patch.Accept
	if patch.Except.Set {
		command.Except = &pb.Words{}
	}
	if len(patch.Except.Value) > 0 {
		command.Except.Words, err = parseEntries(patch.Except.Value, false)
	}
	return err
}

func feedPurpose(name string) string { return "feed " + name }

func feedStatus(feed *pb.Feed) link.FeedStatus {
	switch check := feed.LastCheck; {
	case feed.Leaving:
		return link.FeedLeaving
	case check.GetVersion() != feed.Version:
		return link.FeedPending
	case check.HeldLinks > 0:
		return link.FeedHeld
	case check.Problem != "":
		return link.FeedFailing
	default:
		return link.FeedCurrent
	}
}

func presentFeed(feed *pb.Feed) link.Feed {
	check := feed.LastCheck
	return link.Feed{
		Name: feed.Name, Host: feed.Host, IntervalSeconds: int32(feed.Interval), MaxStoppedLinks: int32(feed.MaxStoppedLinks),
		Except: append([]string{}, feed.Except...), Entries: int64(feed.Entries), Status: feedStatus(feed),
		CheckedAt: optionalTime(check.GetTime()), Problem: check.GetProblem(), UnreadableLines: check.GetUnreadableLines(),
		HeldLinks: check.GetHeldLinks(), HeldEntries: append([]string{}, check.GetHeldEntries()...),
	}
}
