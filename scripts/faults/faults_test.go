package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	actAsVisitor()
	actAsDelegate()
	os.Exit(m.Run())
}

// TestShortFaultRun is make faults with a fixed seed and one fault of each family.
func TestShortFaultRun(t *testing.T) {
	only := strings.Fields(`kill restart-alone pause isolate-stale-leader partition-one-way slow-link clock-skew
		disk-full-restart wipe grow-or-shrink move crash-after-commit crash-after-trim crash-snapshot-installed
		revoke-while-down revoke-while-partitioned power-cut-in-commit damage-log`)
	runShort(t, campaign{Stage: hookStage, Faults: len(only) + 2, Only: only, PowerCuts: true})
}

// TestShortPacketRun cuts a leader of the shipped build off with the firewall.
func TestShortPacketRun(t *testing.T) {
	probe := sandbox{network: true}.wrap("nft", "add", "table", "bridge", "probe")
	if err := cmp.Or(system("ip", "-V"), system(probe...)); err != nil {
		t.Skip("needs namespaces, iproute2 and nftables: ", err)
	}
	runShort(t, campaign{Stage: packetStage, Faults: 1, Only: []string{"isolate-stale-leader"}})
}

func runShort(t *testing.T, c campaign) {
	t.Helper()
	if testing.Short() {
		t.Skip("starts real clusters")
	}
	var err error
	if c.Dir, err = os.MkdirTemp("", "skiff-faults-"); err != nil {
		t.Fatal(err)
	}
	c.Seed = 1
	c.AtOnce = 1
	// So short a run has too few tours for the real bound, which one stall of a busy machine would break.
	c.LeastServed = 0.9
	if err := c.run(); err != nil {
		t.Fatalf("seed %d; history and logs are in %s\n%v", c.Seed, c.Dir, err)
	}
	_ = os.RemoveAll(c.Dir)
}

func TestEachCheckerCatchesItsViolation(t *testing.T) {
	const one, two = "https://example.com/1", "https://example.com/2"
	at := func(start, end time.Duration, op operation) operation {
		op.Start, op.End = start, end
		return op
	}
	create := func(code, url string, status int) operation {
		return operation{Kind: kindCreate, Code: code, Alias: true, URL: url, Status: status}
	}
	visit := func(code, url string, status int) operation {
		return operation{Kind: kindVisit, Code: code, URL: url, Status: status}
	}
	final := at(90, 91, operation{Kind: kindVisit, Code: "a", URL: one, Status: http.StatusFound, Final: true})
	made := at(1, 2, create("a", one, http.StatusCreated))
	denied := create("a", one, http.StatusServiceUnavailable)
	denied.Message = "nothing was written"
	unserved := visit("a", "", http.StatusServiceUnavailable)
	unserved.HeldBefore = 3

	deleted, late := at(3, 4, operation{Kind: kindDelete, Code: "a", Status: http.StatusNoContent}), at(5, 6, visit("a", one, http.StatusFound))
	late.Node, late.HeldBefore = "n1", 1
	excused := deleted
	excused.Unconfirmed = "n1, n2"

	cases := []struct {
		checker string
		history []operation
	}{
		{"", []operation{made, at(1, 3, visit("a", "", http.StatusNotFound)), at(3, 4, create("a", two, http.StatusConflict)), final}},
		{"", []operation{at(1, 2, create("a", one, 0)), at(3, 4, visit("a", "", http.StatusNotFound)), final}},
		{"", []operation{made, excused, late, final}},
		{"takedown holds", []operation{made, deleted, late, final}},
		{"linearizable", []operation{made, at(3, 4, visit("a", "", http.StatusGone)), final}},
		{"contract allows", []operation{made, at(3, 4, visit("a", "", http.StatusInternalServerError)), final}},
		{"two destinations", []operation{made, at(3, 4, visit("a", two, http.StatusFound)), final}},
		{"one link", []operation{made, at(3, 4, create("b", one, http.StatusCreated)), final}},
		{"is lost", []operation{made, at(3, 4, create("b", two, http.StatusCreated)), final}},
		{"no 404", []operation{made, at(3, 4, visit("a", "", http.StatusNotFound)), final}},
		{"what it holds", []operation{made, at(4, 5, unserved), final}},
		{"linearizable", []operation{at(1, 2, create("a", one, http.StatusConflict)), final}},
		{"linearizable", []operation{at(1, 2, denied), final}},
		{"linearizable", []operation{at(1, 2, create("a", one, 0)), at(3, 4, visit("a", one, http.StatusFound)), at(5, 6, visit("a", "", http.StatusNotFound))}},
	}
	for i, c := range cases {
		err := check(c.history)
		if (err == nil) != (c.checker == "") || !strings.Contains(fmt.Sprint(err), c.checker) {
			t.Errorf("history %d: got %v, want a violation of %q", i, err, c.checker)
		}
	}
}

func TestASeedDecidesTheOrderOfFaults(t *testing.T) {
	deal := func(seed uint64) (names []string) {
		for _, kind := range shuffled(rand.New(rand.NewPCG(seed, 0)), allFaults()) {
			names = append(names, kind.name)
		}
		return names
	}
	if first := deal(1); !slices.Equal(first, deal(1)) || slices.Equal(first, deal(2)) {
		t.Error("the same seed must give the same order, and another seed another")
	}
}
