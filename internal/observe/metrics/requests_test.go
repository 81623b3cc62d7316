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

func TestShortAndLongConnectionsAreSampledAlike(t *testing.T) {
	var short, long int
	for i := range uint64(10 * redirectSampling) {
		if Redirect.Times(i, 1) {
			short++
		}
		if Redirect.Times(7, i) {
			long++
		}
	}
	if short != 10 || long != 10 {
		t.Errorf("%d and %d were timed, want 10 of each", short, long)
	}
}
