package main

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

func TestClicksOfTheLastReleaseAreInTheNewTotals(t *testing.T) {
	must := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	cluster := &testbed.Cluster{Binary: releasedBinary(t), Dir: dir, Flags: []string{"--min-free-disk", "8MiB"}}
	defer func() { must(cluster.Close()) }()
	current := filepath.Join(dir, "skiff")
	must(testbed.Build(current), cluster.Form(1))
	n := cluster.Nodes()[0]
	api := testbed.Client(n)
	defer api.Close()
	_, err := api.CreateLink(t.Context(), link.Draft{Alias: "menu", LongURL: ownDestination(), Tags: []string{"spring"}})
	must(err)
	clicks := 0
	visit := func() {
		_, err := testbed.Send("GET", n.URL(), "/menu", "", "User-Agent", testbed.Browser)
		must(err)
		clicks++
	}
	exact := func() error {
		return errors.Join(checkSeries(api, link.Scope{}, clicks), checkSeries(api, link.Scope{Tag: "spring"}, clicks))
	}
	visit()
	visit()
	must(n.Stop())
	n.Binary = current
	must(n.Start(), cluster.Settle(), exact())
	if got, err := api.GetLink(t.Context(), "menu"); got.LastClickedAt == nil {
		t.Errorf("the link has no last click, %v", err)
	}

	visit()
	_, err = api.FinalizeUpgrade(t.Context())
	must(err)
	visit()
	must(testbed.Eventually(func() error {
		unsummed, err := n.Metric("clicks_unsummed_links")
		if unsummed > 0 {
			err = errors.New("the old clicks have not been summed")
		}
		return errors.Join(err, exact())
	}))
	// Only the stored sum can still have them now.
	_, err = api.DeleteLinkPermanently(t.Context(), "menu")
	must(err, checkSeries(api, link.Scope{}, clicks))
}
