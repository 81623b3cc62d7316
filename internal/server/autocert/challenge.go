package autocert

import (
	"regexp"

	"github.com/mholt/acmez/v3/acme"
)

// ChallengePath is what precedes the token in the request by which an authority checks a host.
const ChallengePath = "/.well-known/acme-challenge/"

var tokenPattern = regexp.MustCompile(`^[A-Za-z0-9_-]{1,128}$`)

// Answer returns the answer to a challenge, or "" if it is none for this cluster. That follows from the token and the
// account's public key, so a node needs to have heard nothing of the order, and it is of no use to any other account.
func (m *Manager) Answer(host, token string) string {
	now := m.current()
	key := now.held[m.config.Directory].key
	if _, isOwn := now.domains[withoutPort(host)]; !isOwn || key == nil || !tokenPattern.MatchString(token) {
		return ""
	}
	thumbprint, _ := (&acme.Account{PrivateKey: key}).Thumbprint() // fails only for a kind of key that it does not know
	return token + "." + thumbprint
}
