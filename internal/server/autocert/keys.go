package autocert

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"

	"github.com/skifflinks/skiff/internal/auth/clustersecret"
	"github.com/skifflinks/skiff/internal/pb"
)

// held is a record with what it holds. Its key and its certificate are nil if it has none, or if none of the secrets opens them.
type held struct {
	record         *pb.Certificate
	key            *ecdsa.PrivateKey
	certificate    *tls.Certificate
	needsResealing bool
}

func open(record *pb.Certificate, secrets clustersecret.Ring) held {
	have := held{record: record, key: openKey(record.Name, record.SealedKey, secrets)}
	if have.key == nil {
		return have
	}
	have.needsResealing = secrets.NeedsResealing(purposeOf(record.Name), record.SealedKey)
	if certificate, err := pair(record.Chain, have.key); err == nil {
		have.certificate = &certificate
	}
	return have
}

// pair fails unless the chain is of the key.
func pair(chain []byte, key *ecdsa.PrivateKey) (tls.Certificate, error) {
	return tls.X509KeyPair(chain, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: marshal(key)}))
}

func newKey() *ecdsa.PrivateKey {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader) // the system's randomness never fails
	return key
}

func marshal(key *ecdsa.PrivateKey) []byte {
	plain, _ := x509.MarshalPKCS8PrivateKey(key) // fails only for a kind of key that it does not know
	return plain
}

func purposeOf(name string) string { return "certificate " + name }

func sealKey(name string, key *ecdsa.PrivateKey, secrets clustersecret.Ring) []byte {
	return secrets.Seal(purposeOf(name), marshal(key))
}

func openKey(name string, sealed []byte, secrets clustersecret.Ring) *ecdsa.PrivateKey {
	plain, isOpen := secrets.Open(purposeOf(name), sealed)
	if !isOpen {
		return nil
	}
	parsed, _ := x509.ParsePKCS8PrivateKey(plain) // what does not parse is no key below
	key, _ := parsed.(*ecdsa.PrivateKey)
	return key
}
