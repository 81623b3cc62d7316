package main

import (
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

const (
	// manyAtOnce is the number of clients in a flood of large requests or answers.
	manyAtOnce = 100
	// mostEmptyDrafts is about as many as fit in the largest body.
	mostEmptyDrafts = 1_398_000
)

func floods() []flood {
	return slices.Concat(smallFloods(), crowdFloods(), largeRequestFloods(), largeAnswerFloods(), slowLinkFloods())
}

func orShed(status int) []int { return []int{status, http.StatusServiceUnavailable} }

func always(request string) func(uint64) string { return func(uint64) string { return request } }

// creating sends single creates, whose destinations are longer by some padding.
func creating(padding int, allowed ...int) floodClient {
	pad := strings.Repeat("a", padding)
	return asking{allowed: allowed, request: func(serial uint64) string {
		body := fmt.Sprintf(`{"long_url":"https://example.com/overload/%d%s"}`, serial, pad)
		return post("/v1/links", len(body), body)
	}}.client()
}

func batchOf(count int, draft string) string {
	body := `{"links":[` + strings.Repeat(draft+",", count-1) + draft + `]}`
	return post("/v1/links/batch", len(body), body)
}

// batching sends whole batches, whose destinations are longer by some padding.
func batching(padding int) floodClient {
	draft := `{"long_url":"https://example.com/overload/` + strings.Repeat("a", padding) + `"}`
	return asking{
		request:   always(batchOf(link.MaxBatchLinks, draft)),
		allowed:   orShed(http.StatusOK),
		checkBody: containing(`"code":"`, link.MaxBatchLinks, link.MaxBatchLinks),
	}.client()
}

func smallFloods() []flood {
	const cookie = "GET /abc HTTP/1.1\r\nCookie: "
	halfBody := post("/v1/links", link.MaxBodyBytes, strings.Repeat(" ", link.MaxBodyBytes/2))
	tooLarge := []string{post("/v1/links", 1<<30, ""), cookie + strings.Repeat("c", link.MaxHeaderBytes) + "\r\n\r\n"}
	oversized := asking{
		request: func(serial uint64) string { return tooLarge[serial%2] },
		allowed: []int{http.StatusRequestEntityTooLarge, http.StatusRequestHeaderFieldsTooLarge},
	}
	unknown := asking{
		request: func(serial uint64) string { return fmt.Sprintf("GET /unknown-%d HTTP/1.1\r\nHost: x\r\n\r\n", serial) },
		allowed: orShed(http.StatusNotFound),
	}
	return []flood{
		{name: "creates", clients: 256, client: creating(0, http.StatusCreated)},
		{name: "creates-overload", clients: 10_000, client: creating(0, orShed(http.StatusCreated)...)},
		{name: "unknown-codes", clients: 2000, client: unknown.client()},
		{name: "stalled", clients: 10_000, client: stalling("", cookie+strings.Repeat("c", 16<<10), halfBody)},
		{name: "oversized", clients: 16, client: oversized.client()},
	}
}

// crowdFloods need epoll and prlimit.
func crowdFloods() []flood {
	if runtime.GOOS != "linux" {
		return nil
	}
	return []flood{
		{name: "crowd", clients: 1, client: crowding},
		{name: "crowd-1024", clients: 1, client: crowding, descriptors: 1024},
	}
}

func largeRequestFloods() []flood {
	const batchMethod = skiffv1.LinkService_BatchCreateLinks_FullMethodName
	empty := asking{request: always(batchOf(mostEmptyDrafts, "{}")), allowed: orShed(http.StatusRequestEntityTooLarge)}
	anonymous := calling(sendingEmptyItems(batchMethod, false), codes.Unauthenticated)
	keyed := calling(sendingEmptyItems(batchMethod, true), codes.InvalidArgument)
	// To the health service the message is a valid request, which it may answer or refuse for its size.
	checking := calling(sendingEmptyItems(grpc_health_v1.Health_Check_FullMethodName, false),
		codes.OK, codes.ResourceExhausted, codes.InvalidArgument)
	return []flood{
		{name: "batches", clients: manyAtOnce, client: batching(0)},
		{name: "batches-long", clients: manyAtOnce, client: batching(4000)},
		{name: "batches-empty", clients: manyAtOnce, client: empty.client()},
		{name: "grpc-empty-no-key", clients: manyAtOnce, client: anonymous},
		{name: "grpc-empty", clients: manyAtOnce, client: keyed},
		{name: "grpc-health", clients: manyAtOnce, client: checking},
	}
}

func largeAnswerFloods() []flood {
	stats := asking{
		request:   always(get(statsPath)),
		allowed:   orShed(http.StatusOK),
		checkBody: containing(`"t":`, link.MaxStatsBuckets, link.MaxStatsBuckets),
	}
	pages := asking{
		request:   always(get(longPagePath)),
		allowed:   orShed(http.StatusOK),
		checkBody: containing(`"`+longURL+`"`, leastLongPage, link.MaxPageSize),
	}
	return []flood{
		{name: "stats", clients: 2 * manyAtOnce, prepare: storeStatsLink, client: stats.client()},
		{name: "grpc-stats", clients: 2 * manyAtOnce, prepare: storeStatsLink, client: calling(getLongStats, codes.OK)},
		{name: "pages", clients: manyAtOnce, prepare: storeLongLinks, client: pages.client()},
		{name: "pages-unread", clients: manyAtOnce, prepare: storeLongLinks, client: notReading(get(longPagePath))},
		{name: "grpc-pages", clients: manyAtOnce, prepare: storeLongLinks, client: calling(listLongLinks, codes.OK)},
		{name: "grpc-pages-unread", clients: manyAtOnce, prepare: storeLongLinks, client: notReceiving},
	}
}

func slowLinkFloods() []flood {
	return []flood{
		{name: "slow-links", clients: 256, slowLinks: true, client: creating(4000, http.StatusCreated)},
		{name: "slow-links-overload", clients: 3000, slowLinks: true, client: creating(4000, orShed(http.StatusCreated)...)},
	}
}
