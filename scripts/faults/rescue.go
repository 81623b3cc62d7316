package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// ruleQuery is what the rule of a rescued link asks for.
const ruleQuery = "?app"

// rescueLink makes a link with a rule and forwarded paths, and then edits, deletes and restores it, with visits to every
// node during each step and after it. It ends at a step without a clear answer, which could still land after the next.
func (w *workload) rescueLink(random *rand.Rand) {
	if !w.isAtLevel2.Load() || !w.allowEditable(w.anyMember(random)) {
		return
	}
	code := fmt.Sprint("rescue-", w.serial.Add(1))
	path := "/v1/links/" + code
	first, second := destinations+code+"/first", destinations+code+"/second"
	draft := link.Draft{Alias: code, LongURL: first, Rules: rulesFor(first), Editable: new(true), ForwardPath: true}
	edit := link.Patch{LongURL: link.To(second), Rules: link.To(rulesFor(second))}
	revisit := func(i int, target *member) {
		w.revisit(target, code, []string{"", ruleQuery, "/more", "/more" + ruleQuery}[i%4])
	}

	for i, step := range []struct{ method, path, body, leadsTo string }{
		{http.MethodPost, "/v1/links", toJSON(draft), first},
		{http.MethodPatch, path, toJSON(edit), second},
		{http.MethodDelete, path, "", ""},
		{http.MethodPost, path + "/restore", "", second},
	} {
		var during sync.WaitGroup
		if i > 0 {
			during.Go(func() { w.spread(6, revisit) })
		}
		revision := operation{Kind: kindRevise, Code: code, URL: step.leadsTo, Step: i}
		revision, _ = w.call(w.anyMember(random), revision, step.method, step.path, step.body)
		during.Wait()
		if !revision.revised() {
			return
		}
		w.spread(12, revisit)
	}
}

func (w *workload) allowEditable(target *member) bool {
	if !w.allowsEditable.Load() {
		host := strings.TrimPrefix(testbed.BaseURL, "https://")
		answer, _ := testbed.Call(http.MethodPatch, target.URL(), "/v1/domains/"+host, `{"editable": "allowed"}`) // the next play tries again
		w.allowsEditable.CompareAndSwap(false, answer.Status == http.StatusOK)
	}
	return w.allowsEditable.Load()
}

func rulesFor(destination string) []link.Rule {
	return []link.Rule{{When: link.When{Query: link.Values{ruleQuery}}, LongURL: destination + "-app"}}
}

func toJSON[T any](value T) string {
	text, _ := json.Marshal(value) // the API's types always encode
	return string(text)
}

func (w *workload) revisit(target *member, code, rest string) {
	op, answer := w.exchange(target, operation{Kind: kindRevisit, Code: code, Query: rest}, func(server string) (testbed.Answer, error) {
		return testbed.Send(http.MethodGet, server, "/"+code+rest, "", "User-Agent", testbed.Browser)
	})
	op.URL = answer.Location()
	w.history.record(op)
}
