package e2e

import (
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

func TestBenchDisablesItsOwnLinksAndNoOthers(t *testing.T) {
	cluster := newCluster(t, 1)
	node := cluster.Nodes()[0]
	api := testbed.Client(node)
	defer api.Close()
	kept := must(shorten(node, link.Draft{LongURL: "https://example.com/kept"}))

	expect(t, cluster.Command("bench"), 2, "add --yes")
	expect(t, cluster.Command("bench", "--yes", "--links", "100", "--clients", "4", "--duration", "200ms"), 0, "Redirects, Zipf over all")

	made := must(api.ListLinks(t.Context(), link.Query{Paging: link.Paging{Limit: link.MaxPageSize}})).Links
	if len(made) < 2 || len(made) > 101 {
		t.Fatalf("there are %d links, want 2 to 101", len(made))
	}
	for _, l := range made {
		if l.Disabled != (l.Code != kept.Code) {
			t.Errorf("%s to %s is %s", l.Code, l.LongURL, l.Status)
		}
	}
}
