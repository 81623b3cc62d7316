package node_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// Visitors keep each node's cache full of the old destination, and creates keep the log busy.
func TestAnEditIsOnEveryNodeWhenItReturns(t *testing.T) {
	const links, editsEach = 8, 125
	nodes := startTrio(t)
	admin := nodes[0].client(t)
	_, _, err := admin.UpdateDomain(t.Context(), "sk.test", link.DomainPatch{Editable: link.To(link.EditableDefault)})
	check(t, err)
	codeOf := func(i int) string { return fmt.Sprint("edited-", i%links) }
	for i := range links {
		must(admin.CreateLink(t.Context(), link.Draft{LongURL: "https://a.test/", Alias: codeOf(i)}))
	}

	loaded, stop := context.WithCancel(t.Context())
	var load, editors sync.WaitGroup
	for _, m := range nodes {
		creator := m.client(t)
		load.Go(func() {
			for i := 0; loaded.Err() == nil; i++ {
				if answer, err := testbed.Visit(m.URL(), codeOf(i)); err != nil || answer.Status != http.StatusFound {
					t.Errorf("a visitor got %d, %v", answer.Status, err)
				}
				if i%20 == 0 {
					_, _ = creator.CreateLink(loaded, link.Draft{LongURL: "https://load.test/"})
				}
			}
		})
	}
	for i := range links {
		editor := nodes[i%len(nodes)].client(t)
		editors.Go(func() {
			for edit := range editsEach {
				want := fmt.Sprintf("https://a.test/%d/%d", i, edit)
				_, unconfirmed, err := editor.UpdateLink(t.Context(), codeOf(i), link.Patch{LongURL: link.To(want)})
				if err != nil {
					t.Error(err)
					return
				}
				for _, m := range nodes {
					got := must(testbed.Visit(m.URL(), codeOf(i))).Header.Get("Location")
					if got != want && !slices.Contains(unconfirmed, m.config.Name) {
						t.Errorf("after the edit to %s, %s leads to %s", want, m.config.Name, got)
					}
				}
				if len(unconfirmed) > 0 {
					t.Logf("the edit to %s was not confirmed by %v", want, unconfirmed)
				}
			}
		})
	}
	editors.Wait()
	stop()
	load.Wait()
}

func TestParametersWithoutEffectAreNamed(t *testing.T) {
	m := startTrio(t)[0]
	for path, want := range map[string]string{
		"/v1/links?tag=a&limit=1":             "",
		"/v1/links?tags=spring":               "tags",
		"/v1/links?tag=a&tag=b&tag=c&x%0D%0A": "tag, x%0D%0A",
		"/v1/domains?account=admin":           "account",
	} {
		answer := must(testbed.Call("GET", m.URL(), path, ""))
		if got := answer.Header.Get("Skiff-Ignored"); answer.Status != http.StatusOK || got != want {
			t.Errorf("%s gave %d and named %q, want %q", path, answer.Status, got, want)
		}
	}
	answer := must(testbed.Call("POST", m.URL(), "/v1/import/file?tag=a&tag=b&dry_run", "https://a.test/"))
	if got := answer.Header.Get("Skiff-Ignored"); answer.Status != http.StatusOK || got != "" {
		t.Errorf("an import with two tags gave %d and named %q", answer.Status, got)
	}
}
