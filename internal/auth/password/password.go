// Package password hashes and checks the passwords of links.
package password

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
	// scheme is the only one accepted, so that an imported hash cannot ask for more work.
	scheme = "$argon2id$v=19$m=19456,t=2,p=1$"
	// saltSize is that of a password's salt.
	saltSize = 16
	hashSize = 32
)

// Hasher hashes the passwords of links, on so few cores at a time that redirects keep the rest.
type Hasher struct{ slots chan struct{} }

// NewHasher returns a Hasher.
func NewHasher() *Hasher {
	return &Hasher{slots: make(chan struct{}, min(max(runtime.GOMAXPROCS(0)/2, 1), 8))}
}

// Hash returns the stored form of a password. A nil salt is drawn. It fails only if ctx ends while it waits for a core.
func (h *Hasher) Hash(ctx context.Context, password string, salt []byte) (string, error) {
	if salt == nil {
		salt = make([]byte, saltSize)
		_, _ = rand.Read(salt) // never fails
	}
	select {
	case h.slots <- struct{}{}:
		defer func() { <-h.slots }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	// Keyboards differ in how they compose accented letters.
	hash := argon2.IDKey([]byte(norm.NFC.String(password)), salt, 2, 19456, 1, hashSize)
	encode := base64.RawStdEncoding.EncodeToString
	return scheme + encode(salt) + "$" + encode(hash), nil
}

// Match reports whether a password has the stored hash.
func (h *Hasher) Match(ctx context.Context, password, stored string) (bool, error) {
	hash, err := h.Hash(ctx, password, saltOf(stored))
	return err == nil && subtle.ConstantTimeCompare([]byte(hash), []byte(stored)) == 1, err
}

// IsHash reports whether text has the form that Hash gives.
func IsHash(text string) bool { return saltOf(text) != nil }

func saltOf(stored string) []byte {
	encoded, known := strings.CutPrefix(stored, scheme)
	saltText, hashText, _ := strings.Cut(encoded, "$")
	salt, saltErr := base64.RawStdEncoding.DecodeString(saltText)
	hash, hashErr := base64.RawStdEncoding.DecodeString(hashText)
	if !known || saltErr != nil || hashErr != nil || len(salt) != saltSize || len(hash) != hashSize {
		return nil
	}
	return salt
}
