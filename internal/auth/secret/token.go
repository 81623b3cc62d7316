package secret

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strings"
	"time"
)

// TokenKind starts a token, and is signed with it.
type TokenKind string

// The kinds of token.
const (
	SignInToken  TokenKind = "skiff.in."
	SessionToken TokenKind = "skiff.session."
)

const (
	tokenIDSize = 16
	// A token is its id, its expiry, the hash of its key and a signature.
	signedSize    = tokenIDSize + 8 + sha256.Size
	signatureSize = 16
)

// Token stands for an API key for a while. Any node can check one without storing it.
type Token struct {
	ID, KeyHash []byte
	ExpiresAt   time.Time
}

// Sign returns a new token, which is good in one cluster.
func (r Ring) Sign(kind TokenKind, clusterID string, keyHash []byte, expiry time.Time) string {
	signed := make([]byte, tokenIDSize)
	_, _ = rand.Read(signed) // never fails
	signed = append(binary.BigEndian.AppendUint64(signed, uint64(expiry.UnixMilli())), keyHash...)
	return string(kind) + base64.RawURLEncoding.EncodeToString(append(signed, r[0].signature(kind, clusterID, signed)...))
}

// Verify returns what a token says, if one of the secrets has signed it. It may have expired.
func (r Ring) Verify(kind TokenKind, clusterID, text string) (Token, bool) {
	encoded, isKind := strings.CutPrefix(text, string(kind))
	if !isKind {
		return Token{}, false
	}
	raw, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || len(raw) != signedSize+signatureSize {
		return Token{}, false
	}
	signed := raw[:signedSize]
	token := Token{signed[:tokenIDSize], signed[tokenIDSize+8:], time.UnixMilli(int64(binary.BigEndian.Uint64(signed[tokenIDSize:])))}
	return token, slices.ContainsFunc(r, func(keys Keys) bool { return hmac.Equal(raw[signedSize:], keys.signature(kind, clusterID, signed)) })
}

func (k Keys) signature(kind TokenKind, clusterID string, signed []byte) []byte {
	mac := hmac.New(sha256.New, k.Tokens)
	mac.Write(append([]byte(string(kind)+clusterID+"\x00"), signed...))
	return mac.Sum(nil)[:signatureSize]
}
