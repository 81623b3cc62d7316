package format

import (
	"errors"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
)

const ordinaryCreate = `commands { create_link { link {
	code: "aB3dE9x" long_url: "https://a.test/articles/1" account: "admin" created_by: "admin" tags: "news"
} } }`

func encode(t testing.TB, text string, adjust ...func(*pb.Proposal)) []byte {
	t.Helper()
	var proposal pb.Proposal
	if err := prototext.Unmarshal([]byte(text), &proposal); err != nil {
		t.Fatal(err)
	}
	for _, change := range adjust {
		change(&proposal)
	}
	encoded, err := proto.Marshal(&proposal)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestAProposalNeedsTheHighestLevelInIt(t *testing.T) {
	for text, want := range map[string]uint32{
		``:             1,
		ordinaryCreate: 1,
		`commands { change_link { moderation: MODERATION_BLOCKED } }`:           1,
		`commands { count_clicks { stream: 1 pages { owners: 1 owners: 2 } } }`: 1,
		`commands { count_clicks { pages { totals: "\000\002\001\000" } } }`:    1,
		`commands { audit {} }`: 2,
		`commands { hash_state {} credential {} }` + ordinaryCreate:              2,
		ordinaryCreate + `commands { hash_state {} credential { admin: true } }`: 2,
	} {
		if got, err := NeededBy(encode(t, text)); err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got != want {
			t.Errorf("%s needs level %d, want %d", text, got, want)
		}
	}
}

func TestWhatNoLevelHasIsUnknown(t *testing.T) {
	number := func(field protowire.Number) []byte {
		return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), 1)
	}
	inLink := func(raw []byte) []byte {
		return encode(t, ordinaryCreate, func(p *pb.Proposal) {
			p.Commands[0].GetCreateLink().Link.ProtoReflect().SetUnknown(raw)
		})
	}
	const longURL = 4
	for name, encoded := range map[string][]byte{
		"a field of the proposal": number(999),
		"a command": encode(t, `commands {}`, func(p *pb.Proposal) {
			p.Commands[0].ProtoReflect().SetUnknown(number(999))
		}),
		"a field of a link":   inLink(number(999)),
		"a field's wire type": inLink(number(longURL)),
		"a value of an enum":  encode(t, `commands { change_link { moderation: 99 } }`),
		"a fourth total":      encode(t, `commands { count_clicks { pages { totals: "\000\004\001\000\001\001" } } }`),
		"a facet":             encode(t, `commands { count_clicks { pages { hours { row: "\000\002\377\001" } } } }`),
	} {
		if _, err := NeededBy(encoded); !errors.Is(err, ErrUnknown) {
			t.Errorf("%s gave %v, want ErrUnknown", name, err)
		}
	}
}

func TestAProposalThatIsCutShortDoesNotDecode(t *testing.T) {
	whole := encode(t, ordinaryCreate)
	for size := 1; size < len(whole); size++ {
		if _, err := NeededBy(whole[:size]); err == nil {
			t.Errorf("the first %d bytes passed", size)
		}
	}
}

func TestCheckingACreateAllocatesNothing(t *testing.T) {
	encoded := encode(t, ordinaryCreate)
	if allocations := testing.AllocsPerRun(100, func() { _, _ = NeededBy(encoded) }); allocations != 0 {
		t.Errorf("got %v allocations", allocations)
	}
}

func BenchmarkCheckCreate(b *testing.B) {
	encoded := encode(b, ordinaryCreate)
	for b.Loop() {
		if _, err := NeededBy(encoded); err != nil {
			b.Fatal(err)
		}
	}
}
