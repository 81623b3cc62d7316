package link

import "time"

// Certificate is how one host stands with automatic certificates.
type Certificate struct {
	Host string `json:"host"`
	// Domain is the name of the domain whose links the host leads to.
	Domain string            `json:"domain"`
	Status CertificateStatus `json:"status"`
	// ExpiresAt is nil while the host has none. NextOrderAt is when it is renewed, or tried again.
	ExpiresAt   *time.Time `json:"expires_at"`
	NextOrderAt *time.Time `json:"next_order_at"`
	// Problem says why the last order failed, and what to do.
	Problem string `json:"problem"`
}

// CertificateStatus says whether a host's certificate needs attention.
type CertificateStatus string

// A pending certificate is to be ordered or renewed now. While that fails, a host keeps the one that it has.
// None is ordered for a host that a certificate file has.
const (
	CertificateCurrent  CertificateStatus = "current"
	CertificatePending  CertificateStatus = "pending"
	CertificateFailing  CertificateStatus = "failing"
	CertificateFromFile CertificateStatus = "file"
)
