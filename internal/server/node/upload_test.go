package node_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/internal/transfer/importer"
	"github.com/skifflinks/skiff/link"
)

type importLine struct {
	Progress *struct{ Waiting string }
	Problem  *importer.Problem
	Report   *importer.Report
	Error    *link.Error
}

func upload(t *testing.T, m *member, key, query string, file io.Reader) *http.Response {
	request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, m.URL()+"/v1/import/stream"+query, file))
	request.Header.Set("Authorization", "Bearer "+key)
	request.Close = true
	return must(http.DefaultClient.Do(request))
}

// readUntil returns the lines of an answer up to the first that is wanted.
func readUntil(t *testing.T, answer *http.Response, isWanted func(importLine) bool) (lines []importLine) {
	t.Helper()
	for decoder := json.NewDecoder(answer.Body); decoder.More(); {
		var line importLine
		check(t, decoder.Decode(&line))
		if lines = append(lines, line); isWanted(line) {
			return lines
		}
	}
	t.Fatalf("the answer, with status %d, ended after %d lines", answer.StatusCode, len(lines))
	return nil
}

func TestAFileOfAnySizeIsImportedAsAStream(t *testing.T) {
	m := startTrio(t)[0]
	lastOf := func(query string, file io.Reader) (last importLine, problems int) {
		answer := upload(t, m, testbed.AdminKey, query, file)
		defer func() { check(t, answer.Body.Close()) }()
		for _, last = range readUntil(t, answer, func(line importLine) bool { return line.Report != nil || line.Error != nil }) {
			if last.Problem != nil {
				problems++
			}
		}
		return last, problems
	}
	const failing = 1100
	large := "url,remark\n" + strings.Repeat("x:y,"+strings.Repeat("x", 4000)+"\n", failing) + "a.test,\n"
	// Of a reader whose length it cannot tell, the client sends chunks.
	for name, file := range map[string]io.Reader{"whole": strings.NewReader(large), "in chunks": io.MultiReader(strings.NewReader(large))} {
		last, problems := lastOf("?dry_run=true", file)
		if last.Report == nil || last.Report.Created != 1 || last.Report.Failed != failing || problems != failing {
			t.Errorf("a file that is sent %s has %d problems, and ends with %+v, %v", name, problems, last.Report, last.Error)
		}
	}
	if last, _ := lastOf("", strings.NewReader("url,created_at\na.test,03/04/2021\n")); last.Error == nil || last.Error.Reason != link.InvalidRequest {
		t.Errorf("an ambiguous file ends with %+v", last)
	}

	must(testbed.Call(http.MethodPost, m.URL(), "/v1/accounts", `{"name": "slow", "creates_per_minute": 1}`))
	var key link.Key
	check(t, json.Unmarshal([]byte(must(testbed.Call(http.MethodPost, m.URL(), "/v1/accounts/slow/keys", "{}")).Body), &key))
	start := func() *http.Response {
		return upload(t, m, key.Secret, "", strings.NewReader("a.test\nb.test\nc.test\n"))
	}
	isWaiting := func(line importLine) bool {
		return line.Progress != nil && strings.Contains(line.Progress.Waiting, "1 link")
	}
	first, second, third := start(), start(), start()
	defer func() { check(t, second.Body.Close()) }()
	defer func() { check(t, third.Body.Close()) }()
	readUntil(t, first, isWaiting)
	if third.StatusCode != http.StatusTooManyRequests {
		t.Errorf("an account's third import at once has the status %d", third.StatusCode)
	}
	check(t, first.Body.Close())
	check(t, testbed.Eventually(func() error {
		next := start()
		defer func() { check(t, next.Body.Close()) }()
		if next.StatusCode != http.StatusOK {
			return link.Errorf(link.RateLimited, "an import whose client has gone keeps its place")
		}
		return nil
	}))
}
