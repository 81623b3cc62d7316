package fsm

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"pgregory.net/rapid"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/version"
)

func describe(result *pb.Result) string {
	switch {
	case result.Refusal != nil:
		return result.Refusal.Reason
	case result.CodeTaken:
		return "code taken"
	case result.Replayed:
		return "replayed"
	case result.Created.GetReused():
		return "reused"
	default:
		return "ok"
	}
}

func TestTheModelHasEveryCommand(t *testing.T) {
	for i := range commandKind.Fields().Len() {
		if name := commandKind.Fields().Get(i).Name(); modelledCommands[name] == nil {
			t.Errorf("modelledCommands has no %s", name)
		}
	}
}

// trial gives a leader, a follower and the model the same commands, in batches that differ.
type trial struct {
	model            *model
	leader, follower *replica
	// sent holds every proposal, and outcomes what each first got.
	sent     []*pb.Proposal
	outcomes []*pb.Outcome
	// targets gives the position of the link that each path has led to, or zero.
	targets map[string]uint64
}

func TestTheMachineFollowsTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := newModel(rapid.Uint32Range(1, version.FormatLevel).Draw(t, "level"))
		m.aliasesFrozen = rarely(t, "aliases frozen")
		r := &trial{model: m, leader: newEmptyReplica(t), follower: newEmptyReplica(t), targets: map[string]uint64{}}
		settings := numbering(m.level)
		settings.AliasesFrozen = m.aliasesFrozen
		r.leader.run(initialize(settings))
		t.Repeat(map[string]func(*rapid.T){
			"apply a batch":                r.applyBatch,
			"apply another batch":          r.applyBatch,
			"change people":                r.changePeople,
			"edit, delete and restore":     r.editLinks,
			"follow a feed":                r.followFeed,
			"finalize the upgrade":         r.finalize,
			"deliver a proposal again":     r.deliverAgain,
			"restart and replay the log":   r.restart,
			"send the follower entries":    r.sendEntries,
			"send the follower a snapshot": r.sendSnapshot,
			"":                             r.compare,
		})
		must(r.follower.Apply(r.leader.log))
		if r.follower.hash() != r.leader.hash() {
			t.Fatal("the nodes differ at the same index")
		}
	})
}

// Half of all commands are creates, since most others need links to act on.
var commandNames = rapid.OneOf(
	rapid.Just[protoreflect.Name]("create_link"),
	rapid.Map(rapid.Permutation(slices.Sorted(maps.Keys(modelledCommands))),
		func(names []protoreflect.Name) protoreflect.Name { return names[len(names)/2] }),
)

// drawCommand applies a command to the model, and returns it with the result to expect.
func (r *trial) drawCommand(t *rapid.T, names *rapid.Generator[protoreflect.Name]) (*pb.Command, string) {
	m, name := r.model, names.Draw(t, "command")
	command, effect := modelledCommands[name](t, m)
	if got := command.ProtoReflect().WhichOneof(commandKind).Name(); got != name {
		t.Fatalf("the model of %s draws %s", name, got)
	}
	if !rarely(t, "no actor") {
		command.Actor = &pb.Actor{Account: accountNames.Draw(t, "actor"), Admin: rapid.Bool().Draw(t, "as admin")}
	}
	m.actor = command.Actor
	if name != "initialize" && rarely(t, "has a credential") {
		command.Credential = &pb.Credential{KeyHash: keyHashes.Draw(t, "key"), Admin: m.actor.GetAdmin()}
		if rapid.Bool().Draw(t, "in a session") {
			command.Credential.SessionId = tokens.Draw(t, "session")
		}
		if refusal := m.authorize(command.Credential); refusal != "" {
			return command, refusal
		}
	}
	return command, effect()
}

func (r *trial) applyBatch(t *rapid.T) { r.applyBatchOf(t, commandNames) }

// changePeople makes it likely that these commands meet each other's work, which among all the others they seldom would.
func (r *trial) changePeople(t *rapid.T) {
	if r.model.level < 2 {
		t.Skip()
	}
	r.applyBatchOf(t, rapid.SampledFrom([]protoreflect.Name{"change_membership", "sign_on", "confirm_person", "change_group"}))
}

// editLinks does the same for the commands that give a link a past.
func (r *trial) editLinks(t *rapid.T) {
	if r.model.level < 2 {
		t.Skip()
	}
	r.applyBatchOf(t, rapid.SampledFrom([]protoreflect.Name{"change_link", "restore_link", "change_domain", "create_link", "sweep"}))
}

// followFeed does the same for the sources of the blocklist.
func (r *trial) followFeed(t *rapid.T) {
	if r.model.level < 2 {
		t.Skip()
	}
	r.applyBatchOf(t, rapid.SampledFrom([]protoreflect.Name{"change_feed", "follow_feed", "change_blocklist"}))
}

// applyBatchOf applies a few entries at once, of a few proposals each, of a few commands each.
func (r *trial) applyBatchOf(t *rapid.T, names *rapid.Generator[protoreflect.Name]) {
	// No sum of these is exactly a lifetime, so nothing is swept on the dot.
	pauses := rapid.SampledFrom([]time.Duration{time.Second, time.Second, 49 * time.Hour, 400 * 24 * time.Hour})
	few := rapid.IntRange(1, 3)
	var batch []Entry
	var wants [][]string
	for range few.Draw(t, "entries") {
		r.leader.now = r.leader.now.Add(pauses.Draw(t, "pause"))
		r.model.now = r.leader.now.UnixMilli()
		r.model.index = r.leader.Applied() + uint64(len(batch)) + 1
		first := len(r.sent)
		for range few.Draw(t, "proposals") {
			sequence := uint64(len(r.sent) + 1)
			proposal := &pb.Proposal{Node: "model", Sequence: sequence, Floor: sequence}
			var want []string
			for range few.Draw(t, "commands") {
				command, result := r.drawCommand(t, names)
				proposal.Commands = append(proposal.Commands, command)
				want = append(want, result)
			}
			r.sent = append(r.sent, proposal)
			wants = append(wants, want)
		}
		batch = append(batch, r.leader.entry(r.sent[first:]...))
	}
	for i, outcome := range slices.Concat(must(r.leader.Apply(batch))...) {
		for j, command := range r.sent[len(r.outcomes)].Commands {
			if got := describe(outcome.Results[j]); got != wants[i][j] {
				t.Fatalf("%v gave %s, want %s", command, got, wants[i][j])
			}
		}
		r.outcomes = append(r.outcomes, outcome)
	}
}

// finalize makes it likely that a state holds generated links of both kinds: under their names, and under their numbers.
func (r *trial) finalize(t *rapid.T) {
	if r.model.level == version.FormatLevel || len(r.model.links) < 2 {
		t.Skip()
	}
	r.leader.run(raise(version.FormatLevel))
	r.model.level = version.FormatLevel
	r.model.audit("upgrade.finalize")
}

func (r *trial) deliverAgain(t *rapid.T) {
	if len(r.sent) == 0 {
		t.Skip()
	}
	i := len(r.sent) - 1 - rapid.IntRange(0, len(r.sent)-1).Draw(t, "how old")
	want := &pb.Outcome{} // the node has moved on
	if i == len(r.sent)-1 {
		want = r.outcomes[i]
	}
	if got := r.leader.propose(r.sent[i]); !proto.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func (r *trial) restart(t *rapid.T) {
	node := r.leader
	if rapid.Bool().Draw(t, "the follower") {
		node = r.follower
	}
	applied := int(node.Applied())
	node.close()
	node.open()
	must(node.Apply(r.leader.log[rapid.IntRange(0, applied).Draw(t, "from"):]))
}

func (r *trial) sendEntries(t *rapid.T) {
	entries := r.leader.log[:rapid.IntRange(0, len(r.leader.log)).Draw(t, "up to")]
	for batch := range slices.Chunk(entries, rapid.IntRange(1, 8).Draw(t, "batch")) {
		must(r.follower.Apply(batch))
	}
}

func (r *trial) sendSnapshot(t *rapid.T) {
	if err := r.follower.installFrom(r.leader); err != nil {
		t.Fatal(err)
	}
}

func (r *trial) compare(t *rapid.T) {
	got, want := r.leader.facts(r.model), r.model.facts()
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got))) {
		if fmt.Sprint(got[name]) != fmt.Sprint(want[name]) {
			t.Fatalf("%s is %v, and the model says %v", name, got[name], want[name])
		}
	}
	if r.follower.Applied() == r.leader.Applied() && r.follower.hash() != r.leader.hash() {
		t.Fatal("the nodes differ at the same index")
	}
	r.targets[paths.Draw(t, "path")] += 0
	for path, before := range r.targets {
		got := r.leader.lookup(path).GetPosition()
		if want := r.model.leadsTo(0, path).GetPosition(); got != want {
			t.Fatalf("/%s leads to link %d, and the model says %d", path, got, want)
		}
		if before != 0 && got != before {
			t.Fatalf("/%s leads to link %d, and before it led to %d", path, got, before)
		}
		if stale := r.follower.lookup(path).GetPosition(); stale != 0 && stale != got {
			t.Fatalf("/%s leads to link %d, but on a node that is behind to %d", path, got, stale)
		}
		r.targets[path] = got
	}
}
