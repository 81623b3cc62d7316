package store

import "github.com/skifflinks/skiff/internal/pb"

// Certificate returns a certificate, or nil.
func (v *View) Certificate(name string) *pb.Certificate {
	return get[pb.Certificate](v, key(kindCertificate, name))
}

// Certificates returns every certificate, ordered by name.
func (v *View) Certificates() []*pb.Certificate { return all[pb.Certificate](v, kindCertificate) }

// PutCertificate stores a certificate.
func (t *Tx) PutCertificate(certificate *pb.Certificate) {
	t.put(key(kindCertificate, certificate.Name), certificate)
}

// DeleteCertificate removes a certificate.
func (t *Tx) DeleteCertificate(name string) { t.delete(key(kindCertificate, name)) }
