// Package apikey makes API keys, and the hashes under which they are stored.
package apikey

import (
	"crypto/rand"
	"crypto/sha256"
)

// Prefix lets secret scanners recognise a key.
const Prefix = "skiff_"

// New returns a random API key.
func New() string { return Prefix + rand.Text() }

// Hash returns the form in which a key is stored. Keys are long and
// random, so a fast hash is enough.
func Hash(key string) []byte {
	hash := sha256.Sum256([]byte(key))
	return hash[:]
}
