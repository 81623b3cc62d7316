package node

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"net/url"
	"slices"

	"github.com/skifflinks/skiff/internal/auth/clustersecret"
	"github.com/skifflinks/skiff/internal/server/autocert"
	"github.com/skifflinks/skiff/internal/server/certs"
)

// certificateFiles pairs the certificates with their keys.
func (c Config) certificateFiles() (pairs []certs.Files, err error) {
	keys := c.TLSKeyFiles
	if len(keys) == 0 {
		keys = c.TLSCertFiles
	}
	if len(keys) != len(c.TLSCertFiles) {
		return nil, fmt.Errorf("--tls-cert-file names %d files and --tls-key-file %d; give each certificate its key, in the same order", len(c.TLSCertFiles), len(keys))
	}
	for i, cert := range c.TLSCertFiles {
		if slices.Index(c.TLSCertFiles, cert) < i {
			return nil, fmt.Errorf("--tls-cert-file names %s twice", cert)
		}
		pairs = append(pairs, certs.Files{Cert: cert, Key: keys[i]})
	}
	return pairs, nil
}

// loadCertificates leaves n.certs nil if the node is to serve without TLS.
func (n *Node) loadCertificates() error {
	files, err := n.config.certificateFiles()
	if len(files) == 0 {
		return err
	}
	if n.certs, err = certs.Load(files, n.log); err != nil {
		return fmt.Errorf("TLS: %w", err)
	}
	n.workers.Go(func() { n.certs.Watch(n.lifetime) })
	return nil
}

func (c Config) checkTLS() error {
	files, err := c.certificateFiles()
	directory, urlErr := url.Parse(c.ACMEDirectory)
	email, emailErr := mail.ParseAddress(c.ACMEEmail)
	switch {
	case err != nil:
		return err
	case c.ACMEEmail == "" && c.HTTPSAddr != "" && len(files) == 0:
		return errors.New("--https-addr needs certificates; give --acme-email for automatic ones, or --tls-cert-file")
	case c.ACMEEmail == "":
		return nil
	case emailErr != nil || email.Address != c.ACMEEmail:
		return fmt.Errorf("--acme-email %q is not an address such as ops@example.com", c.ACMEEmail)
	case c.HTTPSAddr == "":
		return errors.New("--acme-email needs --https-addr, such as :443, beside a plain --http-addr that port 80 leads to")
	case urlErr != nil || directory.Scheme != "https" || directory.Host == "":
		return fmt.Errorf("--acme-directory %q is not a URL such as %s", c.ACMEDirectory, autocert.LetsEncrypt)
	}
	return nil
}

// startTLS readies the automatic certificates, of which a node without --acme-email still serves those that the cluster has.
func (n *Node) startTLS(secrets clustersecret.Ring) {
	n.autocerts = autocert.New(autocert.Config{
		Email: n.config.ACMEEmail, Directory: n.config.ACMEDirectory, InFile: n.certs.With,
		Cluster: n.cluster, State: n.machine, Secrets: secrets, Now: n.config.Now, Log: n.log,
	})
	n.tickets.Now = n.config.Now
	for _, keys := range secrets {
		n.tickets.Secrets = append(n.tickets.Secrets, keys.Tickets)
	}
}

// isSecure reports whether a port speaks TLS. Without files, one that is called by its address stays plain, since no
// automatic certificate has that: --api-addr, and gRPC on loopback.
func (p *ports) isSecure(listener net.Listener, files *certs.Set) bool {
	switch {
	case p.https == nil:
		return files != nil
	case listener == p.http:
		return false
	case listener == p.grpc && !boundAddress(listener).Addr().IsLoopback():
		return true
	default:
		return listener == p.https || files != nil
	}
}

// tlsConfig returns nil for a port without TLS.
func (n *Node) tlsConfig(listener net.Listener, protocols ...string) *tls.Config {
	if !n.ports.isSecure(listener, n.certs) {
		return nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: protocols, GetCertificate: n.chooseCertificate}
	n.tickets.Share(config)
	return config
}

// chooseCertificate prefers a file that has the name, and then an automatic certificate. Without either it
// gives the first file or the default domain's, so that the client can say what is wrong.
func (n *Node) chooseCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	automatic := n.autocerts.Certificate(hello.ServerName)
	if n.certs != nil && (automatic == nil || hello.ServerName == "" || n.certs.With(hello.ServerName) != nil) {
		return n.certs.Choose(hello)
	}
	return cmp.Or(automatic, n.autocerts.Certificate("")), nil
}

func (n *Node) warnIfExposed(api string, listener net.Listener) {
	if !n.ports.isSecure(listener, n.certs) && !boundAddress(listener).Addr().IsLoopback() {
		n.log.Warn(api+" listens beyond loopback without TLS, so keys cross the network as plain text; "+
			"set --https-addr with --acme-email, or --tls-cert-file, or keep the port private", "address", listener.Addr().String())
	}
}
