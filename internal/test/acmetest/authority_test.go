package acmetest

import (
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/letsencrypt/pebble/v2/ca"
	"github.com/letsencrypt/pebble/v2/db"
	"github.com/letsencrypt/pebble/v2/va"
	"github.com/letsencrypt/pebble/v2/wfe"
	"github.com/miekg/dns"
)

// stranger is a host whose DNS leads to another server.
const stranger = "elsewhere.test"

// authority is Pebble, with a DNS that has every name on loopback and a port 80 that leads where a test says.
type authority struct {
	directory string
	// roots have its root, and trustFile is what a node needs to trust its API.
	roots     *x509.CertPool
	trustFile string
	// route is asked for the address that gets each challenge, and may take its time.
	route atomic.Pointer[func(host string) string]

	orders, finalized atomic.Int64
	challenged        sync.Map
}

func startAuthority(t *testing.T, lifetime time.Duration) *authority {
	a := &authority{roots: x509.NewCertPool(), trustFile: filepath.Join(t.TempDir(), "authority.pem")}
	quiet := log.New(io.Discard, "", 0)
	proxy := &httputil.ReverseProxy{ErrorLog: quiet, Transport: &http.Transport{DisableKeepAlives: true}, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: (*a.route.Load())(r.In.Host)})
		r.Out.Host = r.In.Host
	}}
	port80 := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Host, _, _ = strings.Cut(r.Host, ":")
		if a.challenged.Store(r.Host, true); r.Host == stranger {
			http.NotFound(w, r)
		} else {
			proxy.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(port80.Close)

	store := db.NewMemoryStore()
	issuer := ca.New(quiet, store, "", "ecdsa", 0, 1, map[string]ca.Profile{"default": {ValidityPeriod: uint64(lifetime.Seconds())}})
	a.roots.AddCert(issuer.GetRootCert(0).Cert)
	validator := va.New(quiet, must(net.ResolveTCPAddr("tcp", port80.Listener.Addr().String())).Port, 0, true, startDNS(t), store)
	front := wfe.New(quiet, store, validator, issuer, []string{"pebble.test"}, true, false, 0, 0)
	api := front.Handler()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/order-plz" {
			a.orders.Add(1)
		} else if strings.HasPrefix(r.URL.Path, "/finalize-order/") {
			a.finalized.Add(1)
		}
		api.ServeHTTP(w, r)
	}))
	server.Config.ErrorLog = quiet
	server.StartTLS()
	t.Cleanup(server.Close)
	a.directory = server.URL + wfe.DirectoryPath
	check(t, os.WriteFile(a.trustFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	return a
}

func (a *authority) routeTo(address func(host string) string) { a.route.Store(&address) }

func startDNS(t *testing.T) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	server := &dns.Server{Listener: listener, Handler: dns.HandlerFunc(func(w dns.ResponseWriter, question *dns.Msg) {
		reply := new(dns.Msg).SetReply(question)
		if asked := question.Question[0]; asked.Qtype == dns.TypeA {
			reply.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: asked.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: net.IPv4(127, 0, 0, 1)}}
		}
		_ = w.WriteMsg(reply) // the authority reports what does not arrive
	})}
	go func() { _ = server.ActivateAndServe() }() // it ends with its listener
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().String()
}
