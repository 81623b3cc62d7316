package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/skifflinks/skiff/internal/test/load"
	"github.com/skifflinks/skiff/internal/test/testbed"
)

// certificate is one for ECDSA with P-256 that Skiff and nginx share, with the client that holds both to it.
type certificate struct {
	certFile, keyFile string
	client            *load.Handshakes
}

func newCertificate(dir string) (*certificate, error) {
	const name = "sk.test"
	cert, key, err := testbed.Certificate(time.Now().AddDate(1, 0, 0), name, "127.0.0.1")
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode([]byte(cert))
	c := &certificate{
		certFile: filepath.Join(dir, "cert.pem"),
		keyFile:  filepath.Join(dir, "key.pem"),
		client:   &load.Handshakes{ServerName: name, Certificate: block.Bytes},
	}
	return c, cmp.Or(os.WriteFile(c.certFile, []byte(cert), 0o600), os.WriteFile(c.keyFile, []byte(key), 0o600))
}

// probe returns an error unless a server answers over TLS. It asks for unknown codes, which leave no click.
func (c *certificate) probe(ctx context.Context, address string) error {
	_, err := c.client.FirstVisits(ctx, "https://"+address, load.Guesses(), load.Plan{Clients: 1, Duration: window})
	return err
}

// clientFor returns a node's URL and a client for it, whether or not it was started with a certificate.
func clientFor(n *testbed.Node) (server string, client *http.Client, err error) {
	at := slices.Index(n.Flags, "--tls-cert-file")
	if at < 0 {
		return n.URL(), http.DefaultClient, nil
	}
	cert, err := os.ReadFile(n.Flags[at+1])
	if err != nil {
		return "", nil, err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(cert)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	return "https://" + n.HTTPAddr(), &http.Client{Transport: transport}, nil
}
