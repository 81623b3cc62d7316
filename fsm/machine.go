// Package fsm says what each command in the log means. Given the same entries,
// every node arrives at the same state and the same results: nothing here
// reads a clock, draws a random number or depends on a node's own settings.
package fsm

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/internal/version"
)

// ErrNewerFormat says that the cluster has moved to a format level which this release cannot apply.
var ErrNewerFormat = errors.New("the cluster's format level is too new for this release")

func checkLevel(level uint32) error {
	if level > version.FormatLevel {
		return fmt.Errorf("%w (it is %d, and this release stops at %d)", ErrNewerFormat, level, version.FormatLevel)
	}
	return nil
}

// Cache is told of each change that could make a cached link wrong, after the
// store has it and before the change counts as applied.
type Cache interface {
	// Reset forgets every link.
	Reset()
	// Forget forgets the links with a skeleton.
	Forget(skeleton []byte)
}

// Machine applies the log to a store. Apply and Install must be called from
// one goroutine at a time; all else is safe from any.
type Machine struct {
	store  *store.Store
	cache  Cache
	state  atomic.Pointer[state]
	recent *recentLinks
	pins   pins

	listener atomic.Pointer[func([]Notice)]
}

// state is the part of the store that is kept in memory. It is never changed, only replaced.
type state struct {
	progress *pb.Progress
	settings *pb.Settings
	members  []*pb.Member
	replaced chan struct{}
}

// New returns a machine that goes on from what the store holds. The cache may be nil.
func New(from *store.Store, cache Cache) (*Machine, error) {
	m := &Machine{store: from, cache: cache, recent: newRecentLinks()}
	return m, m.load()
}

func (m *Machine) load() error {
	var loaded state
	err := m.store.Read(func(view *store.View) {
		loaded = state{progress: view.Progress(), settings: view.Settings(), members: view.Members()}
	})
	if err != nil {
		return err
	}
	m.recent.forgetUpTo(loaded.progress.Index)
	m.advance(loaded, nil, true)
	return nil
}

// advance makes a committed state the current one. Its settings come first, so
// that the cache is not refilled under the old ones, and its index comes last.
func (m *Machine) advance(next state, changed []string, changedAll bool) {
	if m.cache != nil && (changedAll || changed != nil) {
		if previous := m.state.Load(); previous != nil {
			m.publish(state{progress: previous.progress, settings: next.settings, members: next.members})
		}
		if changedAll {
			m.cache.Reset()
		}
		for _, skeleton := range changed {
			m.cache.Forget([]byte(skeleton))
		}
	}
	m.publish(next)
}

func (m *Machine) publish(next state) {
	next.replaced = make(chan struct{})
	if previous := m.state.Swap(&next); previous != nil {
		close(previous.replaced)
	}
}

// Applied returns the index of the latest entry that reads are sure to reflect.
func (m *Machine) Applied() uint64 { return m.Progress().Index }

// Progress returns how much of the log has been applied. Do not change it.
func (m *Machine) Progress() *pb.Progress { return m.state.Load().progress }

// Settings returns the cluster's settings, or nil before it is initialised. Do
// not change them. The pointer is new after any change to them, an account, a key or a webhook.
func (m *Machine) Settings() *pb.Settings { return m.state.Load().settings }

// Members returns every node that is or was a member. Do not change them.
func (m *Machine) Members() []*pb.Member { return m.state.Load().members }

// CheckLevel returns ErrNewerFormat if the stored state is too new to apply anything to.
func (m *Machine) CheckLevel() error { return checkLevel(m.Settings().GetFormatLevel()) }

// Await returns when the entry at index has been applied, or when ctx ends.
func (m *Machine) Await(ctx context.Context, index uint64) error {
	for {
		current := m.state.Load()
		if current.progress.Index >= index {
			return nil
		}
		select {
		case <-current.replaced:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Install replaces the state with another node's, unless that is no newer.
func (m *Machine) Install(received *store.Copy) error {
	if err := checkLevel(received.Settings.GetFormatLevel()); err != nil {
		return err
	}
	if received.Progress.Index <= m.Applied() {
		return nil
	}
	if err := received.Install(); err != nil {
		return err
	}
	return m.load()
}

// Replace is Install for a state that is damaged, whose own index proves nothing. It ends the damage.
func (m *Machine) Replace(received *store.Copy) error {
	if err := checkLevel(received.Settings.GetFormatLevel()); err != nil {
		return err
	}
	m.pins.releaseAll()
	if err := received.Install(); err != nil {
		return err
	}
	if err := m.load(); err != nil {
		return err
	}
	m.store.ForgetDamage()
	return nil
}

// Reload goes on from what the store holds now, after a store.Store.Rewind.
func (m *Machine) Reload() error { return m.load() }

// Close releases what the machine holds of the store.
func (m *Machine) Close() { m.pins.releaseAll() }

// Read runs read on the latest state.
func (m *Machine) Read(read func(*store.View)) error { return m.store.Read(read) }
