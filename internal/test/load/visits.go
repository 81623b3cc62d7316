package load

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
)

// UserAgent is a browser's, since a bot's click is cheaper to count.
const UserAgent = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Safari/537.36"

const visitHeaders = "User-Agent: " + UserAgent + "\r\nAccept: text/html,*/*;q=0.8\r\nReferer: https://news.example.org/\r\n\r\n"

// Pick returns the position of the link to visit next, or a negative number to end the run.
type Pick func() int

// Hot picks the first link every time.
func Hot() int { return 0 }

// Uniform picks each of the first n links equally often.
func Uniform(n int) Pick {
	return func() int { return rand.IntN(n) } //nolint:gosec // Load need not be secret.
}

// Zipf picks the k-th of the first n links in proportion to 1/k: more exactly,
// to the area under that curve from k-½ to k+½, which needs no table.
func Zipf(n int) Pick {
	area := math.Log(float64(2*n + 1))
	return func() int {
		return min(int(math.Exp(rand.Float64()*area)-1)/2, n-1) //nolint:gosec // Load need not be secret.
	}
}

// Sweep picks each link from position to-1 down to from, once.
func Sweep(from, to int) Pick {
	return func() int {
		if to--; to < from {
			return -1
		}
		return to
	}
}

// Visits follows links as a browser does, and requires of each answer a 302 to
// the right destination. It knows only the links made so far, so Creates may run beside it.
func (l *Links) Visits(pick Pick) Work { return &visits{links: *l, pick: pick} }

type visits struct {
	links Links
	pick  Pick
	// asked holds each client's link.
	asked []entry
	want  []byte
}

func (v *visits) request(buffer []byte, to *server, client int) []byte {
	position := v.pick()
	if position < 0 {
		return nil
	}
	e := slot(&v.asked, client)
	*e = *v.links.entry(position)
	return append(to.appendStart(buffer, http.MethodGet, e.code[:e.length]), visitHeaders...)
}

func (v *visits) check(client int, got answer) error {
	e := &v.asked[client]
	if v.want = v.links.Destinations.Append(v.want[:0], int(e.serial)); got.status != http.StatusFound || !bytes.Equal(got.location, v.want) {
		return fmt.Errorf("/%s gave %d to %.200q, and should give 302 to %q", e.code[:e.length], got.status, got.location, v.want)
	}
	return nil
}

// Follows asks for one code with a query and a language, and requires a 302 to a location.
func Follows(code, location string) Work {
	return follows{[]byte(code + "?utm_source=mail"), []byte(location)}
}

type follows struct{ path, location []byte }

func (f follows) request(buffer []byte, to *server, _ int) []byte {
	return append(to.appendStart(buffer, http.MethodGet, f.path), "Accept-Language: en-GB,en;q=0.9\r\n"+visitHeaders...)
}

func (f follows) check(_ int, got answer) error {
	if got.status != http.StatusFound || !bytes.Equal(got.location, f.location) {
		return fmt.Errorf("/%s gave %d to %.200q, and should give 302 to %q", f.path, got.status, got.location, f.location)
	}
	return nil
}

// slot returns a client's element of a slice, which grows to have one.
func slot[T any](states *[]T, client int) *T {
	if missing := client + 1 - len(*states); missing > 0 {
		*states = append(*states, make([]T, missing)...)
	}
	return &(*states)[client]
}

// Guesses asks for a new random code each time, and requires a 404. The codes
// have eight characters, so that none is by chance a generated one of seven.
func Guesses() Work { return &guesses{} }

type guesses struct{ code []byte }

func (g *guesses) request(buffer []byte, to *server, _ int) []byte {
	g.code = appendToken(g.code[:0], rand.Uint64()) //nolint:gosec // Load need not be secret.
	return append(to.appendStart(buffer, http.MethodGet, g.code), visitHeaders...)
}

func (*guesses) check(_ int, got answer) error {
	if got.status != http.StatusNotFound {
		return fmt.Errorf("an unknown code gave %d, and should give 404", got.status)
	}
	return nil
}
