package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestEachRevocationCheckerCatchesItsViolation(t *testing.T) {
	type sequence = []operation
	used := func(u use, status int, edits ...func(*operation)) operation {
		op := operation{Kind: kindUse, Node: "n1", Code: "k", Use: u, Mark: "m", Status: status, HeldBefore: 1}
		for _, edit := range edits {
			edit(&op)
		}
		return op
	}
	revealing := func(op *operation) { op.Revealed = true }
	exempt := func(op *operation) { op.Exempt = true }
	stored := func(rows ...row) operation { return operation{Kind: kindExport, Rows: rows, Status: http.StatusOK} }
	var (
		issued    = operation{Kind: kindIssue, Code: "k", Status: http.StatusCreated, CheckedAtApply: true}
		confirmed = operation{Kind: kindRevoke, Code: "k", Status: http.StatusNoContent}
		missed    = operation{Kind: kindRevoke, Code: "k", Status: http.StatusNoContent, Unconfirmed: "n1"}
		undecided = operation{Kind: kindRevoke, Code: "k", Status: http.StatusServiceUnavailable}
		madeKey   = operation{Kind: kindKeys, Names: []string{"m"}, Status: http.StatusOK}
		created   = used(useCreate, http.StatusCreated)
		marked    = row{Code: "a", URL: destinations + "m", Title: "m"}
		canary    = row{Code: "b", URL: canaryOf("k")}
	)
	for _, c := range []struct {
		name, checker string
		history       sequence
	}{
		{"a write before", "", sequence{issued, created, confirmed, stored(marked, canary)}},
		{"a refusal after", "", sequence{confirmed, used(useCreate, http.StatusUnauthorized), stored(canary)}},
		{"a write after a revocation that may have failed", "", sequence{undecided, created}},
		{"a write through an exempt node", "", sequence{missed, used(useCreate, http.StatusCreated, exempt)}},
		{"a write after", "changes nothing", sequence{missed, created}},
		{"a change with no answer", "changes nothing", sequence{missed, used(useChange, 0), stored(marked)}},
		{"a key made and denied", "changes nothing", sequence{missed, used(useMakeKey, http.StatusUnauthorized), madeKey}},
		{"a write on its way", "overtakes", sequence{issued, used(useCreate, 0), confirmed, stored(canary, marked)}},
		{"the same at level 1", "", sequence{used(useCreate, 0), confirmed, stored(canary, marked)}},
		{"an old backup", "", sequence{missed, used(useBackup, http.StatusOK)}},
		{"a current backup", "reads nothing new", sequence{missed, used(useBackup, http.StatusOK, revealing)}},
		{"a read where it was confirmed", "revocation holds", sequence{confirmed, used(useList, http.StatusOK)}},
		{"a refusal before", "until it is revoked", sequence{used(useList, http.StatusUnauthorized), confirmed}},
	} {
		final := operation{Kind: kindVisit, Code: "other", Status: http.StatusNotFound, Final: true}
		history := append(slices.Clone(c.history), final)
		for i := range history {
			history[i].Start = time.Duration(2*i + 2)
			history[i].End = time.Duration(2*i + 3)
		}
		err := check(history)
		if c.checker == "" && err != nil {
			t.Errorf("%s: got %v, want no violation", c.name, err)
		}
		if !strings.Contains(fmt.Sprint(err), c.checker) {
			t.Errorf("%s: got %v, want a violation of %q", c.name, err, c.checker)
		}
	}
}

// The format 1 release trusts a key until it hears of its revocation. If the run did not catch it at that, the run's
// silence about later releases would mean nothing.
func TestTheRunCatchesTheReleaseServingARevokedKey(t *testing.T) {
	const attempts = 20
	kinds, err := chooseFaults([]string{"revoke-while-down", "revoke-while-paused"})
	if err != nil {
		t.Fatal(err)
	}
	r := newRun(releasedBinary(t), filepath.Join(t.TempDir(), "release"), rand.New(rand.NewPCG(1, 0)), 3)
	errCaught := errors.New("caught")
	err = r.underWorkload(func() error {
		for i := range attempts {
			if err := r.strike(kinds[i%len(kinds)], kinds); err != nil {
				return err
			}
			history := r.history.snapshot()
			if len(checkRevokedWrites(history)) > 0 && len(checkRevokedReads(history)) > 0 {
				return errCaught
			}
		}
		return nil
	})
	if !errors.Is(err, errCaught) {
		t.Fatalf("no revoked key both wrote and read in %d attempts; the run ended with: %v", attempts, err)
	}
}
