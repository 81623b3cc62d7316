package acmetest

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/internal/test/testbed/authority"
	"github.com/skifflinks/skiff/link"
)

const (
	host        = "sk.test"
	destination = "https://example.com/"
	// stranger is a host whose DNS leads to another server.
	stranger = "elsewhere.test"
)

// site is a cluster with automatic certificates.
type site struct {
	*testbed.Cluster
	browser
	authority *authority.Authority
}

// addNodes describes a site, which has not started.
func addNodes(t *testing.T, count int, lifetime time.Duration, flags ...string) *site {
	t.Parallel()
	a := startAuthority(t, lifetime)
	flags = slices.Concat(flags, a.Flags(), []string{"--min-free-disk", "8MiB"})
	s := &site{
		Cluster: &testbed.Cluster{Binary: binary, Dir: t.TempDir(), Flags: flags},
		browser: browser{roots: a.Roots}, authority: a,
	}
	t.Cleanup(func() { check(t, s.Close()) })
	for range count {
		n := must(s.Add("--bootstrap-expect", fmt.Sprint(count)))
		n.Env = []string{a.TrustVariable()}
		n.ServesHTTPS = true
	}
	a.RouteTo(func(host string) string {
		if host == stranger {
			return ""
		}
		return s.follower().HTTPAddr()
	})
	return s
}

// follower returns a running node that does not lead, if there is one.
func (s *site) follower() *testbed.Node {
	leader := must(s.Leader())
	if i := slices.IndexFunc(s.Others(leader), (*testbed.Node).Running); i >= 0 {
		return s.Others(leader)[i]
	}
	return leader
}

func (s *site) start(t *testing.T) {
	check(t, s.StartAll())
	check(t, s.Settle())
}

func (s *site) run(t *testing.T, args ...string) string {
	t.Helper()
	output, err := s.Command(args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v: %s", args, err, output)
	}
	return string(output)
}

func TestAnOrderOutlivesItsLeaderAndItsCertificateTheQuorum(t *testing.T) {
	s := addNodes(t, 3, authority.UsualLifetime)
	s.start(t)
	for _, n := range s.Nodes() {
		s.awaitCertificate(t, n.HTTPSAddr(), host, nil)
	}
	s.run(t, "shorten", destination, "--alias", "poster")

	// The leader dies when it has started the challenge, which then reaches a node that has not led.
	const added = "go.test"
	var killing sync.Once
	leader := must(s.Leader())
	survivors := s.Others(leader)
	s.authority.RouteTo(func(string) string {
		killing.Do(leader.Kill)
		return survivors[0].HTTPAddr()
	})
	_, _ = testbed.Call(http.MethodPost, survivors[0].URL(), "/v1/domains", `{"base_url": "https://`+added+`"}`) // the answer may die too
	leaf := s.awaitCertificate(t, survivors[0].HTTPSAddr(), added, nil)
	equal(t, "whether the leader runs", leader.Running(), false)
	s.start(t)
	for _, n := range s.Nodes() {
		equal(t, "whether "+n.Name+" has the same certificate", s.awaitCertificate(t, n.HTTPSAddr(), added, nil).Equal(leaf), true)
	}

	// Names that nobody registered.
	for _, name := range []string{"unknown.test", "www." + host} {
		if _, err := s.get(leader.HTTPSAddr(), "https://"+name+"/poster"); !errors.As(err, new(*tls.CertificateVerificationError)) {
			t.Errorf("a visit of %s gave %v", name, err)
		}
		equal(t, "the status of its challenge", must(s.get(leader.HTTPAddr(), "http://"+name+"/.well-known/acme-challenge/token")).StatusCode, 404)
	}
	backup := filepath.Join(s.Dir, "skiff.backup")
	s.run(t, "backup", backup)
	checkKeysAreSealed(t, must(os.ReadFile(backup)))
	equal(t, "the numbers of orders and of certificates", [2]int64{s.authority.Orders.Load(), s.authority.Finalized.Load()}, [2]int64{2, 2})

	returning := browser{roots: s.roots, sessions: tls.NewLRUClientSessionCache(1)}
	for i, n := range s.Nodes() {
		equal(t, "whether a session is resumed on "+n.Name, must(returning.get(n.HTTPSAddr(), "https://"+host+"/poster")).TLS.DidResume, i > 0)
	}

	for _, n := range s.Nodes() {
		n.Kill()
	}
	check(t, survivors[1].Start())
	alone := must(s.get(survivors[1].HTTPSAddr(), "https://"+host+"/poster"))
	equal(t, "where a link leads without a quorum", alone.Header.Get("Location"), destination)
	equal(t, "whether the certificate is the same", s.awaitCertificate(t, survivors[1].HTTPSAddr(), added, nil).Equal(leaf), true)
}

func checkKeysAreSealed(t *testing.T, backup []byte) {
	const preamble, checksum = 12, 32
	unpacker := must(zstd.NewReader(nil))
	defer unpacker.Close()
	content := must(unpacker.DecodeAll(backup[preamble:len(backup)-checksum], nil))
	// This is how every key of P-256 starts in PKCS #8.
	const keyStart = "\x30\x81\x87\x02\x01\x00\x30\x13\x06\x07\x2a\x86\x48\xce\x3d\x02\x01"
	equal(t, "whether the backup has certificates", bytes.Contains(content, []byte("BEGIN CERTIFICATE")), true)
	equal(t, "whether it has a key", bytes.Contains(content, []byte(keyStart)) || bytes.Contains(content, []byte("PRIVATE KEY")), false)
}

func TestCertificatesAreRenewed(t *testing.T) {
	s := addNodes(t, 3, 15*time.Second)
	s.start(t)
	first := s.awaitCertificate(t, s.follower().HTTPSAddr(), host, nil)
	for _, n := range s.Nodes() {
		renewed := s.awaitCertificate(t, n.HTTPSAddr(), host, first)
		equal(t, "whether the key is another", bytes.Equal(renewed.RawSubjectPublicKeyInfo, first.RawSubjectPublicKeyInfo), false)
	}
}

func TestFilesWinAndFailuresAreExplained(t *testing.T) {
	cert, key, err := testbed.Certificate(time.Now().Add(time.Hour), host)
	check(t, err)
	file := filepath.Join(t.TempDir(), "own.pem")
	check(t, os.WriteFile(file, []byte(cert+key), 0o600))
	s := addNodes(t, 1, authority.UsualLifetime, "--tls-cert-file", file)
	s.start(t)
	n := s.Nodes()[0]
	s.run(t, "domain", "add", "https://go.test", "--hosts", "also.test,go,"+stranger)
	s.awaitCertificate(t, n.HTTPSAddr(), "go.test", nil)
	s.awaitCertificate(t, n.HTTPSAddr(), "also.test", nil)
	s.roots.AppendCertsFromPEM([]byte(cert))
	equal(t, "whether the file is served", s.awaitCertificate(t, n.HTTPSAddr(), host, nil).NotAfter.Before(time.Now().Add(2*time.Hour)), true)

	api := testbed.Client(n)
	defer api.Close()
	var states []link.Certificate
	check(t, testbed.Eventually(func() (err error) {
		states, err = api.ListCertificates(t.Context())
		var statuses []string
		for _, state := range states {
			statuses = append(statuses, state.Host+" "+string(state.Status))
		}
		if got := strings.Join(statuses, ", "); got != "also.test current, elsewhere.test failing, go.test current, sk.test file" {
			return errors.Join(errors.New(got), err)
		}
		return nil
	}))
	equal(t, "whether the next try waits", time.Until(*states[1].NextOrderAt) > time.Minute, true)
	equal(t, "the number of orders", s.authority.Orders.Load(), 3)
	if output := s.run(t, "domain", "certificates"); !strings.Contains(output, "elsewhere.test leads to a server that is not of this cluster") {
		t.Errorf("the command says %s", output)
	}
	metrics := must(testbed.Call(http.MethodGet, n.URL(), "/-/metrics", "")).Body
	for _, line := range []string{`skiff_acme_certificate_due{host="elsewhere.test"} 1`, `skiff_acme_certificate_due{host="go.test"} 0`} {
		equal(t, "whether the metrics have "+line, strings.Contains(metrics, line), true)
	}
}

func TestOnlyLinksAreServedWithoutHTTPS(t *testing.T) {
	s := addNodes(t, 1, authority.UsualLifetime)
	s.start(t)
	n := s.Nodes()[0]
	s.awaitCertificate(t, n.HTTPSAddr(), host, nil)
	for _, draft := range []link.Draft{{Alias: "open"}, {Alias: "locked", Password: "open sesame"}} {
		draft.LongURL = destination
		must(testbed.Create(n.URL(), draft))
	}
	key := []string{"Authorization", "Bearer " + testbed.AdminKey}
	for path, want := range map[string][2]string{
		"/open":           {"302 " + destination, "302 " + destination},
		"/locked?from=qr": {"303 https://sk.test/locked?from=qr", "200 "},
		"/-/console/":     {"303 https://sk.test/-/console/", "200 "},
		"/v1/links":       {"403 ", "200 "},
		"/-/metrics":      {"403 ", "200 "},
		"/-/healthy":      {"200 ", "200 "},
	} {
		outcome := func(address, scheme string, headers ...string) string {
			answer := must(s.get(address, scheme+host+path, append(headers, key...)...))
			return fmt.Sprint(answer.StatusCode, " ", answer.Header.Get("Location"))
		}
		equal(t, "the plain answer for "+path, outcome(n.HTTPAddr(), "http://"), want[0])
		equal(t, "the secure answer for "+path, outcome(n.HTTPSAddr(), "https://"), want[1])
		equal(t, "the answer behind a proxy for "+path, outcome(n.HTTPAddr(), "http://", "X-Forwarded-Proto", "https"), want[1])
	}
}
