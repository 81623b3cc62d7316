package password

import (
	"strings"
	"testing"
)

func TestAPasswordMatchesHoweverItsAccentsAreComposed(t *testing.T) {
	passwords := NewHasher()
	stored, err := passwords.Hash(t.Context(), "caf\u00e9", nil)
	if err != nil || !IsHash(stored) || IsHash(strings.Replace(stored, "t=2", "t=200", 1)) {
		t.Fatalf("got %q and %v; only a hash with Skiff's own parameters may pass", stored, err)
	}
	for password, want := range map[string]bool{"cafe\u0301": true, "cafe": false} {
		if got, _ := passwords.Match(t.Context(), password, stored); got != want {
			t.Errorf("%q matches: %t", password, got)
		}
	}
}
