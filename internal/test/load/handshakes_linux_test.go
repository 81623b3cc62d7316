package load

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func serveTLS(t *testing.T, config *tls.Config, handler http.HandlerFunc) (*httptest.Server, *Handshakes) {
	t.Helper()
	listening := httptest.NewUnstartedServer(handler)
	listening.TLS = config
	listening.StartTLS()
	t.Cleanup(listening.Close)
	return listening, &Handshakes{ServerName: "example.com", Certificate: listening.Certificate().Raw}
}

func TestEachHandshakeIsFullAndCostsATicket(t *testing.T) {
	var tickets atomic.Int64
	config := &tls.Config{WrapSession: func(tls.ConnectionState, *tls.SessionState) ([]byte, error) {
		tickets.Add(1)
		return []byte("ticket"), nil
	}}
	listening, client := serveTLS(t, config, http.NotFound)
	got, err := client.FirstVisits(t.Context(), listening.URL, Guesses(), Plan{Clients: 2, Duration: 200 * time.Millisecond})
	if err != nil || got.Requests == 0 || int64(got.Requests) != tickets.Load() {
		t.Errorf("got %+v and %v, with %d tickets", got, err, tickets.Load())
	}
}

func TestAWrongVisitOverTLSFails(t *testing.T) {
	for want, c := range map[string]struct {
		config  *tls.Config
		handler http.HandlerFunc
	}{
		"should be TLS 1.3":   {&tls.Config{MaxVersion: tls.VersionTLS12}, http.NotFound},
		"should give 404":     {nil, func(http.ResponseWriter, *http.Request) {}},
		"connection was lost": {nil, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
	} {
		listening, client := serveTLS(t, c.config, c.handler)
		got, err := client.FirstVisits(t.Context(), listening.URL, Guesses(), Plan{Clients: 1})
		if got.Requests != 0 || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %d answers and %v, want none and %q", got.Requests, err, want)
		}
	}
}

func TestAHandshakeOfAnotherKindFails(t *testing.T) {
	for want, change := range map[string]func(*tls.ConnectionState){
		"should be X25519":    func(s *tls.ConnectionState) { s.CurveID = tls.X25519MLKEM768 },
		"resumed":             func(s *tls.ConnectionState) { s.DidResume = true },
		"another certificate": func(s *tls.ConnectionState) { s.PeerCertificates[0].Raw = []byte("other") },
		"cipher suite":        func(s *tls.ConnectionState) { s.CipherSuite = tls.TLS_AES_256_GCM_SHA384 },
	} {
		client := &Handshakes{Certificate: []byte("ours")}
		state := tls.ConnectionState{
			Version: tls.VersionTLS13, CurveID: tls.X25519, CipherSuite: tls.TLS_AES_128_GCM_SHA256,
			PeerCertificates: []*x509.Certificate{{Raw: []byte("ours")}},
		}
		if err := client.check(state); err != nil {
			t.Fatal(err)
		}
		change(&state)
		if err := client.check(state); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
