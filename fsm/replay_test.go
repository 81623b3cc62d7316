package fsm

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/skifflinks/skiff/internal/pb"
)

var commandKind = (&pb.Command{}).ProtoReflect().Descriptor().Oneofs().ByName("kind")

// releasedLog returns the log that testdata/format1/README.md describes, and the hash of the state after it.
func releasedLog(t *testing.T) (log []Entry, hash string) {
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/format1/log.txt")))), "\n")
	for _, line := range lines[1:] {
		var entry Entry
		var data string
		if _, err := fmt.Sscan(line, &entry.Index, &entry.Term, &entry.Membership, &data); err != nil {
			t.Fatal(err)
		}
		entry.Data = must(base64.StdEncoding.DecodeString(data))
		log = append(log, entry)
	}
	return log, lines[0]
}

func TestTheReleasedLogReplaysToItsHash(t *testing.T) {
	log, want := releasedLog(t)
	for _, batch := range []int{1, len(log)} {
		r := newEmptyReplica(t)
		for entries := range slices.Chunk(log, batch) {
			must(r.Apply(entries))
		}
		if got := hex.EncodeToString([]byte(r.hash())); got != want {
			t.Errorf("in batches of %d the hash is %s, want %s", batch, got, want)
		}
	}
}

func TestTheReleasedLogHasEveryCommandOfFormat1(t *testing.T) {
	log, _ := releasedLog(t)
	recorded := map[protoreflect.FieldDescriptor]bool{}
	for _, entry := range log {
		if entry.Membership {
			continue
		}
		for _, encoded := range decoded[pb.Entry](entry.Data).Proposals {
			for _, command := range decoded[pb.Proposal](encoded).Commands {
				recorded[command.ProtoReflect().WhichOneof(commandKind)] = true
			}
		}
	}
	for i := range commandKind.Fields().Len() {
		kind := commandKind.Fields().Get(i)
		if !recorded[kind] && !proto.HasExtension(kind.Options(), pb.E_Level) {
			t.Errorf("the log has no %s", kind.Name())
		}
	}
}

func decoded[M any, P interface {
	*M
	proto.Message
}](encoded []byte) P {
	message := P(new(M))
	return must(message, proto.Unmarshal(encoded, message))
}
