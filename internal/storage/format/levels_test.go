package format

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/version"
)

// declarations maps every command, field and enum value that the log or the store can hold to its level option. The
// keys are spelled as in the files in testdata, which list what each released format added and never change.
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

// released maps what each released format added to its level option, and returns the highest level among them.
func released(t *testing.T) (all declarations, highest uint32) {
	all = declarations{}
	for level := uint32(First); ; level++ {
		list, err := os.ReadFile(fmt.Sprintf("testdata/format%d.txt", level))
		if errors.Is(err, fs.ErrNotExist) {
			return all, level - 1
		}
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(list)) {
			if name := strings.TrimSpace(line); level == First {
				all[name] = 0
			} else {
				all[name] = level
			}
		}
	}
}

func TestAReleasedFormatNeverChanges(t *testing.T) {
	all := declared()
	kept, highest := released(t)
	for name, level := range all {
		want, isReleased := kept[name]
		switch {
		case isReleased && level != want:
			t.Errorf("%s was released with the level option %d, and has %d", name, want, level)
		case isReleased:
		case level <= highest || level > version.FormatLevel:
			t.Errorf("%s is in no released format, so it needs a level option above %d, and FormatLevel must reach that", name, highest)
		case strings.HasPrefix(name, "Entry."), strings.HasPrefix(name, "Proposal."):
			t.Errorf("%s is outside any command, where the gate cannot refuse it", name)
		}
	}
	for name := range kept {
		if _, exists := all[name]; !exists {
			t.Errorf("%s was released, and has been changed or removed", name)
		}
	}
}
