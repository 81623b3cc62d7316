package node_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	health "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/skifflinks/skiff/internal/server/node"
	"github.com/skifflinks/skiff/internal/test/testbed"
)

// startAlone starts a cluster of one on ports of its own.
func startAlone(t *testing.T, adjust func(*node.Config)) *member {
	ports := must(testbed.ReservePorts())
	t.Cleanup(ports.Release)
	m := &member{config: node.DefaultConfig()}
	c := &m.config
	c.DataDir, c.AdminKey, c.CacheSize, c.MinFreeDisk, c.Log = t.TempDir(), testbed.AdminKey, 32<<20, 1<<20, slog.New(slog.NewTextHandler(&m.log, nil))
	c.HTTPAddr, c.GRPCAddr, c.ClusterAddr, c.GossipAddr = ports.Addr(0), ports.Addr(1), ports.Addr(2), ports.Addr(3)
	adjust(c)
	m.Node = must(node.Start(*c))
	t.Cleanup(func() {
		testbed.CloseConnections()
		check(t, m.Stop())
	})
	check(t, testbed.Eventually(m.Ready))
	return m
}

// issue writes a certificate with its key, and returns the configuration of a client that trusts it alone.
func issue(t *testing.T, path, host string) *tls.Config {
	cert, key, err := testbed.Certificate(time.Now().Add(time.Hour), host)
	check(t, err)
	check(t, os.WriteFile(path, []byte(cert+key), 0o600))
	trusting := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: host}
	trusting.RootCAs.AppendCertsFromPEM([]byte(cert))
	return trusting
}

func fetch(t *testing.T, trusting *tls.Config, url string) (string, error) {
	transport := &http.Transport{TLSClientConfig: trusting.Clone(), DisableKeepAlives: true, ForceAttemptHTTP2: true}
	response, err := transport.RoundTrip(must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)))
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestEveryPortSpeaksTLS(t *testing.T) {
	first, second := filepath.Join(t.TempDir(), "first.pem"), filepath.Join(t.TempDir(), "second.pem")
	clients := []*tls.Config{issue(t, first, "127.0.0.1"), issue(t, second, "go.test")}
	m := startAlone(t, func(c *node.Config) {
		c.TLSCertFiles, c.APIAddr, c.GRPCAddr = []string{first, second}, "127.0.0.1:0", "0.0.0.0:0"
	})
	_, grpcPort, _ := strings.Cut(strings.TrimPrefix(m.GRPCAddr(), "[::]"), ":")

	reach := func(trusting *tls.Config) error {
		for _, server := range []string{m.URL(), m.APIURL()} {
			if body, err := fetch(t, trusting, server+"/-/ready"); body != "ready\n" {
				return fmt.Errorf("%s gave %q: %w", server, body, err)
			}
		}
		conn := must(grpc.NewClient("127.0.0.1:"+grpcPort, grpc.WithTransportCredentials(credentials.NewTLS(trusting))))
		defer func() { _ = conn.Close() }()
		_, err := health.NewHealthClient(conn).Check(t.Context(), &health.HealthCheckRequest{})
		return err
	}
	for _, trusting := range clients {
		check(t, reach(trusting))
	}
	renewed := issue(t, second, "go.test")
	check(t, testbed.Eventually(func() error { return reach(renewed) }))
	if reach(clients[1]) == nil {
		t.Error("the old certificate is still served")
	}
	if plain := must(testbed.Visit("http://"+m.config.HTTPAddr, "menu")); plain.Status != 400 || !strings.Contains(plain.Refusal().Message, "https://") {
		t.Errorf("plain HTTP got %v", plain)
	}
	if log := m.log.String(); !strings.Contains(log, "base_url=https://127.0.0.1:") || strings.Contains(log, "without TLS") {
		t.Error(log)
	}
}

func TestAnExposedAPIIsWarnedOf(t *testing.T) {
	log := startAlone(t, func(c *node.Config) { c.HTTPAddr, c.APIAddr, c.GRPCAddr = "0.0.0.0:0", "127.0.0.1:0", "0.0.0.0:0" }).log.String()
	if !strings.Contains(log, "gRPC listens beyond loopback without TLS") || strings.Contains(log, "REST listens") {
		t.Error(log)
	}
}
