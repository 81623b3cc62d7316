package clustersecret

import (
	"fmt"
	"strings"
	"testing"
)

// Other keys here would keep two releases from forming one cluster.
func TestTheDerivationNeverChanges(t *testing.T) {
	const want = "064d044b20937043 5a0f217095b7cbdf skiff_K3BOHQ7F"
	ring, err := Parse("\r\n  correct horse battery \r\n")
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprintf("%x %x %s", ring[0].Gossip[:8], ring[0].TLS.Seed()[:8], ring[0].AdminKey[:14]); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWeakSecretsAreRefusedWithoutBeingQuoted(t *testing.T) {
	for _, text := range []string{" \n", "hunter2", "a-long-enough-secret\nhunter2"} {
		if _, err := Parse(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func TestASealOpensWithAnySecretOfTheRingForItsPurposeOnly(t *testing.T) {
	both, err := Parse("the-first-long-secret\nthe-second-long-secret")
	if err != nil {
		t.Fatal(err)
	}
	sealed := both[1:].Seal("purpose", []byte("text"))
	if plain, ok := both.Open("purpose", sealed); !ok || string(plain) != "text" {
		t.Errorf("during a rotation the seal gives %q, %t", plain, ok)
	}
	if _, ok := both.Open("another", sealed); ok {
		t.Error("it opens for another purpose")
	}
	if _, ok := both[:1].Open("purpose", sealed); ok {
		t.Error("it opens without its secret")
	}
	twice := Ring{both[1], both[1]}
	for i, ring := range []Ring{both, both[:1], both[1:], twice} {
		if got := ring.NeedsResealing("purpose", sealed); got != (i == 0) {
			t.Errorf("whether ring %d needs it resealed is %t", i, got)
		}
	}
}
