package certs

import (
	"bytes"
	"crypto/tls"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/test/testbed"
)

func issue(t *testing.T, days int, hosts ...string) (cert, key string) {
	t.Helper()
	cert, key, err := testbed.Certificate(time.Now().AddDate(0, 0, days), hosts...)
	if err != nil {
		t.Fatal(err)
	}
	return cert, key
}

func newFiles(t *testing.T) Files {
	dir := t.TempDir()
	return Files{Cert: filepath.Join(dir, "cert.pem"), Key: filepath.Join(dir, "key.pem")}
}

func (f Files) put(t *testing.T, cert, key string) Files {
	t.Helper()
	for path, text := range map[string]string{f.Cert: cert, f.Key: key} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return f
}

func (s *Set) served(name string) string {
	certificate, _ := s.Choose(&tls.ClientHelloInfo{ServerName: name, SupportedVersions: []uint16{tls.VersionTLS13}})
	return certificate.Leaf.Subject.CommonName
}

func TestFilesAsPeopleHaveThem(t *testing.T) {
	cert, key := issue(t, 30, "a.test")
	issuer, otherKey := issue(t, 30, "issuer.test")
	for name, c := range map[string]struct{ cert, key, refusal string }{
		"a chain":          {cert + issuer, key, ""},
		"from Windows":     {strings.ReplaceAll("\ufeff"+cert+"\ufeff"+issuer, "\n", "\r\n"), key, ""},
		"indented":         {strings.ReplaceAll(cert+issuer, "\n", " \n  "), key, ""},
		"with notes":       {"subject=a.test\n" + cert + "\n" + issuer + "# end", key, ""},
		"all in one":       {key + cert + issuer, key + cert + issuer, ""},
		"swapped":          {key, cert, "holds no certificate"},
		"no key":           {cert, cert, "holds no private key"},
		"another key":      {cert, otherKey, "not a certificate and its key"},
		"issuer first":     {issuer + cert, key, "must come first"},
		"cut in the chain": {cert + issuer[:200], key, "cut short"},
		"cut in a header":  {cert + issuer[:7], key, "cut short"},
		"a line missing":   {cert + issuer[:28] + issuer[28+65:], key, "certificate 2 of"},
		"with passphrase":  {cert, strings.ReplaceAll(key, "PRIVATE", "ENCRYPTED PRIVATE"), "passphrase"},
	} {
		files := newFiles(t).put(t, c.cert, c.key)
		switch got, err := files.parse(files.read()); {
		case c.refusal == "" && (err != nil || len(got.Certificate) != 2):
			t.Errorf("%s: the chain of two was not read: %v", name, err)
		case c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)):
			t.Errorf("%s: got %v, want %q", name, err, c.refusal)
		}
	}
}

func TestNamesChooseCertificates(t *testing.T) {
	var all []Files
	for _, hosts := range [][]string{{"*.wild.test", "10.0.0.1"}, {"*.b.test"}, {"go.b.test", "10.0.0.3"}} {
		cert, key := issue(t, 30, hosts...)
		all = append(all, newFiles(t).put(t, cert, key))
	}
	set, err := Load(all, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"": "*.wild.test", "other.test": "*.wild.test", "x.b.test": "*.b.test", "GO.b.test": "go.b.test"} {
		if got := set.served(name); got != want {
			t.Errorf("%q got the certificate of %s", name, got)
		}
	}
	for host, want := range map[string]string{"10.0.0.1": "10.0.0.1", "10.0.0.3": "go.b.test", "n1.wild.test": "n1.wild.test"} {
		if got := set.Host(host); got != want {
			t.Errorf("the host for %s is %s", host, got)
		}
	}
}

func TestOnlyAWholeRenewalIsServed(t *testing.T) {
	oldCert, oldKey := issue(t, 30, "old.test")
	newCert, newKey := issue(t, 90, "new.test")
	expiredCert, expiredKey := issue(t, -1, "expired.test")
	files := newFiles(t).put(t, oldCert, oldKey)
	var log bytes.Buffer
	set, err := Load([]Files{files}, slog.New(slog.NewTextHandler(&log, nil)))
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct{ cert, key, served, logged string }{
		{"", oldKey, "old.test", "holds no certificate"},
		{newCert, oldKey, "old.test", "not a certificate and its key"},
		{newCert + oldCert[:99], newKey, "old.test", "cut short"},
		{expiredCert, expiredKey, "old.test", "expired at"},
		{newCert, newKey, "new.test", "serving a new certificate"},
	} {
		log.Reset()
		files.put(t, step.cert, step.key)
		if set.poll(); log.Len() > 0 {
			t.Errorf("a change was judged before it had settled: %s", &log)
		}
		set.poll()
		set.poll()
		if got := set.served(""); got != step.served || strings.Count(log.String(), step.logged) != 1 || set.States()[0].Stale != (got == "old.test") {
			t.Errorf("want %s and %q once; got %s, %v and %s", step.served, step.logged, got, set.States(), &log)
		}
	}
}
