package fsm

import (
	"errors"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
)

func TestAnEntryThatCannotBeAppliedHaltsRightBeforeIt(t *testing.T) {
	unknownField := protowire.AppendVarint(protowire.AppendTag(nil, 999, protowire.VarintType), 1)
	// Each bad entry starts with a sound create, which must not be stored.
	after := func(r *replica, bad *pb.Command) []byte {
		return r.entry(r.once(create("half", "https://a.test/", true), bad)).Data
	}
	for name, test := range map[string]struct {
		entry func(*replica) []byte
		says  string
	}{
		"an unknown command": {func(r *replica) []byte {
			command := &pb.Command{}
			command.ProtoReflect().SetUnknown(unknownField)
			return after(r, command)
		}, "field 999 of Command is unknown to this release; install the newer release"},
		"an unknown field": {func(r *replica) []byte {
			command := create("other", "https://a.test/", true)
			command.GetCreateLink().Link.ProtoReflect().SetUnknown(unknownField)
			return after(r, command)
		}, "field 999 of Link is unknown"},
		"an unknown field of the entry": {func(r *replica) []byte {
			return append(after(r, lease(1)), unknownField...)
		}, "field 999 of Entry is unknown"},
		"an unknown facet": {func(r *replica) []byte {
			command := r.clicks(1, 1, 1, 1)
			command.GetCountClicks().Pages[0].Hours[0].Row = clickrows.Row(nil).Append(1, []byte{255, 1})
			return after(r, command)
		}, "ClickHour.row is unknown"},
		"an entry that does not decode": {func(r *replica) []byte {
			return append(after(r, lease(1)), 0xff)
		}, "does not decode"},
		"a proposal that does not decode": {func(r *replica) []byte {
			return append(after(r, lease(1)), must(proto.Marshal(&pb.Entry{Proposals: [][]byte{{0xff}}}))...)
		}, "does not decode"},
		"a panic": {func(r *replica) []byte {
			return after(r, r.clicks(1, 1, 1, 1))
		}, "panic"},
	} {
		t.Run(name, func(t *testing.T) {
			r, twin := newReplica(t), newReplica(t)
			r.breakRanking()
			twin.breakRanking()
			twin.run(create("before", "https://a.test/", true))
			r.entry(r.once(create("before", "https://a.test/", true)))
			bad := test.entry(r)
			r.log[2].Data = bad
			r.entry(r.once(create("after", "https://a.test/", true)))

			for _, when := range []string{"at first", "after a restart"} {
				_, err := r.Apply(r.log)
				halt, ok := errors.AsType[*HaltError](err)
				if !ok {
					t.Fatalf("%s: got %v, want a halt", when, err)
				}
				if halt.Index != 3 {
					t.Errorf("%s: it halted at entry %d, want 3", when, halt.Index)
				}
				if !strings.Contains(err.Error(), test.says) {
					t.Errorf("%s: it says %q, want %q", when, err, test.says)
				}
				if r.Applied() != 2 {
					t.Errorf("%s: it has applied up to %d, want 2", when, r.Applied())
				}
				if r.hash() != twin.hash() {
					t.Errorf("%s: the state is not that of the entry before", when)
				}
				r.close()
				r.open()
			}
		})
	}
}

// breakRanking stores a ranking whose two lists differ in length, so that the next click on the first link panics.
func (r *replica) breakRanking() {
	err := r.store.Update(func(tx *store.Tx) error {
		tx.PutRanking(clickrows.Owner(firstAccount), &pb.Ranking{Positions: []uint64{1}})
		return nil
	})
	if err != nil {
		r.t.Fatal(err)
	}
}
