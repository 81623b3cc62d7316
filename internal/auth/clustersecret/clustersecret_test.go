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
