package fsm

import (
	"testing"

	"github.com/skifflinks/skiff/internal/pb"
)

func TestACredentialEndsInTheMiddleOfAProposal(t *testing.T) {
	session := []byte("session")
	for name, test := range map[string]struct {
		ending *pb.Command
		want   string
	}{
		"the key is revoked": {&pb.Command{Kind: &pb.Command_RevokeKey{
			RevokeKey: &pb.RevokeKey{Account: firstAccount, Id: "0000000000000000"},
		}}, "unauthenticated"},
		"the session signs out": {&pb.Command{Kind: &pb.Command_SpendToken{
			SpendToken: &pb.SpendToken{Hash: session},
		}}, "unauthenticated"},
		"the account is suspended": {&pb.Command{Kind: &pb.Command_ChangeAccount{
			ChangeAccount: &pb.ChangeAccount{Name: firstAccount, Suspended: new(true)},
		}}, "forbidden"},
		"the account is no admin": {&pb.Command{Kind: &pb.Command_ChangeAccount{
			ChangeAccount: &pb.ChangeAccount{Name: firstAccount, Admin: new(false)},
		}}, "forbidden"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newReplica(t)
			r.run(raise(2))
			commands := []*pb.Command{
				create("before", "https://a.test/", true), test.ending, create("after", "https://a.test/", true),
			}
			for _, command := range commands {
				command.Credential = &pb.Credential{KeyHash: make([]byte, 32), SessionId: session, Admin: true}
			}
			results := r.propose(r.once(commands...)).Results
			if got := describe(results[0]); got != "ok" {
				t.Errorf("the create before gave %s", got)
			}
			if got := describe(results[2]); got != test.want {
				t.Errorf("the create after gave %s, want %s", got, test.want)
			}
			if !results[2].Denied {
				t.Error("the refusal is not marked as a denial")
			}
			if r.lookup("after") != nil {
				t.Error("the denied link was stored")
			}
		})
	}
}

func TestACredentialStandsForTheCommandsThatItNames(t *testing.T) {
	r := newReplica(t)
	r.run(raise(2))
	commands := []*pb.Command{
		create("first", "https://a.test/", true), create("second", "https://a.test/", true),
		create("third", "https://a.test/", true), create("others", "https://a.test/", true),
	}
	commands[0].Credential = &pb.Credential{KeyHash: []byte("revoked"), Following: 2}
	results := r.propose(r.once(commands...)).Results
	for i, want := range []string{"unauthenticated", "unauthenticated", "unauthenticated", "ok"} {
		if got := describe(results[i]); got != want {
			t.Errorf("command %d gave %s, want %s", i, got, want)
		}
	}
}
