package fsm

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/skifflinks/skiff/internal/pb"
)

// model is the state machine as a list that is searched from its start. Its
// codes and paths are drawn from so few characters that they keep colliding.
type model struct {
	links    []*pb.Link
	receipts map[string]string
}

func (m *model) leadsTo(path string) *pb.Link {
	for _, l := range m.links {
		code, path := l.Code, path
		if l.AnyCase {
			code, path = strings.ToLower(code), strings.ToLower(path)
		}
		if rest, ok := strings.CutPrefix(path, code); ok && strings.Trim(rest, "./") == "" {
			return l
		}
	}
	return nil
}

func (m *model) create(command *pb.CreateLink) string {
	bare := func(code string) string { return strings.ToLower(strings.TrimRight(code, "./")) }
	first, known := m.receipts[string(command.IdempotencyHash)]
	switch {
	case known && first == string(command.RequestHash):
		return "replayed"
	case known:
		return "idempotency_mismatch"
	case command.Alias && slices.ContainsFunc(m.links, func(l *pb.Link) bool { return bare(l.Code) == bare(command.Link.Code) }):
		return "alias_taken"
	case m.leadsTo(command.Link.Code) != nil:
		return "code taken"
	}
	m.links = append(m.links, proto.CloneOf(command.Link))
	if len(command.IdempotencyHash) > 0 {
		m.receipts[string(command.IdempotencyHash)] = string(command.RequestHash)
	}
	return "ok"
}

func describe(result *pb.Result) string {
	switch {
	case result.Refusal != nil:
		return result.Refusal.Reason
	case result.CodeTaken:
		return "code taken"
	case result.Replayed:
		return "replayed"
	default:
		return "ok"
	}
}

func TestTheMachineFollowsTheModel(t *testing.T) {
	paths := rapid.StringMatching(`[aAbB]{1,2}[./]{0,2}`)
	rapid.Check(t, func(t *rapid.T) {
		leader, follower := newReplica(t), newEmptyReplica(t)
		m, targets := &model{receipts: map[string]string{}}, map[string]string{}
		var sent []*pb.Proposal
		t.Repeat(map[string]func(*rapid.T){
			"create": func(t *rapid.T) {
				var commands []*pb.Command
				var want []string
				for i := range rapid.IntRange(1, 3).Draw(t, "commands") {
					command := create(paths.Draw(t, "code"), fmt.Sprint("https://a.test/", len(leader.log), "/", i), rapid.Bool().Draw(t, "alias"))
					c := command.GetCreateLink()
					c.Link.AnyCase = c.Alias || rapid.Bool().Draw(t, "any case")
					c.IdempotencyHash, c.RequestHash = rapid.SliceOfN(rapid.ByteRange(0, 1), 0, 2).Draw(t, "key"), []byte{rapid.ByteRange(0, 1).Draw(t, "request")}
					commands, want = append(commands, command), append(want, m.create(c))
				}
				sent = append(sent, leader.once(commands...))
				for i, result := range leader.propose(sent[len(sent)-1]).Results {
					if got := describe(result); got != want[i] {
						t.Fatalf("%v gave %s, want %s", commands[i], got, want[i])
					}
				}
			},
			"deliver a proposal again": func(t *rapid.T) {
				if len(sent) == 0 {
					t.Skip()
				}
				i := rapid.IntRange(0, len(sent)-1).Draw(t, "which")
				outcome := leader.propose(sent[i])
				if awaited := i == len(sent)-1; awaited != (outcome.Index == sent[i].Sequence) || !awaited && outcome.Results != nil {
					t.Fatalf("got %v; the latest proposal must get its first outcome, and older ones none", outcome)
				}
			},
			"restart and replay the log": func(t *rapid.T) {
				leader.close()
				leader.open()
				must(leader.Apply(leader.log[rapid.IntRange(0, len(leader.log)).Draw(t, "from"):]))
			},
			"send the follower entries": func(t *rapid.T) {
				must(follower.Apply(leader.log[:rapid.IntRange(0, len(leader.log)).Draw(t, "up to")]))
			},
			"send the follower a snapshot": func(t *rapid.T) {
				if err := follower.installFrom(leader); err != nil {
					t.Fatal(err)
				}
			},
			"": func(t *rapid.T) {
				path := paths.Draw(t, "path")
				targets[path] += ""
				for path, before := range targets {
					got := leader.lookup(path).GetLongUrl()
					if want := m.leadsTo(path).GetLongUrl(); got != want || before != "" && got != before {
						t.Fatalf("/%s leads to %q; the model says %q, and before it was %q", path, got, want, before)
					}
					if stale := follower.lookup(path).GetLongUrl(); stale != "" && stale != got {
						t.Fatalf("/%s leads to %q, but on a node that is behind to %q", path, got, stale)
					}
					targets[path] = got
				}
			},
		})
		if must(follower.Apply(leader.log)); follower.hash() != leader.hash() {
			t.Fatal("the nodes differ at the same index")
		}
	})
}
