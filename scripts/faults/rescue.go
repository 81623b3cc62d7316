package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// ruleQuery is what the rule of a rescued link asks for.
const ruleQuery = "?app"

// rescueLink makes a link with a rule and forwarded paths, and then edits, deletes and restores it.
func (w *workload) rescueLink(random *rand.Rand) {
	if !w.allowEditable(w.anyMember(random)) {
		return
	}
	code := fmt.Sprint("rescue-", w.serial.Add(1))
	path := "/v1/links/" + code
	first, second := destinations+code+"/first", destinations+code+"/second"
	draft := link.Draft{Alias: code, LongURL: first, Rules: rulesFor(first), Editable: new(true), ForwardPath: true}
	edit := link.Patch{LongURL: link.To(second), Rules: link.To(rulesFor(second))}
	w.revise(random, code, []step{
		{"", first, request(http.MethodPost, "/v1/links", toJSON(draft))},
		{featureEdit, second, request(http.MethodPatch, path, toJSON(edit))},
		{"", "", request(http.MethodDelete, path, "")},
		{featureRestore, second, request(http.MethodPost, path+"/restore", "")},
	}, func(i int, target *member) {
		w.revisit(target, code, []string{"", ruleQuery, "/more", "/more" + ruleQuery}[i%4])
	})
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
