package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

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
