package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/skifflinks/skiff/internal/test/load"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// fiveRules ask about everything. Only the last matches the bench's visitors, so each is tried.
func fiveRules(destination string) []link.Rule {
	return []link.Rule{
		{When: link.When{OS: link.Values{"ios"}, Device: link.Values{"tv"}}, LongURL: destination + "-tv"},
		{When: link.When{Country: link.Values{"DE", "AT", "CH"}}, LongURL: destination + "-de"},
		{When: link.When{Language: link.Values{"fr"}}, LongURL: destination + "-fr"},
		{When: link.When{Query: link.Values{"from=poster"}}, LongURL: destination + "-poster"},
		{When: link.When{After: link.Values{"2020-01-01T00:00:00Z"}}, LongURL: destination + "-now"},
	}
}

// measureRules sets a plain link against the same on the previous binary, and a link with rules against the plain one.
func (b *bench) measureRules() error {
	previous, err := b.previousBench()
	if err != nil {
		return err
	}
	const destination = "https://example.com/campaigns/spring"
	plain := link.Draft{Alias: "plain", LongURL: destination + "-now"}
	ruled := link.Draft{Alias: "ruled", LongURL: destination, Rules: fiveRules(destination)}
	return b.onNewCluster(1, fewLinks, func(ours *testbed.Node) error {
		return previous.onNewCluster(1, fewLinks, func(theirs *testbed.Node) error {
			err := errors.Join(b.create(theirs, plain), b.create(ours, plain), b.create(ours, ruled), previous.separate(theirs), b.separate(ours))
			if err != nil {
				return err
			}
			allocations := map[string][]float64{}
			following := func(draft link.Draft) func() (turn, error) {
				return func() (turn, error) {
					before, beforeErr := ours.Allocations()
					t, err := b.follow(draft.Alias, ours, draft.Alias, plain.LongURL)
					after, afterErr := ours.Allocations()
					allocations[draft.Alias] = append(allocations[draft.Alias], (after-before)/float64(t.Requests))
					return t, cmp.Or(err, beforeErr, afterErr)
				}
			}
			taken, err := b.rounds("rules", b.hotTurns,
				side{previous.name, func() (turn, error) { return previous.follow("", theirs, plain.Alias, plain.LongURL) }},
				side{"no rules", following(plain)},
				side{"five rules", following(ruled)},
			)
			if err != nil {
				return err
			}
			comparePairs("A link without options, by CPU", perCPUSecond, taken[1], taken[0], 1).print()
			comparePairs("A link with five rules, by CPU", perCPUSecond, taken[2], taken[1], 0.9).print()
			row{
				work:  "All the node's allocations, for each redirect by five rules",
				skiff: fmt.Sprintf("%.3f", middle(allocations[ruled.Alias])),
				peer:  fmt.Sprintf("no rules: %.3f", middle(allocations[plain.Alias])),
			}.print()
			return nil
		})
	})
}

func (b *bench) create(n *testbed.Node, draft link.Draft) error {
	api := testbed.Client(n)
	defer api.Close()
	_, err := api.CreateLink(b.ctx, draft)
	return err
}

func (b *bench) follow(name string, n *testbed.Node, code, location string) (turn, error) {
	return b.pressAlone(name, n, load.Follows(code, location), load.Plan{Clients: redirectClients, Duration: b.duration})
}
