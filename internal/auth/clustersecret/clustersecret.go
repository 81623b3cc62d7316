// Package clustersecret derives all of a cluster's keys from the one secret that its nodes share.
package clustersecret

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/argon2"

	"github.com/skifflinks/skiff/internal/auth/apikey"
)

const (
	// MinLength keeps out secrets that can be guessed even through Argon2id.
	MinLength = 16
	// maxSecrets bounds the work at start and for each gossip packet. A rotation needs two.
	maxSecrets = 8
)

// Keys are what one secret yields. The derivation is fixed, since nodes of
// different releases must arrive at the same keys.
type Keys struct {
	Gossip   []byte
	TLS      ed25519.PrivateKey
	AdminKey string
	// Tokens signs sign-in links and sessions.
	Tokens []byte
	// Seals encrypts what a backup or a browser must not be able to read.
	Seals []byte
	// Visitors is what the key of each day's hashes of visitors is derived from.
	Visitors []byte
	// Tickets is what the key of each day's TLS session tickets is derived from.
	Tickets []byte
}

// Ring holds the keys of each secret. The first are used, and all are accepted.
type Ring []Keys

// New returns a random secret.
func New() string { return rand.Text() }

// Parse reads secrets, one on each line. Its errors never quote one.
func Parse(text string) (Ring, error) {
	var ring Ring
	isLineEnd := func(r rune) bool { return r == '\n' || r == '\r' }
	for line := range strings.FieldsFuncSeq(text, isLineEnd) {
		line = strings.TrimSpace(line)
		switch {
		case line == "":
		case len(line) < MinLength:
			return nil, fmt.Errorf("secret %d has %d characters and needs %d; make one with: openssl rand -hex 32",
				len(ring)+1, len(line), MinLength)
		case len(ring) == maxSecrets:
			return nil, fmt.Errorf("there are more than %d secrets; remove those that no node uses", maxSecrets)
		default:
			ring = append(ring, derive(line))
		}
	}
	if len(ring) == 0 {
		return nil, errors.New("the secret is empty; make one with: openssl rand -hex 32")
	}
	return ring, nil
}

func derive(secret string) Keys {
	// The salt is fixed because nodes share nothing else before they can talk.
	root := argon2.IDKey([]byte(secret), []byte("skiff cluster secret v1"), 2, 19<<10, 1, sha256.Size)
	expand := func(label string) []byte {
		mac := hmac.New(sha256.New, root)
		mac.Write([]byte(label))
		return mac.Sum(nil)
	}
	return Keys{
		Gossip:   expand("gossip v1"),
		Tokens:   expand("tokens v1"),
		Seals:    expand("seals v1"),
		Tickets:  expand("tickets v1"),
		Visitors: expand("visitors v1"),
		TLS:      ed25519.NewKeyFromSeed(expand("tls v1")),
		AdminKey: apikey.Prefix + base32.StdEncoding.EncodeToString(expand("admin key v1")[:20]),
	}
}
