package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/internal/version"
	"github.com/skifflinks/skiff/link"
)

func releasedBinary(t *testing.T) string {
	t.Helper()
	if testing.Short() {
		t.Skip("starts real clusters")
	}
	binary, err := testbed.Release()
	if errors.Is(err, testbed.ErrNoRelease) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

// upgrade is a run whose nodes change between two binaries.
type upgrade struct {
	*run
	released, current string
	// oldCallers were made by the release.
	oldCallers []oldCaller
}

// TestUpgrade takes a cluster of the last release to this code, under the workload and the checkers of the fault run.
// Its logs are short, so a node that restarts is often sent a snapshot that the other binary wrote.
func TestUpgrade(t *testing.T) {
	released := releasedBinary(t)
	dir, err := os.MkdirTemp("", "skiff-upgrade-")
	if err != nil {
		t.Fatal(err)
	}
	u := &upgrade{released: released, current: filepath.Join(dir, "skiff")}
	if err := testbed.Build(u.current); err != nil {
		t.Fatal(err)
	}
	u.run = newRun(released, filepath.Join(dir, "upgrade"), rand.New(rand.NewPCG(1, 0)), 3)
	u.exempt = true
	if err := u.underWorkload(u.takeSteps); err != nil {
		t.Fatalf("history and logs are in %s\n%v", dir, err)
	}
	_ = os.RemoveAll(dir)
}

func (u *upgrade) takeSteps() error {
	// The first member has slow timeouts, and so stays on the release for longest.
	last, first, second := u.members[0], u.members[1], u.members[2]
	for _, step := range []struct {
		name string
		do   []func() error
	}{
		{"released", []func() error{u.sendRetries, u.makeOldCallers}},
		{"a released leader, one node upgraded", []func() error{
			u.install(u.current, first), u.ledBy(last), u.sendRetries, u.refuseFinalizing, u.featuresAreOff,
		}},
		{"an upgraded leader, two nodes upgraded", []func() error{
			u.install(u.current, second), u.ledBy(first), u.sendRetries, u.refuseFinalizing, u.featuresAreOff,
		}},
		{"rolled back", []func() error{u.install(u.released, second, first), u.ledBy(first), u.sendRetries}},
		{"upgraded", []func() error{
			u.install(u.current, first, second, last), u.atLevel(testbed.ReleaseFormatLevel),
			u.sendRetries, u.featuresAreOff, u.oldCallersKeepTheirRights,
		}},
		{"finalized", []func() error{
			u.finalize, u.atLevel(version.FormatLevel), u.sendRetries, u.featuresAreOn, u.useReleasedCommands,
			u.oldCallersKeepTheirRights,
		}},
	} {
		log.Printf("%s %8.3fs %s", u.name, u.history.now().Seconds(), step.name)
		for _, do := range append(step.do, u.exercise, u.verify) {
			if err := do(); err != nil {
				return fmt.Errorf("%s: %w", step.name, err)
			}
		}
	}
	return nil
}

// install restarts each of the members on a binary, one at a time, as the operations guide says to.
func (u *upgrade) install(binary string, members ...*member) func() error {
	return func() error {
		for _, m := range members {
			m.excuse()
			if err := m.Stop(); err != nil {
				return err
			}
			m.Binary = binary
			m.exempt.Store(binary == u.released)
			if err := u.heal(); err != nil {
				return err
			}
		}
		return nil
	}
}

func (u *upgrade) ledBy(m *member) func() error { return func() error { return u.lead(m) } }

// exercise waits until every node has taken a write and every feature has worked, as the cluster now is.
func (u *upgrade) exercise() error {
	before := len(u.history.snapshot())
	for _, m := range u.members {
		if err := u.awaitWrites(m); err != nil {
			return err
		}
	}
	return testbed.Eventually(func() error {
		for _, s := range scenarios() {
			s.play(&u.workload, u.random)
		}
		since := summary{succeeded: map[string]int{}, isBelowLevel2: !u.workload.isAtLevel2.Load()}
		since.add(nil, u.history.snapshot()[before:])
		return since.check(0)
	})
}

// verify ends each step, since a snapshot in the next could overwrite a state that has diverged. For the same reason
// it tries again only if a node gave no hash.
func (u *upgrade) verify() error {
	api := testbed.Client(u.cluster.Nodes()...)
	defer api.Close()
	var found link.Verification
	err := testbed.Eventually(func() (err error) {
		found, err = api.VerifyCluster(context.Background())
		if err == nil && slices.ContainsFunc(found.Nodes, func(n link.NodeHash) bool { return n.Hash == "" }) {
			err = fmt.Errorf("a node gave no hash: %+v", found)
		}
		return err
	})
	if err == nil && !found.Equal {
		err = fmt.Errorf("violated: all nodes hold equal state: %+v", found)
	}
	return err
}

// expect runs a command of either binary, again while the cluster is busy, until it has a status and prints a text.
func (u *upgrade) expect(binary, line string, status int, text string) error {
	return testbed.Eventually(func() error {
		command := u.cluster.Command(strings.Fields(line)...)
		command.Path = binary
		output, _ := command.CombinedOutput()
		if got := command.ProcessState.ExitCode(); got != status || !strings.Contains(string(output), text) {
			return fmt.Errorf("skiff %s exited with %d, want %d and %q:\n%s", line, got, status, text, output)
		}
		return nil
	})
}

func (u *upgrade) refuseFinalizing() error {
	return u.expect(u.current, "cluster finalize-upgrade", 1, "upgrade every node first")
}

func (u *upgrade) finalize() error {
	if err := u.expect(u.current, "status", 0, "run skiff cluster finalize-upgrade"); err != nil {
		return err
	}
	if err := u.expect(u.current, "cluster finalize-upgrade", 0, ""); err != nil {
		return err
	}
	return u.heal()
}

func (u *upgrade) atLevel(want uint32) func() error {
	return func() error {
		status, err := u.cluster.Status()
		if err == nil && status.FormatLevel != want {
			err = fmt.Errorf("the format level is %d, want %d", status.FormatLevel, want)
		}
		return err
	}
}
