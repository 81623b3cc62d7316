package secret

import (
	"bytes"
	"strings"
	"testing"
	"time"
)

func TestATokenIsGoodOnlyAsItWasSigned(t *testing.T) {
	old, current := Keys{Tokens: []byte("old")}, Keys{Tokens: []byte("current")}
	hash, expiry := HashAPIKey("key"), time.UnixMilli(1<<41)
	text := Ring{old}.Sign(SignInToken, "cluster", hash, expiry)
	if token, valid := (Ring{current, old}).Verify(SignInToken, "cluster", text); !valid || !bytes.Equal(token.KeyHash, hash) || !token.ExpiresAt.Equal(expiry) {
		t.Errorf("during a rotation got %+v, valid: %t", token, valid)
	}
	valid := func(ring Ring, kind TokenKind, cluster, text string) bool {
		_, signed := ring.Verify(kind, cluster, text)
		return signed
	}
	for change, accepted := range map[string]bool{
		"after a rotation":   valid(Ring{current}, SignInToken, "cluster", text),
		"in another cluster": valid(Ring{old}, SignInToken, "restored", text),
		"as a session":       valid(Ring{old}, SessionToken, "cluster", string(SessionToken)+strings.TrimPrefix(text, string(SignInToken))),
		"cut short":          valid(Ring{old}, SignInToken, "cluster", text[:len(text)-4]),
	} {
		if accepted {
			t.Errorf("it was accepted %s", change)
		}
	}
}

func TestAPasswordMatchesHoweverItsAccentsAreComposed(t *testing.T) {
	passwords := NewPasswords()
	stored, err := passwords.Hash(t.Context(), "caf\u00e9", nil)
	if err != nil || !IsPasswordHash(stored) || IsPasswordHash(strings.Replace(stored, "t=2", "t=200", 1)) {
		t.Fatalf("got %q and %v; only a hash with Skiff's own parameters may pass", stored, err)
	}
	for password, want := range map[string]bool{"cafe\u0301": true, "cafe": false} {
		if got, _ := passwords.Match(t.Context(), password, stored); got != want {
			t.Errorf("%q matches: %t", password, got)
		}
	}
}
