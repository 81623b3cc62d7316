package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/test/testbed/authority"
	"github.com/skifflinks/skiff/internal/test/testbed/identity"
	"github.com/skifflinks/skiff/link"
)

// servers are what a cluster calls, beside the receiver of its events. The methods that say so take nil for a run without.
type servers struct {
	feed     *feed
	provider *identity.Provider
	// authority is nil where nodes cannot be made to trust it.
	authority *authority.Authority
}

func startServers(dir string, nodes *roster) (*servers, error) {
	s := &servers{}
	if authority.CanBeTrusted {
		var err error
		if s.authority, err = authority.Start(dir, authority.UsualLifetime); err != nil {
			return nil, err
		}
		s.authority.RouteTo(func(string) string { return anyRunning(nodes.get()) })
	}
	s.feed = startFeed()
	s.provider = identity.Start()
	// A leader that is killed with the only copy of a new token would leave its person lapsed.
	s.provider.With(func(state *identity.State) { state.KeepsTokens = true })
	return s, nil
}

// anyRunning stands for a DNS from which stopped nodes are taken out.
func anyRunning(members []*member) (address string) {
	running := slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return !m.condition.Load().running })
	if len(running) == 0 {
		return ""
	}
	return running[rand.IntN(len(running))].HTTPAddr()
}

// haveAuthority may be called on nil.
func (s *servers) haveAuthority() bool { return s != nil && s.authority != nil }

// introduce tells a node of them. It may be called on nil.
func (s *servers) introduce(m *member) {
	if s != nil {
		m.Env = append(m.Env, s.provider.Variables()...)
	}
	if s.haveAuthority() {
		m.ServesHTTPS = true
		m.Flags = append(m.Flags, s.authority.Flags()...)
		m.Env = append(m.Env, s.authority.TrustVariable())
	}
}

// turnOn starts what no scenario does: the feed, and the counting of visitors.
func (s *servers) turnOn(api *client.Client) error {
	ctx := context.Background()
	_, _, feedErr := api.CreateFeed(ctx, feedName, link.FeedPatch{URL: link.To(s.feed.URL), MaxStoppedLinks: link.To[int32](1000)})
	_, _, accountErr := api.UpdateAccount(ctx, "admin", link.AccountPatch{CountVisitors: link.To(true)})
	return errors.Join(feedErr, accountErr)
}

// close may be called on nil.
func (s *servers) close() {
	if s != nil {
		s.feed.Close()
		s.provider.Close()
	}
	if s.haveAuthority() {
		s.authority.Close()
	}
}
