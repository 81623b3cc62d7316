package main

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const maxReported = 5

// checker looks for one kind of violation in a history.
type checker struct {
	name  string
	check func([]operation) []string
	// plain is set if it is shown only the operations on plain links.
	plain bool
}

func checkers() []checker {
	return []checker{
		{"every answer is one that the contract allows", checkAnswers, false},
		{"no code has two destinations", checkDestinations, true},
		{"one request makes one link", checkRequests, true},
		{"no acknowledged link is lost", checkFinalReads, true},
		{"no 404 for an acknowledged link", checkNotFound, true},
		{"a running node redirects what it holds", checkHeld, true},
		{"a takedown holds on each node that confirmed it", checkTakedowns, true},
		{"the history is linearizable", checkLinearizable, true},
		{"no click is counted twice", checkClicksCountOnce, false},
		{"only a crash loses clicks", checkClicksSurvive, false},
		{"a click limit is exact", checkLimits, false},
		{"a guarded link shows its destination only to whom it lets through", checkGuards, false},
		{"a link with options leads to its destination", checkFollows, false},
		{"an edit, or any other change, holds on each node that confirmed it", checkRevisits, false},
		{"a host has one certificate, which a running node goes on serving", checkCertificates, false},
		{"a repeated import makes no duplicate", checkImports, false},
		{"an export has each link once", checkExports, false},
		{"a sign-in link works once", checkSignIns, false},
		{"a revoked key changes nothing", checkRevokedWrites, false},
		{"a write that a revocation overtakes is refused", checkOvertakenWrites, false},
		{"a revoked key reads nothing new", checkRevokedReads, false},
		{"a revocation holds on each node that confirmed it", checkRevocationsHold, false},
		{"a key works until it is revoked", checkLiveKeys, false},
	}
}

// check returns an error that names each promise which the history breaks.
func check(operations []operation) (err error) {
	plain := slices.DeleteFunc(slices.Clone(operations), func(op operation) bool {
		return op.Kind != kindCreate && op.Kind != kindGet && op.Kind != kindVisit && !op.isTakedown()
	})
	for _, c := range checkers() {
		shown := operations
		if c.plain {
			shown = plain
		}
		if violations := c.check(shown); len(violations) > 0 {
			err = errors.Join(err, fmt.Errorf("violated %d times: %s\n  %s", len(violations), c.name, strings.Join(violations[:min(len(violations), maxReported)], "\n  ")))
		}
	}
	return err
}

func (op operation) created() bool { return op.Kind == kindCreate && op.Status == http.StatusCreated }

// found reports whether a read was told of a destination.
func (op operation) found() bool {
	return op.Kind == kindGet && op.Status == http.StatusOK || op.Kind == kindVisit && op.Status == http.StatusFound
}

// served reports whether a visit met its link, up or taken down.
func (op operation) served() bool { return op.found() || op.Status == http.StatusGone }

func (op operation) isTakedown() bool { return op.Kind == kindDisable || op.Kind == kindDelete }

// undecided reports whether a write may or may not have happened. A node that
// says that nothing was written is taken at its word, and so held to it.
func (op operation) undecided() bool {
	return op.Status == 0 || op.Status == http.StatusServiceUnavailable && !strings.Contains(op.Message, "nothing was written")
}

// confirmedFor reports whether the node that served a visit had confirmed a change.
// HeldBefore also tells a member from a node that is still joining.
func (op operation) confirmedFor(visit operation) bool {
	return op.End < visit.HeldBefore || visit.HeldBefore > 0 && !slices.Contains(strings.Split(op.Unconfirmed, ", "), visit.Node)
}

// acknowledged returns the earliest acknowledged create of each code.
func acknowledged(operations []operation) map[string]operation {
	return firstToEnd(operations, operation.created)
}

// firstToEnd returns, for each code, the operation that ended first among those that count.
func firstToEnd(operations []operation, counts func(operation) bool) map[string]operation {
	first := map[string]operation{}
	for _, op := range operations {
		if earlier, seen := first[op.Code]; counts(op) && (!seen || op.End < earlier.End) {
			first[op.Code] = op
		}
	}
	return first
}

func checkAnswers(operations []operation) (violations []string) {
	allowed := map[kind][]int{
		kindCreate:    {http.StatusCreated, http.StatusConflict},
		kindGet:       {http.StatusOK, http.StatusNotFound},
		kindVisit:     {http.StatusFound, http.StatusNotFound, http.StatusGone},
		kindDisable:   {http.StatusOK, http.StatusNotFound},
		kindDelete:    {http.StatusNoContent, http.StatusNotFound},
		kindOffer:     {http.StatusCreated},
		kindFollow:    {http.StatusFound, http.StatusSeeOther, http.StatusOK, http.StatusForbidden, http.StatusNotFound, http.StatusGone, http.StatusTooManyRequests},
		kindStart:     {http.StatusOK},
		kindRevise:    {http.StatusCreated, http.StatusOK, http.StatusNoContent},
		kindRevisit:   {http.StatusFound, http.StatusGone},
		kindRecall:    {http.StatusOK, http.StatusUnauthorized},
		kindHandshake: {http.StatusOK},
		kindImport:    {http.StatusOK},
		kindExport:    {http.StatusOK},
		kindInvite:    {http.StatusCreated},
		kindSignIn:    {http.StatusOK, http.StatusUnauthorized},
		kindTour:      {http.StatusOK},
		kindIssue:     {http.StatusCreated},
		kindRevoke:    {http.StatusNoContent},
		kindUse:       {http.StatusOK, http.StatusCreated, http.StatusUnauthorized},
		kindKeys:      {http.StatusOK},
	}
	for _, op := range operations {
		failed := op.Status == 0 || op.Status == http.StatusServiceUnavailable
		if !failed && !slices.Contains(allowed[op.Kind], op.Status) || op.Status == http.StatusConflict && !op.Alias {
			violations = append(violations, op.String())
		}
	}
	return violations
}

func checkDestinations(operations []operation) (violations []string) {
	first := map[string]operation{}
	for _, op := range operations {
		if !op.created() && !op.found() {
			continue
		}
		if earlier, seen := first[op.Code]; !seen {
			first[op.Code] = op
		} else if earlier.URL != op.URL {
			violations = append(violations, fmt.Sprintf("%+v and %+v", earlier, op))
		}
	}
	return violations
}

// checkRequests relies on the workload: a destination is sent again only with the same idempotency key.
func checkRequests(operations []operation) (violations []string) {
	codes, originals := map[string]string{}, map[string]int{}
	for _, op := range operations {
		if !op.created() {
			continue
		}
		if !op.Replayed {
			originals[op.URL]++
		}
		if code, seen := codes[op.URL]; seen && code != op.Code || originals[op.URL] > 1 || op.Replayed && op.Key == "" {
			violations = append(violations, fmt.Sprintf("%+v, after code %q", op, code))
		}
		codes[op.URL] = op.Code
	}
	return violations
}

func checkFinalReads(operations []operation) (violations []string) {
	if !slices.ContainsFunc(operations, func(op operation) bool { return op.Final }) {
		return []string{"the run ended before its final reads, so this is unknown"}
	}
	unread := acknowledged(operations)
	for _, op := range operations {
		if op.Final && op.served() {
			delete(unread, op.Code)
		}
	}
	for _, op := range unread {
		violations = append(violations, op.String())
	}
	return violations
}

func checkNotFound(operations []operation) (violations []string) {
	links := acknowledged(operations)
	for _, op := range operations {
		if create, exists := links[op.Code]; exists && op.Kind == kindVisit && op.Status == http.StatusNotFound && create.End < op.Start {
			violations = append(violations, fmt.Sprintf("%+v, after %+v", op, create))
		}
	}
	return violations
}

func checkHeld(operations []operation) (violations []string) {
	links := acknowledged(operations)
	for _, op := range operations {
		if create, exists := links[op.Code]; exists && op.Kind == kindVisit && create.End < op.HeldBefore && !op.served() {
			violations = append(violations, fmt.Sprintf("%+v, after %+v", op, create))
		}
	}
	return violations
}

func checkTakedowns(operations []operation) (violations []string) {
	takedowns := map[string][]operation{}
	for _, op := range operations {
		if op.isTakedown() && op.Status/100 == 2 {
			takedowns[op.Code] = append(takedowns[op.Code], op)
		}
	}
	for _, op := range operations {
		for _, takedown := range takedowns[op.Code] {
			if op.Kind == kindVisit && op.found() && takedown.End < op.Start && takedown.confirmedFor(op) {
				violations = append(violations, fmt.Sprintf("%+v, after %+v", op, takedown))
			}
		}
	}
	return violations
}
