package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// countClicks spreads clicks over the nodes and a thousand links, changes the
// leader half way, and expects the exact count of each link.
func countClicks(cluster *testbed.Cluster, clicks int) error {
	const visitors = 48
	ctx, nodes := context.Background(), cluster.Nodes()
	api := testbed.Client(nodes...)
	defer api.Close()
	drafts := make([]link.Draft, link.MaxBatchLinks)
	for i := range drafts {
		drafts[i] = link.Draft{LongURL: fmt.Sprint(destinations, i), Alias: fmt.Sprint("counted-", i)}
	}
	if _, err := api.CreateLinks(ctx, drafts); err != nil {
		return err
	}

	began, errs := time.Now(), make([]error, visitors)
	var next atomic.Int64
	var visiting sync.WaitGroup
	for v := range visitors {
		visiting.Go(func() {
			node := &fasthttp.HostClient{Addr: nodes[v%len(nodes)].HTTPAddr(), Name: testbed.Browser, MaxIdemponentCallAttempts: 1}
			defer node.CloseIdleConnections()
			for i := int(next.Add(1)); i <= clicks && errs[v] == nil; i = int(next.Add(1)) {
				if errs[v] = click(node, drafts[(i-1)%len(drafts)].Alias); i == clicks/2 {
					_, err := api.TransferLeader(ctx, "")
					errs[v] = cmp.Or(errs[v], err)
				}
			}
		})
	}
	visiting.Wait()
	if err := cmp.Or(errs...); err != nil {
		return err
	}

	ended := time.Now()
	exact := func() error {
		page, err := api.ListLinks(ctx, link.Query{Paging: link.Paging{Limit: len(drafts)}})
		if err != nil || len(page.Links) != len(drafts) {
			return errors.Join(errors.New("the links were not all listed"), err)
		}
		counted := map[string]int64{}
		for _, l := range page.Links {
			counted[l.Code] = l.ClicksTotal
		}
		for i, draft := range drafts {
			if want := int64((clicks + len(drafts) - 1 - i) / len(drafts)); counted[draft.Alias] != want {
				return fmt.Errorf("violated: counts are exact; %s has %d clicks, want %d", draft.Alias, counted[draft.Alias], want)
			}
		}
		return nil
	}
	if err := testbed.Eventually(exact); err != nil {
		return err
	}
	shown := time.Since(ended)
	// A node that stops hands over whatever it holds, so nothing can be counted later.
	for _, n := range nodes {
		if err := cmp.Or(n.Stop(), n.Start(), cluster.Settle()); err != nil {
			return err
		}
	}
	if err := exact(); err != nil {
		return err
	}
	fmt.Printf("%d clicks in %s on three nodes, with a change of leader, were counted exactly, %s after the last.\n",
		clicks, ended.Sub(began).Round(time.Second), shown.Round(100*time.Millisecond))
	return nil
}

func click(node *fasthttp.HostClient, code string) error {
	request, response := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(request)
	defer fasthttp.ReleaseResponse(response)
	request.SetRequestURI("http://" + node.Addr + "/" + code)
	if err := node.DoTimeout(request, response, testbed.Patience); err != nil {
		return err
	}
	if status := response.StatusCode(); status != http.StatusFound {
		return fmt.Errorf("%s answered %d for %s", node.Addr, status, code)
	}
	return nil
}
