package transport

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/skifflinks/skiff/internal/auth/clustersecret"
)

var errWrongSecret = errors.New("the peer has another cluster secret")

// mutualTLS returns a configuration for both ends of a connection. A peer
// proves that it knows a secret by holding the private key which the secret
// yields, so names, chains and dates play no part, and neither do clocks.
func mutualTLS(ring clustersecret.Ring) (*tls.Config, error) {
	own := ring[0].TLS
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, own.Public(), own)
	if err != nil {
		return nil, fmt.Errorf("make the cluster certificate: %w", err)
	}
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		Certificates:           []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: own}},
		ClientAuth:             tls.RequireAnyClientCert,
		InsecureSkipVerify:     true, //nolint:gosec // VerifyConnection checks the key itself.
		SessionTicketsDisabled: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			presented, ok := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey)
			if ok && slices.ContainsFunc(ring, func(keys clustersecret.Keys) bool { return presented.Equal(keys.TLS.Public()) }) {
				return nil
			}
			return errWrongSecret
		},
	}, nil
}
