// Package authority runs Pebble, the test authority of Let's Encrypt, on loopback.
package authority

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/letsencrypt/pebble/v2/ca"
	"github.com/letsencrypt/pebble/v2/db"
	"github.com/letsencrypt/pebble/v2/va"
	"github.com/letsencrypt/pebble/v2/wfe"
	"github.com/miekg/dns"
)

// CanBeTrusted is set where a variable can tell a node which authorities to trust.
const CanBeTrusted = runtime.GOOS == "linux"

// UsualLifetime is that of a real certificate.
const UsualLifetime = 90 * 24 * time.Hour

// Authority has a DNS with every name on loopback, and a port 80 that leads where RouteTo says.
type Authority struct {
	Directory string
	// Roots are what a visitor needs to trust its certificates.
	Roots *x509.CertPool
	// Orders and Finalized count the requests for an order and for its certificate.
	Orders, Finalized atomic.Int64

	trustFile   string
	route       atomic.Pointer[func(host string) string]
	port80, api *httptest.Server
	dns         net.Listener
}

// Start leaves a file in dir, by which nodes trust the authority's API.
func Start(dir string, lifetime time.Duration) (*Authority, error) {
	// Pebble would otherwise dawdle, refuse some requests and skip some challenges, all at random.
	err := errors.Join(os.Setenv("PEBBLE_VA_NOSLEEP", "1"), os.Setenv("PEBBLE_WFE_NONCEREJECT", "0"), os.Setenv("PEBBLE_AUTHZREUSE", "0"))
	if err != nil {
		return nil, err
	}
	a := &Authority{Roots: x509.NewCertPool(), trustFile: filepath.Join(dir, "authority.pem")}
	if a.dns, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
		return nil, err
	}
	go func() { _ = dns.ActivateAndServe(a.dns, nil, dns.HandlerFunc(answerWithLoopback)) }() // it ends with its listener
	a.RouteTo(func(string) string { return "" })
	a.port80 = httptest.NewServer(http.HandlerFunc(a.forwardChallenge))

	store := db.NewMemoryStore()
	issuer := ca.New(quiet, store, "", "ecdsa", 0, 1, map[string]ca.Profile{"default": {ValidityPeriod: uint64(lifetime.Seconds())}})
	a.Roots.AddCert(issuer.GetRootCert(0).Cert)
	port := netip.MustParseAddrPort(a.port80.Listener.Addr().String()).Port()
	validator := va.New(quiet, int(port), 0, true, a.dns.Addr().String(), store)
	front := wfe.New(quiet, store, validator, issuer, []string{"pebble.test"}, true, false, 0, 0)
	a.api = httptest.NewUnstartedServer(a.counting(front.Handler()))
	a.api.Config.ErrorLog = quiet
	a.api.StartTLS()
	a.Directory = a.api.URL + wfe.DirectoryPath
	return a, os.WriteFile(a.trustFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.api.Certificate().Raw}), 0o600)
}

var quiet = log.New(io.Discard, "", 0)

// Flags have a node order from the authority. It also needs --https-addr, and TrustVariable.
func (a *Authority) Flags() []string {
	return []string{"--acme-email", "ops@example.com", "--acme-directory", a.Directory}
}

// TrustVariable goes into a node's environment.
func (a *Authority) TrustVariable() string { return "SSL_CERT_FILE=" + a.trustFile }

// RouteTo sets what is asked for the address that gets each challenge, and may take its time. With "", a stranger answers.
func (a *Authority) RouteTo(address func(host string) string) { a.route.Store(&address) }

// Close stops its servers.
func (a *Authority) Close() {
	a.api.Close()
	a.port80.Close()
	_ = a.dns.Close() // nothing was written
}

func (a *Authority) counting(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/order-plz" {
			a.Orders.Add(1)
		} else if strings.HasPrefix(r.URL.Path, "/finalize-order/") {
			a.Finalized.Add(1)
		}
		api.ServeHTTP(w, r)
	})
}

func (a *Authority) forwardChallenge(w http.ResponseWriter, r *http.Request) {
	host, _, _ := strings.Cut(r.Host, ":")
	address := (*a.route.Load())(host)
	if address == "" {
		http.NotFound(w, r)
		return
	}
	proxy := httputil.ReverseProxy{ErrorLog: quiet, Transport: &http.Transport{DisableKeepAlives: true}}
	proxy.Rewrite = func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: address})
		r.Out.Host = host
	}
	proxy.ServeHTTP(w, r)
}

func answerWithLoopback(w dns.ResponseWriter, question *dns.Msg) {
	reply := new(dns.Msg).SetReply(question)
	if asked := question.Question[0]; asked.Qtype == dns.TypeA {
		header := dns.RR_Header{Name: asked.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}
		reply.Answer = []dns.RR{&dns.A{Hdr: header, A: net.IPv4(127, 0, 0, 1)}}
	}
	_ = w.WriteMsg(reply) // the authority reports what does not arrive
}
