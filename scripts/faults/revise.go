package main

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"sync"

	"github.com/skifflinks/skiff/internal/test/testbed"
)

// step is one change of a subject.
type step struct {
	// feature, if set, is what the summary counts it as.
	feature string
	// leaves is what a look then finds: where a link leads, or what is read of the subject. It is "" for what is gone.
	leaves string
	send   func(server string) (testbed.Answer, error)
}

func request(method, path, body string) func(string) (testbed.Answer, error) {
	return func(server string) (testbed.Answer, error) { return testbed.Call(method, server, path, body) }
}

// revise takes a subject through steps, with looks at every node after each, and during all but the first.
// It ends at a step without a clear answer, which could still land after the next, and reports whether there was none.
func (w *workload) revise(random *rand.Rand, subject string, steps []step, look func(i int, target *member)) bool {
	for i, s := range steps {
		var during sync.WaitGroup
		if i > 0 {
			during.Go(func() { w.spread(6, look) })
		}
		revision := operation{Kind: kindRevise, Code: subject, URL: s.leaves, Feature: s.feature}
		revision, _ = w.exchange(w.anyMember(random), revision, s.send)
		w.history.record(revision)
		during.Wait()
		if !revision.revised() {
			return false
		}
		w.spread(12, look)
	}
	return true
}

func (w *workload) revisit(target *member, code, rest string) {
	op, answer := w.exchange(target, operation{Kind: kindRevisit, Code: code, Query: rest}, func(server string) (testbed.Answer, error) {
		return testbed.Send(http.MethodGet, server, "/"+code+rest, "", "User-Agent", testbed.Browser)
	})
	op.URL = answer.Location()
	w.history.record(op)
}

// recalling returns a look that reads a list from the API. describe says what the list has of the subject, and whether it can tell.
func recalling[List any](w *workload, subject, path string, describe func(List) (found string, isKnown bool)) func(int, *member) {
	return func(_ int, target *member) {
		op, answer := w.exchange(target, operation{Kind: kindRecall, Code: subject}, request(http.MethodGet, path, ""))
		var list List
		_ = json.Unmarshal([]byte(answer.Body), &list) // a 200 without a list is left for the checkers
		var isKnown bool
		if op.URL, isKnown = describe(list); isKnown {
			w.history.record(op)
		}
	}
}

func toJSON[T any](value T) string {
	text, _ := json.Marshal(value) // the API's types always encode
	return string(text)
}
