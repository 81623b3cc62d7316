package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"
)

const maxReported = 5

// checker looks for one kind of violation in a history.
type checker struct {
	name  string
	check func([]operation) []string
}

func checkers() []checker {
	return []checker{
		{"every answer is one that the contract allows", checkAnswers},
		{"no code has two destinations", checkDestinations},
		{"one request makes one link", checkRequests},
		{"no acknowledged link is lost", checkFinalReads},
		{"no 404 for an acknowledged link", checkNotFound},
		{"a running node redirects what it holds", checkHeld},
		{"a takedown holds on each node that confirmed it", checkTakedowns},
		{"the history is linearizable", checkLinearizable},
	}
}

// check returns an error that names each promise which the history breaks.
func check(operations []operation) (err error) {
	for _, c := range checkers() {
		if violations := c.check(operations); len(violations) > 0 {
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

// acknowledged returns the earliest acknowledged create of each code.
func acknowledged(operations []operation) map[string]operation {
	first := map[string]operation{}
	for _, op := range operations {
		if earlier, seen := first[op.Code]; op.created() && (!seen || op.End < earlier.End) {
			first[op.Code] = op
		}
	}
	return first
}

func checkAnswers(operations []operation) (violations []string) {
	allowed := map[kind][]int{
		kindCreate:  {http.StatusCreated, http.StatusConflict},
		kindGet:     {http.StatusOK, http.StatusNotFound},
		kindVisit:   {http.StatusFound, http.StatusNotFound, http.StatusGone},
		kindDisable: {http.StatusOK, http.StatusNotFound},
		kindDelete:  {http.StatusNoContent, http.StatusNotFound},
	}
	for _, op := range operations {
		failed := op.Status == 0 || op.Status == http.StatusServiceUnavailable
		if !failed && !slices.Contains(allowed[op.Kind], op.Status) || op.Status == http.StatusConflict && !op.Alias {
			violations = append(violations, fmt.Sprintf("%+v", op))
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
		violations = append(violations, fmt.Sprintf("%+v", op))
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
			// HeldBefore also tells a member from a node that is still joining.
			confirmed := takedown.End < op.HeldBefore || op.HeldBefore > 0 && !slices.Contains(strings.Split(takedown.Unconfirmed, ", "), op.Node)
			if op.Kind == kindVisit && op.found() && takedown.End < op.Start && confirmed {
				violations = append(violations, fmt.Sprintf("%+v, after %+v", op, takedown))
			}
		}
	}
	return violations
}

// register is the model of one code: it is empty until one create fills it, for good.
type register struct {
	url, key          string
	disabled, deleted bool
}

func (r register) step(op operation) (bool, register) {
	repeats, live := r.key != "" && r.key == op.Key, r.url != "" && !r.deleted
	switch {
	case op.Status == http.StatusGone:
		return r.disabled || r.deleted, r
	case op.Kind == kindVisit:
		return r.url == op.URL, r // checkTakedowns judges a redirect that comes too late
	case op.Kind == kindGet:
		return live == op.found() && (!live || r.url == op.URL && r.disabled == op.Disabled), r
	case op.isTakedown():
		r.disabled, r.deleted = r.disabled || live && op.Kind == kindDisable, r.deleted || live && op.Kind == kindDelete
		return op.undecided() || live == (op.Status != http.StatusNotFound), r
	case r.url == "":
		return op.undecided() || op.created() && !op.Replayed, register{url: op.URL, key: op.Key}
	case op.created():
		return op.Replayed && repeats, r
	default:
		return op.undecided() || !repeats, r
	}
}

func checkLinearizable(operations []operation) (violations []string) {
	seen, codeOfURL := map[string]bool{}, map[string]string{}
	for _, op := range operations {
		if op.created() || op.found() {
			seen[op.URL], codeOfURL[op.URL] = true, op.Code
		}
	}
	pending := map[string]bool{}
	byCode := map[string][]porcupine.Operation{}
	for _, op := range slices.SortedFunc(slices.Values(operations), func(a, b operation) int { return cmp.Compare(a.Start, b.Start) }) {
		end := int64(op.End)
		switch {
		case op.Kind == kindCreate && op.undecided():
			// It may take effect at any later time. Each such attempt doubles the search, so the first
			// stands for its retries, and for all attempts at its code whose destination nobody ever saw.
			stands := op.URL
			if op.Code = cmp.Or(op.Code, codeOfURL[op.URL]); !seen[op.URL] {
				stands, op.Key = "unseen "+op.Code, ""
			}
			if end = math.MaxInt64; pending[stands] || op.Code == "" {
				continue
			}
			pending[stands] = true
		case op.isTakedown() && op.undecided():
			// The same goes for the first undecided takedown of each kind.
			if end = math.MaxInt64; pending[string(op.Kind)+op.Code] {
				continue
			}
			pending[string(op.Kind)+op.Code] = true
		case op.Status == 0 || op.Status == http.StatusServiceUnavailable:
			continue
		}
		byCode[op.Code] = append(byCode[op.Code], porcupine.Operation{Input: op, Call: int64(op.Start), Return: end})
	}
	model := porcupine.Model{
		Init: func() any { return register{} },
		Step: func(state, input, _ any) (bool, any) { return state.(register).step(input.(operation)) },
	}
	for _, code := range slices.Sorted(maps.Keys(byCode)) {
		if result := porcupine.CheckOperationsTimeout(model, byCode[code], time.Minute); result != porcupine.Ok {
			violations = append(violations, fmt.Sprintf("the %d operations on code %q: %s", len(byCode[code]), code, result))
		}
	}
	return violations
}
