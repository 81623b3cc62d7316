package fsm

import (
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

func raise(level uint32) *pb.Command {
	return &pb.Command{Kind: &pb.Command_RaiseLevel{RaiseLevel: &pb.RaiseLevel{Level: level}}}
}

// signed gives a command the credential of the replica's first key.
func signed(command *pb.Command) *pb.Command {
	command.Credential = &pb.Credential{KeyHash: make([]byte, 32)}
	return command
}

func TestACommandIsRefusedUntilTheClusterHasItsLevel(t *testing.T) {
	r := newReplica(t)
	results := r.propose(r.once(
		signed(create("early", "https://a.test/", true)),
		create("plain", "https://a.test/", true),
		raise(2),
		signed(create("late", "https://a.test/", true)),
	)).Results
	for i, want := range []string{"conflict", "ok", "ok", "ok"} {
		if got := describe(results[i]); got != want {
			t.Errorf("command %d gave %s, want %s", i, got, want)
		}
	}
	if message := results[0].Refusal.GetMessage(); !strings.Contains(message, "skiff cluster finalize-upgrade") {
		t.Errorf("the refusal does not name the next step: %s", message)
	}
	if r.lookup("early") != nil {
		t.Error("the refused link was stored")
	}
}

// A limit on input may be lowered freely. Raising it past what the format stores takes a new level.
func TestTheFormatHasRoomForTheLimitsOnInput(t *testing.T) {
	if link.MaxDomains > maxDomains {
		t.Errorf("MaxDomains is above the %d that are stored", maxDomains)
	}
	if 2*link.MaxTopLinks > rankedLinks {
		t.Errorf("MaxTopLinks is above half of the %d links that are ranked", rankedLinks)
	}
	if !new(link.Path).Set(strings.Repeat("a", link.MaxCodeLength)) {
		t.Error("a code of MaxCodeLength cannot be stored")
	}
}
