package fsm

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/skifflinks/skiff/internal/pb"
)

type modelFeed struct {
	entries map[string]bool
	except  []string
	leaving bool
	version uint64
}

// settleBlocked brings a host onto the blocklist or off it, by who has it now.
func (m *model) settleBlocked(host string) {
	switch isListed := m.byHand[host] || m.feed != nil && m.feed.entries[host]; {
	case isListed && !m.blocked[host]:
		m.blocked[host] = true
		m.audit("blocklist.add")
	case !isListed && m.blocked[host]:
		delete(m.blocked, host)
		m.audit("blocklist.remove")
	}
}

func drawChangeBlocklist(t *rapid.T, m *model) (*pb.Command, func() string) {
	host := hosts.Draw(t, "host")
	c := &pb.ChangeBlocklist{Entries: []string{host}, Remove: rapid.Bool().Draw(t, "remove")}
	return &pb.Command{Kind: &pb.Command_ChangeBlocklist{ChangeBlocklist: c}}, func() string {
		m.byHand[host] = !c.Remove
		if feed := m.feed; c.Remove && feed != nil && feed.entries[host] {
			delete(feed.entries, host)
			feed.version = m.index
			if !slices.Contains(feed.except, host) {
				feed.except = append(feed.except, host)
			}
		}
		m.settleBlocked(host)
		return "ok"
	}
}

func drawChangeFeed(t *rapid.T, m *model) (*pb.Command, func() string) {
	c := &pb.ChangeFeed{Name: "feed", Create: rapid.Bool().Draw(t, "create")}
	c.Leave = !c.Create && rapid.Bool().Draw(t, "leave")
	return &pb.Command{Kind: &pb.Command_ChangeFeed{ChangeFeed: c}}, func() string {
		switch {
		case c.Create && m.feed == nil:
			m.feed = &modelFeed{entries: map[string]bool{}}
			m.audit("feed.create")
		case m.feed == nil:
			return "not_found"
		case c.Leave:
			m.feed.leaving = true
			m.audit("feed.delete")
		case c.Create || m.feed.leaving:
			return "conflict"
		default:
			m.audit("feed.change")
		}
		m.feed.version = m.index
		return "ok"
	}
}

func drawFollowFeed(t *rapid.T, m *model) (*pb.Command, func() string) {
	added, removed := hosts.Draw(t, "added"), hosts.Draw(t, "removed")
	c := &pb.FollowFeed{Name: "feed", Add: []string{added}, Remove: []string{removed}}
	if m.feed != nil {
		c.Version = m.feed.version - rapid.SampledFrom([]uint64{0, 0, 0, 1}).Draw(t, "staleness")
	}
	return &pb.Command{Kind: &pb.Command_FollowFeed{FollowFeed: c}}, func() string {
		switch {
		case m.feed == nil:
			return "not_found"
		case m.feed.version != c.Version:
			return "conflict"
		}
		m.feed.entries[added] = true
		m.settleBlocked(added)
		delete(m.feed.entries, removed)
		m.settleBlocked(removed)
		if m.feed.leaving && len(m.feed.entries) == 0 {
			m.feed = nil
		}
		return "ok"
	}
}
