package node

import (
	"crypto/tls"
	"fmt"
	"net"
	"slices"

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

// tlsConfig returns nil if the node serves without TLS.
func (n *Node) tlsConfig(protocols ...string) *tls.Config {
	if n.certs == nil {
		return nil
	}
	return n.certs.Config(protocols...)
}

func (n *Node) warnIfExposed(api string, listener net.Listener) {
	if n.certs == nil && !boundAddress(listener).Addr().IsLoopback() {
		n.log.Warn(api+" listens beyond loopback without TLS, so keys cross the network as plain text; set --tls-cert-file, or keep the port private",
			"address", listener.Addr().String())
	}
}
