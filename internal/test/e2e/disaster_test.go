package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// checkFreshCodes makes links on a node, and fails if any gets a code that is known.
func checkFreshCodes(t *testing.T, n *testbed.Node, known map[string]bool) {
	t.Helper()
	// Far fewer would do to meet the old cluster's, were its numbers used again.
	codes, api := make([]string, 3500), testbed.Client(n)
	defer api.Close()
	inParallel(t, 64, len(codes), func(i int) error {
		created, err := api.CreateLinkOnce(t.Context(), link.Draft{LongURL: "https://example.com/new"}, "")
		codes[i] = created.Code
		return err
	})
	for _, code := range codes {
		if known[code] {
			t.Fatalf("the code %s was issued again", code)
		}
		known[code] = true
	}
}

func TestBackupAndRestore(t *testing.T) {
	old := newCluster(t, 3)
	file, traffic := filepath.Join(old.Dir, "skiff.backup"), startLoad(t, old.Nodes)
	saved := traffic.acknowledged()
	expect(t, old.Command("backup", file), 0, "Saved")
	traffic.stop()
	// A restart makes the node lease numbers that the backup does not know of.
	known, first := map[string]bool{}, old.Nodes()[0]
	check(t, first.Stop(), first.Start())
	checkFreshCodes(t, first, known)

	for _, n := range old.Others(first) {
		n.Kill()
	}
	expect(t, old.Command("backup", "leaderless.backup"), 0, "Saved")
	expect(t, old.Command("backup", first.Name+".log"), 1, "is not a Skiff backup")
	first.Kill()
	expect(t, old.Command("restore", file, "--data-dir", first.Dir), 1, "already holds")
	whole := must(os.ReadFile(file))
	check(t, os.WriteFile(file+".cut", whole[:len(whole)-1], 0o600))
	expect(t, old.Command("restore", file+".cut", "--data-dir", "unused"), 1, "damaged")

	for range 2 {
		cluster := newCluster(t, 0)
		seed := must(cluster.Add())
		expect(t, cluster.Command("restore", file, "--data-dir", seed.Dir), 0, "Later writes may be lost")
		check(t, seed.Start())
		must(cluster.Grow())
		check(t, cluster.Settle())
		followAll(t, saved, cluster.Nodes()...)
		checkFreshCodes(t, seed, known)
		expect(t, cluster.Command("shorten", "example.com", "--alias", "menu"), 1, "unfreeze-aliases")
		operate(t, cluster, "cluster", "unfreeze-aliases")
		expect(t, cluster.Command("shorten", "example.com", "--alias", "menu"), 0, "/menu")
		check(t, cluster.Close())
	}
}

func TestRecoverFromOneSurvivor(t *testing.T) {
	cluster := newCluster(t, 3)
	links := startLoad(t, cluster.Nodes).finish(cluster)
	survivor, lost := cluster.Nodes()[0], cluster.Nodes()[1:]
	expect(t, cluster.Command("cluster", "recover", "--data-dir", survivor.Dir, "--accept-loss"), 1, "in use")
	survivor.Kill()
	known := map[string]bool{}
	checkFreshCodes(t, lost[0], known)
	for _, n := range lost {
		cluster.Retire(n)
	}
	expect(t, cluster.Command("cluster", "recover", "--data-dir", survivor.Dir), 1, "Later writes may be lost")
	expect(t, cluster.Command("cluster", "recover", "--data-dir", survivor.Dir, "--accept-loss"), 0, fmt.Sprint(len(links), " links"))
	survivor.Flags = nil
	check(t, survivor.Start())
	must(cluster.Grow())
	check(t, cluster.Settle())
	followAll(t, links, cluster.Nodes()...)
	checkFreshCodes(t, survivor, known)
	expect(t, cluster.Command("status"), 0, "aliases are frozen")
	check(t, lost[0].Start(), lost[0].AwaitLog("belongs to another cluster"), cluster.Settle())
	lost[0].Kill()
}

func TestAReallyFullDisk(t *testing.T) {
	disk := t.TempDir()
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", disk).CombinedOutput(); err != nil {
		t.Skipf("cannot mount a small file system here: %s", output)
	}
	t.Cleanup(func() { check(t, exec.Command("umount", "-l", disk).Run()) })
	cluster := newCluster(t, 0)
	for range 3 {
		must(cluster.Add("--bootstrap-expect", "3"))
	}
	full := cluster.Nodes()[0]
	full.Dir = filepath.Join(disk, "data")
	check(t, cluster.StartAll(), cluster.Settle())
	traffic := startLoad(t, cluster.Nodes)

	for _, restart := range []bool{false, true} {
		operate(t, cluster, "cluster", "transfer-leader", full.Name)
		held := traffic.acknowledged()
		check(t, cluster.Settle())
		filler := filepath.Join(disk, "filler")
		if err := os.WriteFile(filler, make([]byte, 96<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("the disk did not fill up: %v", err)
		}
		traffic.advance(30)
		if restart {
			full.Kill()
			check(t, full.Start())
		}
		check(t, testbed.Eventually(func() error {
			answer, err := testbed.Create(full.URL(), link.Draft{LongURL: "https://example.com/"})
			if err == nil && (answer.Status != http.StatusServiceUnavailable || !strings.Contains(answer.Body, "disk is full")) {
				err = fmt.Errorf("a create on a full disk gave %s", answer.Body)
			}
			return err
		}), full.Ready())
		followAll(t, held, full)
		expect(t, cluster.Command("status"), 0, full.Name+" is lagging: its disk is full")
		expect(t, cluster.Command("backup", "full.backup", "--server", full.URL()), 0, "Saved")
		check(t, os.Remove(filler), cluster.Settle())
		must(shorten(full, link.Draft{LongURL: "https://example.com/"}))
	}
	traffic.finish(cluster)
}
