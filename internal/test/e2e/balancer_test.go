package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// balancer is a proxy that runs its configuration from docs/load-balancers.md.
type balancer struct {
	program string
	// frame is what the configuration stands in.
	frame string
	args  []string
}

// start returns the address of the balancer's TLS port, and a transport that trusts it.
func (b balancer) start(t *testing.T, nodes []*testbed.Node) (string, *http.Transport) {
	dir, ports := t.TempDir(), must(testbed.ReservePorts())
	t.Cleanup(ports.Release)
	cert, key, err := testbed.Certificate(time.Now().Add(time.Hour), "127.0.0.1")
	_, config, _ := strings.Cut(string(must(os.ReadFile("../../../docs/load-balancers.md"))), "```"+b.program+"\n")
	config, _, _ = strings.Cut(config, "```")
	config = strings.NewReplacer("*:80", ports.Addr(0), "*:443", ports.Addr(1), "/etc/ssl/private", dir,
		"10.0.0.1:8080", nodes[0].HTTPAddr(), "10.0.0.2:8080", nodes[1].HTTPAddr(), "10.0.0.3:8080", nodes[2].HTTPAddr()).Replace(config)
	check(t, err, os.WriteFile(filepath.Join(dir, "sk.example.pem"), []byte(cert+key), 0o600),
		os.WriteFile(filepath.Join(dir, "config"), fmt.Appendf(nil, b.frame, config), 0o600))

	command := exec.CommandContext(t.Context(), b.program, b.args...)
	command.Dir, command.Stderr, command.SysProcAttr = dir, t.Output(), testbed.DieWithParent()
	check(t, command.Start())
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: x509.NewCertPool()}, MaxIdleConnsPerHost: 8}
	transport.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(cert))
	t.Cleanup(func() {
		transport.CloseIdleConnections()
		_ = command.Wait() // it was killed
	})
	return ports.Addr(1), transport
}

const nginxFrame = `daemon off; master_process off; pid pid; error_log stderr crit; events {}
	http { access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .; %s }`

var (
	haproxy = balancer{"haproxy", "%s", []string{"-f", "config"}}
	nginx   = balancer{"nginx", nginxFrame, []string{"-p", ".", "-e", "stderr", "-c", "config"}}
)

func TestTheBalancersOfTheGuideHideADeadNode(t *testing.T) {
	for _, b := range []balancer{haproxy, nginx} {
		t.Run(b.program, func(t *testing.T) {
			if _, err := exec.LookPath(b.program); err != nil {
				t.Skip(b.program, "is not installed")
			}
			cluster := newCluster(t, 3)
			api := testbed.Client(cluster.Nodes()...)
			defer api.Close()
			longest := "https://a.test/a%2Fb//c?"
			longest += strings.Repeat("q", link.MaxURLBytes-len(longest))
			code := must(api.CreateLink(t.Context(), link.Draft{LongURL: longest})).Code
			check(t, cluster.Settle())

			address, transport := b.start(t, cluster.Nodes())
			follow := func() error {
				request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+address+"/"+code, nil))
				request.Header.Set("Cookie", "c="+strings.Repeat("c", 16<<10))
				response, err := transport.RoundTrip(request)
				if err != nil {
					return err
				}
				if response.StatusCode != http.StatusFound || response.Header.Get("Location") != longest {
					t.Errorf("got %s to %.40s", response.Status, response.Header.Get("Location"))
				}
				return response.Body.Close()
			}
			check(t, testbed.Eventually(follow))

			const visitors, visits = 8, 200
			leader := must(cluster.Leader())
			var done atomic.Int64
			var visiting sync.WaitGroup
			for range visitors {
				visiting.Go(func() {
					for i := 0; i < visits && !t.Failed(); i++ {
						if done.Add(1) == visitors*visits/4 {
							leader.Kill()
						}
						if err := follow(); err != nil {
							t.Error(err)
						}
					}
				})
			}
			visiting.Wait()
		})
	}
}

func TestOversizedRequestsThroughNginxFailNobodyElse(t *testing.T) {
	if _, err := exec.LookPath(nginx.program); err != nil {
		t.Skip("nginx is not installed")
	}
	cluster := newCluster(t, 3, "--cors-origins", "*")
	code := must(shorten(cluster.Nodes()[0], link.Draft{LongURL: "https://a.test/", ForwardQuery: true})).Code
	check(t, cluster.Settle())
	address, transport := nginx.start(t, cluster.Nodes())
	send := func(method, path string, bodySize int, headers ...string) (int, error) {
		request := must(http.NewRequestWithContext(t.Context(), method, "https://"+address+path, strings.NewReader(strings.Repeat("b", bodySize))))
		for i := 0; i < len(headers); i += 2 {
			request.Header.Set(headers[i], headers[i+1])
		}
		response, err := transport.RoundTrip(request)
		if err != nil {
			return 0, err
		}
		return response.StatusCode, response.Body.Close()
	}
	check(t, testbed.Eventually(func() error {
		_, err := send("GET", "/"+code, 0)
		return err
	}))

	long := strings.Repeat("x", 17_000)
	for name, test := range map[string]struct {
		method, path string
		bodySize     int
		headers      []string
		want         int
	}{
		"a body to a link":      {"PUT", "/" + code, 100_000, nil, 413},
		"a larger one":          {"PUT", "/" + code, 4_000_000, nil, 413},
		"a batch without a key": {"POST", "/v1/links/batch", 4_000_000, nil, 401},
		"a body to no route":    {"POST", "/v1/nothing", 4_000_000, nil, 404},
		"a body to a probe":     {"POST", "/-/healthy", 4_000_000, nil, 200},
		"a forwarded query":     {"GET", "/" + code + "?x=" + long, 0, nil, 414},
		"headers":               {"GET", "/" + code, 0, []string{"Cookie", long, "Referer", long, "Accept", long}, 431},
		"an origin":             {"GET", "/v1/links", 0, []string{"Origin", "https://" + long}, 401},
	} {
		// Each node gets it twice.
		for range 2 * len(cluster.Nodes()) {
			if status, err := send(test.method, test.path, test.bodySize, test.headers...); status != test.want {
				t.Errorf("%s gave %d and %v, want %d", name, status, err, test.want)
			}
			if status, err := send("GET", "/"+code, 0); status != http.StatusFound {
				t.Fatalf("after %s, a visitor got %d and %v", name, status, err)
			}
		}
	}
}
