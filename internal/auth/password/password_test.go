package password

import (
	"strings"
	"testing"
)

func TestAPasswordMatchesHoweverItsAccentsAreComposed(t *testing.T) {
	passwords := NewHasher()
	stored, err := passwords.Hash(t.Context(), "caf\u00e9", nil)
	if err != nil {
		t.Fatal(err)
	}
	if !IsHash(stored) {
		t.Errorf("%q is not taken for a hash", stored)
	}
	if IsHash(strings.Replace(stored, "t=2", "t=200", 1)) {
		t.Error("a hash with other parameters than Skiff's own passed")
	}
	for password, want := range map[string]bool{"cafe\u0301": true, "cafe": false} {
		if got, _ := passwords.Match(t.Context(), password, stored); got != want {
			t.Errorf("%q matches: %t", password, got)
		}
	}
}
