package load

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/skifflinks/skiff/link"
)

func TestPercentilesErrUpwardsByUnderAHundredth(t *testing.T) {
	for _, unit := range []time.Duration{time.Nanosecond, time.Microsecond, 7 * time.Millisecond, time.Hour} {
		var waits Latencies
		for wait := unit; wait <= 1000*unit; wait += unit {
			waits.Add(wait)
		}
		result := waits.Result(1000, 4*time.Second)
		for got, want := range map[time.Duration]time.Duration{result.P50: 500 * unit, result.P99: 990 * unit} {
			if got < want || got > want+want/100 {
				t.Errorf("a percentile is %s, want %s", got, want)
			}
		}
		if result.Rate() != 250 {
			t.Errorf("the rate is %v, want 250", result.Rate())
		}
	}
}

func TestZipfFallsWithRank(t *testing.T) {
	const links, draws = 1000, 400_000
	counts, pick := make([]float64, links), Zipf(links)
	for range draws {
		counts[pick()]++
	}
	// The margin is seven standard deviations or more.
	for _, rank := range []float64{1, 2, 10, 100} {
		want := draws * math.Log((rank+0.5)/(rank-0.5)) / math.Log(2*links+1)
		if got := counts[int(rank)-1]; math.Abs(got-want) > 7*math.Sqrt(want) {
			t.Errorf("rank %v was picked %v times, want about %.0f", rank, got, want)
		}
	}
}

func TestDestinationsDifferAndAreStoredAsSent(t *testing.T) {
	d := NewDestinations([]string{"HTTP://Example.com", "https://example.com/a?b=c#d?e", "https://example.com/$x", "ftp://example.com/"})
	seen := map[string]bool{}
	for serial := range 200 {
		made := string(d.Append(nil, serial))
		if parsed, err := link.ParseDestination(made); err != nil || parsed.URL != made || seen[made] || strings.Contains(made, "$") {
			t.Fatalf("%q is repeated, or is stored as %q (%v)", made, parsed.URL, err)
		}
		seen[made] = true
	}
}

func TestAnAnswerIsCompleteOnlyWithItsLastByte(t *testing.T) {
	for _, text := range []string{
		"HTTP/1.1 302 Found\r\nLOCATION: /there\r\nContent-Length: 11\r\n\r\nhello\r\n\r\n0\n",
		"HTTP/1.1 302 Found\r\nTransfer-Encoding: chunked\r\nLocation:/there\r\n\r\n5\r\nhello\r\n6\r\n\r\n\r\n0\n\r\n0\r\n\r\n",
	} {
		for cut := range len(text) {
			if _, err := parseAnswer([]byte(text[:cut])); !errors.Is(err, errIncomplete) {
				t.Errorf("%q gave %v", text[:cut], err)
			}
		}
		if got, err := parseAnswer([]byte(text)); err != nil || got.status != 302 || string(got.location) != "/there" || string(got.body) != "hello\r\n\r\n0\n" {
			t.Errorf("%q gave %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"SSH-2.0", "HTTP/1.1\r\n", "HTTP/1.1 abc\r\n\r\n", "HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n", "HTTP/1.1 200 OK\r\n\r\nmore"} {
		if _, err := parseAnswer([]byte(text)); err == nil || errors.Is(err, errIncomplete) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

// shortener answers as Skiff does, and closes each connection after a visit to a code that ends in 7.
type shortener struct {
	mu    sync.Mutex
	links map[string]string
}

func (s *shortener) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	create := func(draft link.Draft) link.BatchResult {
		code := fmt.Sprint("c", len(s.links))
		s.links[code] = draft.LongURL
		return link.BatchResult{Link: &link.Link{Code: code, LongURL: draft.LongURL, Title: `"code":"decoy"`}}
	}
	var body struct {
		link.Draft
		Links []link.Draft
	}
	_ = json.NewDecoder(r.Body).Decode(&body)
	switch destination, found := s.links[r.URL.Path[1:]]; {
	case r.URL.Path == "/v1/links":
		w.WriteHeader(http.StatusCreated)
		_ = json.NewEncoder(w).Encode(create(body.Draft).Link)
	case r.URL.Path == "/v1/links/batch":
		var results []link.BatchResult
		for _, draft := range body.Links {
			results = append(results, create(draft))
		}
		_ = json.NewEncoder(w).Encode(results)
	case found:
		if strings.HasSuffix(r.URL.Path, "7") {
			w.Header().Set("Connection", "close")
		}
		http.Redirect(w, r, destination, http.StatusFound)
	default:
		http.NotFound(w, r)
	}
}

func TestEveryAnswerIsChecked(t *testing.T) {
	for name, open := range map[string]func(*server) (wire, error){
		"native": newWire, "portable": func(*server) (wire, error) { return newPortableWire(), nil }, //nolint:unparam // It has the other's type.
	} {
		t.Run(name, func(t *testing.T) {
			site := &shortener{links: map[string]string{}}
			listening := httptest.NewServer(site)
			defer listening.Close()
			links := &Links{Destinations: NewDestinations(nil)}
			expect := func(work Work, requests int, failure string) {
				t.Helper()
				result, err := runOver(t.Context(), open, []string{listening.URL}, work, Plan{Clients: 4})
				if failure == "" && (err != nil || result.Requests != requests) || failure != "" && !strings.Contains(fmt.Sprint(err), failure) {
					t.Fatalf("got %d answers and %v, want %d and %q", result.Requests, err, requests, failure)
				}
			}
			expect(links.Creates(Order{Limit: 10, Tag: "t"}), 10, "")
			expect(links.Creates(Order{Limit: 510, Batch: 500}), 2, "")
			expect(links.Visits(Sweep(0, links.Len())), 520, "")

			site.mu.Lock()
			site.links["c3"] += "x"
			site.mu.Unlock()
			expect(links.Visits(Sweep(0, links.Len())), 0, "/c3 gave 302")
		})
	}
}

func TestWrongAnswersFail(t *testing.T) {
	links := &Links{Destinations: NewDestinations(nil)}
	for want, c := range map[string]struct {
		work    Work
		handler http.HandlerFunc
	}{
		"should give 404":     {Guesses(), func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusTooManyRequests) }},
		"connection was lost": {Guesses(), func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		`1 of 2 links: "error":"blocked_domain"`: {links.Creates(Order{Batch: 2}), func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprint(w, `{"results":[{"link":{"code":"a"}},{"error":"blocked_domain"}]}`)
		}},
	} {
		listening := httptest.NewServer(c.handler)
		result, err := Run(t.Context(), listening.URL, c.work, Plan{Clients: 2})
		if listening.Close(); result.Requests != 0 || links.Len() != 0 || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %d answers and %v, want none and %q", result.Requests, err, want)
		}
	}
}

// stalledWire answers at once, but for the first request, which it holds while it moves the run's clock on.
type stalledWire struct {
	wire
	run  *run
	sent int
	stop context.CancelFunc
}

func (w *stalledWire) send(int, []byte) error {
	if w.sent++; w.sent == 10 {
		w.stop()
	}
	return nil
}

func (w *stalledWire) receive(_ time.Duration, deliver func(int, []byte, error)) error {
	if w.sent == 1 {
		w.run.began = w.run.began.Add(-10 * time.Second)
	}
	deliver(0, []byte("HTTP/1.1 404 Not Found\r\n\r\n"), nil)
	return nil
}

func TestAStallCountsAgainstEveryRequestThatItDelays(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	r := &run{servers: []*server{{}}, work: Guesses(), plan: Plan{Clients: 1, Rate: 100}, clients: make([]clientState, 1), free: []int{0}}
	r.wire = &stalledWire{run: r, stop: stop}
	// A thousand requests fell due during the ten seconds, and the middle one waited for five.
	if result, err := r.drive(ctx); err != nil || result.Requests != 10 || result.P50 < 4900*time.Millisecond {
		t.Errorf("got %+v, %v", result, err)
	}
}
