package acmetest

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/internal/test/testbed/authority"
)

var binary string

func TestMain(m *testing.M) {
	if flag.Parse(); testing.Short() || !authority.CanBeTrusted {
		fmt.Println("skipped the tests of automatic certificates, which start real processes on Linux")
		return
	}
	dir := must(os.MkdirTemp("", "acmetest"))
	defer func() { must(0, os.RemoveAll(dir)) }()
	binary = filepath.Join(dir, "skiff")
	must(0, testbed.Build(binary))
	m.Run()
}

func startAuthority(t *testing.T, lifetime time.Duration) *authority.Authority {
	a := must(authority.Start(t.TempDir(), lifetime))
	t.Cleanup(a.Close)
	return a
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// browser takes every host to the address that it is told, and follows no redirect.
type browser struct {
	roots    *x509.CertPool
	sessions tls.ClientSessionCache
}

type reply struct {
	StatusCode int
	Header     http.Header
	TLS        *tls.ConnectionState
}

func (b browser) get(address, url string, headers ...string) (reply, error) {
	transport := &http.Transport{
		DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: b.roots, ClientSessionCache: b.sessions},
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}
	request := must(http.NewRequest(http.MethodGet, url, nil))
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer, err := transport.RoundTrip(request)
	if err != nil {
		return reply{}, err
	}
	return reply{answer.StatusCode, answer.Header, answer.TLS}, answer.Body.Close()
}

// awaitCertificate waits until a node has one for a host that the browser trusts, and that is not the one before.
func (b browser) awaitCertificate(t *testing.T, address, host string, before *x509.Certificate) (leaf *x509.Certificate) {
	t.Helper()
	check(t, testbed.Eventually(func() error {
		answer, err := b.get(address, "https://"+host+"/-/healthy")
		if err != nil {
			return err
		}
		if leaf = answer.TLS.PeerCertificates[0]; leaf.Equal(before) {
			return fmt.Errorf("%s still has the certificate from %s", host, leaf.NotBefore)
		}
		return nil
	}))
	return leaf
}
