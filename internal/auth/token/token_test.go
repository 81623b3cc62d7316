package token

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/auth/apikey"
	"github.com/skifflinks/skiff/internal/auth/clustersecret"
)

func TestATokenIsGoodOnlyAsItWasSigned(t *testing.T) {
	old, current := clustersecret.Keys{Tokens: []byte("old")}, clustersecret.Keys{Tokens: []byte("current")}
	hash, expiry := apikey.Hash("key"), time.UnixMilli(1<<41)
	text := Sign(clustersecret.Ring{old}, SignIn, "cluster", hash, expiry)
	if token, valid := Verify(clustersecret.Ring{current, old}, SignIn, "cluster", text); !valid || !bytes.Equal(token.KeyHash, hash) || !token.ExpiresAt.Equal(expiry) {
		t.Errorf("during a rotation got %+v, valid: %t", token, valid)
	}
	valid := func(ring clustersecret.Ring, kind Kind, cluster, text string) bool {
		_, signed := Verify(ring, kind, cluster, text)
		return signed
	}
	for change, accepted := range map[string]bool{
		"after a rotation":   valid(clustersecret.Ring{current}, SignIn, "cluster", text),
		"in another cluster": valid(clustersecret.Ring{old}, SignIn, "restored", text),
		"as a session":       valid(clustersecret.Ring{old}, Session, "cluster", string(Session)+strings.TrimPrefix(text, string(SignIn))),
		"cut short":          valid(clustersecret.Ring{old}, SignIn, "cluster", text[:len(text)-4]),
	} {
		if accepted {
			t.Errorf("it was accepted %s", change)
		}
	}
}
