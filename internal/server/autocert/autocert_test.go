package autocert

import (
	"maps"
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/auth/clustersecret"
	"github.com/skifflinks/skiff/internal/pb"
)

func TestOnlyRegisteredNamesWithHTTPSAreOrdered(t *testing.T) {
	settings := &pb.Settings{
		BaseUrl: "https://sk.example:8443", FormerHosts: []string{"printed.example", "never.example"},
		Domains: []*pb.Domain{
			{BaseUrl: "https://go.example/s", Rules: &pb.DomainRules{Hosts: []string{"go", "g.example", "10.0.0.1", "[::1]:443"}}},
			{BaseUrl: "http://plain.example"},
			{BaseUrl: "https://dev.localhost"},
		},
	}
	got := hostsOf(settings, map[string]held{"printed.example": {record: &pb.Certificate{Chain: []byte("chain")}}})
	want := map[string]string{
		"sk.example": "sk.example:8443", "printed.example": "sk.example:8443", "go.example": "go.example", "g.example": "go.example",
	}
	if !maps.Equal(got, want) {
		t.Errorf("the hosts are %v, want %v", got, want)
	}
}

func TestNoHourHasMoreThanFiveFailures(t *testing.T) {
	tries := []time.Duration{0}
	for failures := uint32(1); failures < 100; failures++ {
		tries = append(tries, tries[failures-1]+backOff(failures))
		if failures >= 5 && tries[failures]-tries[failures-5] <= time.Hour {
			t.Fatalf("the tries are at %v", tries)
		}
	}
}

func TestAKeyOpensOnlyWithItsSecretAndName(t *testing.T) {
	ring := func(text string) clustersecret.Ring {
		secrets, err := clustersecret.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		return secrets
	}
	const old, next = "the old secret of a cluster", "the next secret of a cluster"
	record := &pb.Certificate{Name: "sk.example", SealedKey: sealKey("sk.example", newKey(), ring(old))}
	for secrets, want := range map[string][2]bool{old: {true, false}, next + "\n" + old: {true, true}, next: {false, false}} {
		if have := open(record, ring(secrets)); [2]bool{have.key != nil, have.needsResealing} != want {
			t.Errorf("with %q it opens: %t, and needs resealing: %t", secrets, have.key != nil, have.needsResealing)
		}
	}
	if openKey("other.example", record.SealedKey, ring(old)) != nil {
		t.Error("the key opens for another host")
	}
}
