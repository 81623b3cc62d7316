package load

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

func TestShedCreatesAreCountedApart(t *testing.T) {
	var requests atomic.Int64
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1)%3 != 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		w.WriteHeader(http.StatusCreated)
		_, _ = fmt.Fprint(w, `{"code":"a"}`)
	}))
	defer listening.Close()
	links, progress := &Links{Destinations: NewDestinations(nil)}, &Progress{}
	work := links.Creates(Order{Limit: 30, MayShed: true})
	got, err := Run(t.Context(), listening.URL, work, Plan{Clients: 2, Progress: progress})
	if err != nil || got.Requests != 10 || links.Len() != 10 {
		t.Errorf("got %+v, %v and %d links, want ten", got, err, links.Len())
	}
	counts := [...]int64{progress.Sent.Load(), progress.Answered.Load(), progress.Shed.Load()}
	if want := [...]int64{30, 10, 20}; counts != want {
		t.Errorf("sent, answered and shed are %v, want %v", counts, want)
	}

	_, err = Run(t.Context(), listening.URL, links.Creates(Order{Limit: 1}), Plan{Clients: 1})
	if err == nil || errors.Is(err, ErrUnanswered) {
		t.Errorf("a 503 that was not allowed gave %v, want a wrong answer", err)
	}
}
