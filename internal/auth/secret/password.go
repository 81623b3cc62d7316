package secret

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"runtime"
	"strings"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"
)

const (
	// passwordScheme is the only one accepted, so that an imported hash cannot ask for more work.
	passwordScheme = "$argon2id$v=19$m=19456,t=2,p=1$" //nolint:gosec // These are parameters, not a credential.
	// SaltSize is that of a password's salt.
	SaltSize = 16
	hashSize = 32
)

// Passwords hashes the passwords of links, on so few cores at a time that redirects keep the rest.
type Passwords struct{ turns chan struct{} }

// NewPasswords returns a Passwords.
func NewPasswords() *Passwords {
	return &Passwords{turns: make(chan struct{}, min(max(runtime.GOMAXPROCS(0)/2, 1), 8))}
}

// Hash returns the stored form of a password. A nil salt is drawn. It fails only if ctx ends before its turn.
func (p *Passwords) Hash(ctx context.Context, password string, salt []byte) (string, error) {
	if salt == nil {
		salt = make([]byte, SaltSize)
		_, _ = rand.Read(salt) // never fails
	}
	select {
	case p.turns <- struct{}{}:
		defer func() { <-p.turns }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	// Keyboards differ in how they compose accented letters.
	hash := argon2.IDKey([]byte(norm.NFC.String(password)), salt, 2, 19456, 1, hashSize)
	return passwordScheme + base64.RawStdEncoding.EncodeToString(salt) + "$" + base64.RawStdEncoding.EncodeToString(hash), nil
}

// Match reports whether a password has the stored hash.
func (p *Passwords) Match(ctx context.Context, password, stored string) (bool, error) {
	hash, err := p.Hash(ctx, password, saltOf(stored))
	return err == nil && subtle.ConstantTimeCompare([]byte(hash), []byte(stored)) == 1, err
}

// IsPasswordHash reports whether text has the form that Hash gives.
func IsPasswordHash(text string) bool { return saltOf(text) != nil }

func saltOf(stored string) []byte {
	encoded, known := strings.CutPrefix(stored, passwordScheme)
	saltText, hashText, _ := strings.Cut(encoded, "$")
	salt, saltErr := base64.RawStdEncoding.DecodeString(saltText)
	hash, hashErr := base64.RawStdEncoding.DecodeString(hashText)
	if !known || saltErr != nil || hashErr != nil || len(salt) != SaltSize || len(hash) != hashSize {
		return nil
	}
	return salt
}
