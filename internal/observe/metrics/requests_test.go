package metrics

import (
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

func TestCountsAddUpAcrossConnections(t *testing.T) {
	requests := NewRequests()
	var counting sync.WaitGroup
	for connection := range uint64(3 * shardCount) {
		counting.Go(func() {
			for _, status := range []int{302, 302, 431, 499, 0} {
				requests.Count(Redirect, connection, status)
			}
		})
	}
	counting.Wait()
	page := httptest.NewRecorder()
	NewPage(requests, func(Report) {}).ServeHTTP(page, httptest.NewRequestWithContext(t.Context(), "GET", "/", nil))
	for _, want := range []string{`"302",handler="redirect"} 384`, `"431",handler="redirect"} 192`, `"400",handler="redirect"} 192`, `"500",handler="redirect"} 192`, `"503",handler="api"} 0`} {
		if !strings.Contains(page.Body.String(), "skiff_http_requests_total{code="+want+"\n") {
			t.Errorf("the page lacks %s", want)
		}
	}
	if allocations := testing.AllocsPerRun(100, func() { requests.Count(Redirect, 1, 302) }); allocations > 0 {
		t.Errorf("counting allocates %v times", allocations)
	}
}

func TestOnlyRedirectsAreSampled(t *testing.T) {
	const expected = 1000
	timed := map[Handler]int{}
	for range expected * redirectSampling {
		for _, handler := range []Handler{Redirect, API} {
			if handler.Times() {
				timed[handler]++
			}
		}
	}
	// That is fifteen standard deviations either way.
	if got := timed[Redirect]; got < expected/2 || got > expected*3/2 {
		t.Errorf("%d redirects were timed, want about %d", got, expected)
	}
	if got := timed[API]; got != expected*redirectSampling {
		t.Errorf("%d calls were timed, want all", got)
	}
}
