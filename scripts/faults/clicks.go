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

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// outage is how long the receiver of the clicks' events is down.
const outage = time.Minute

// countClicks spreads clicks over the nodes and a thousand links of one tag. The receiver of their events goes down
// after a quarter, and the leader changes half way. Each link, the account, the tag and the events must come out exact.
func countClicks(cluster *testbed.Cluster, clicks int) error {
	const visitors, tag = 48, "counted"
	ctx, nodes := context.Background(), cluster.Nodes()
	api := testbed.Client(nodes...)
	defer api.Close()
	drafts := make([]link.Draft, link.MaxBatchLinks)
	for i := range drafts {
		drafts[i] = link.Draft{LongURL: fmt.Sprint(destinations, i), Alias: fmt.Sprint("counted-", i), Tags: []string{tag}}
	}
	if _, err := api.CreateLinks(ctx, drafts); err != nil {
		return err
	}

	receiver := testbed.NewReceiver(func(link.WebhookEvent) {})
	defer receiver.Close()
	webhook, err := receiver.Subscribe(ctx, api, tag)
	if err != nil {
		return err
	}
	var down sync.WaitGroup

	began, errs := time.Now(), make([]error, visitors)
	var next atomic.Int64
	var visiting sync.WaitGroup
	for v := range visitors {
		visiting.Go(func() {
			node := &fasthttp.HostClient{Addr: nodes[v%len(nodes)].HTTPAddr(), Name: testbed.Browser, MaxIdemponentCallAttempts: 1}
			defer node.CloseIdleConnections()
			for i := int(next.Add(1)); i <= clicks && errs[v] == nil; i = int(next.Add(1)) {
				switch errs[v] = click(node, drafts[(i-1)%len(drafts)].Alias); i {
				case clicks / 4:
					down.Go(func() {
						receiver.SetDown(true)
						time.Sleep(outage)
						receiver.SetDown(false)
					})
				case clicks / 2:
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
		return cmp.Or(checkSeries(api, link.Scope{}, clicks), checkSeries(api, link.Scope{Tag: tag}, clicks))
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
	down.Wait()
	if err := awaitDelivery(api, webhook.ID); err != nil {
		return err
	}
	events, repeats, err := receiver.Events()
	if err == nil && events != clicks {
		err = fmt.Errorf("violated: a click is one event; %d clicks gave %d", clicks, events)
	}
	if err := cmp.Or(err, exact()); err != nil {
		return err
	}
	fmt.Printf("%d clicks in %s on three nodes, with a change of leader, were counted exactly, %s after the last.\n",
		clicks, ended.Sub(began).Round(time.Second), shown.Round(100*time.Millisecond))
	fmt.Printf("So were the account's series, the tag's, and the signed events of a receiver that was down for %s, with %d repeats.\n",
		outage, repeats)
	return nil
}

func checkSeries(api *client.Client, scope link.Scope, want int) error {
	stats, err := api.GroupStats(context.Background(), scope, link.StatsQuery{})
	var sum int64
	for _, bucket := range stats.Series {
		sum += bucket.Clicks
	}
	if err == nil && (sum != int64(want) || stats.Clicks != sum) {
		err = fmt.Errorf("violated: counts are exact; %+v has %d clicks, and %d in its series, want %d", scope, stats.Clicks, sum, want)
	}
	return err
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
