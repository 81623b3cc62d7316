package format

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/version"
)

// declarations maps every command, field and enum value that the log or the store can hold to its level option. The
// keys are spelled as in testdata/format1.txt, which lists the released format and never changes.
type declarations map[string]uint32

func declared() declarations {
	all := declarations{}
	protoregistry.GlobalFiles.RangeFilesByPackage("skiff.internal", func(file protoreflect.FileDescriptor) bool {
		if file != pb.File_internal_pb_peer_proto {
			all.add(file.Messages(), file.Enums())
		}
		return true
	})
	return all
}

func (all declarations) add(messages protoreflect.MessageDescriptors, enums protoreflect.EnumDescriptors) {
	for i := range enums.Len() {
		for j := range enums.Get(i).Values().Len() {
			value := enums.Get(i).Values().Get(j)
			all[fmt.Sprint(enums.Get(i).Name(), ".", value.Name(), " ", value.Number())] = declaredLevel(value)
		}
	}
	for i := range messages.Len() {
		message := messages.Get(i)
		for j := range message.Fields().Len() {
			f := message.Fields().Get(j)
			all[fmt.Sprint(message.Name(), ".", f.Name(), " ", f.Number(), " ", typeOf(f))] = declaredLevel(f)
		}
		all.add(message.Messages(), message.Enums())
	}
}

func typeOf(f protoreflect.FieldDescriptor) string {
	name := f.Kind().String()
	if f.Message() != nil {
		name = string(f.Message().Name())
	}
	switch {
	case f.IsList():
		return "repeated " + name
	case f.HasOptionalKeyword():
		return "optional " + name
	default:
		return name
	}
}

func TestEverythingHasALevelOrIsInFormat1(t *testing.T) {
	list, err := os.ReadFile("testdata/format1.txt")
	if err != nil {
		t.Fatal(err)
	}
	released, all := strings.Split(strings.TrimSpace(string(list)), "\n"), declared()
	for name, level := range all {
		isReleased := slices.Contains(released, name)
		switch {
		case isReleased && level != 0:
			t.Errorf("%s is in format 1, and must have no level", name)
		case isReleased:
		case level <= First || level > version.FormatLevel:
			t.Errorf("%s is not in format 1, so it needs a level option from 2 to %d", name, version.FormatLevel)
		case strings.HasPrefix(name, "Entry."), strings.HasPrefix(name, "Proposal."):
			t.Errorf("%s is outside any command, where the gate cannot refuse it", name)
		}
	}
	for _, name := range released {
		if _, kept := all[name]; !kept {
			t.Errorf("%s is in format 1, and has been changed or removed", name)
		}
	}
}
