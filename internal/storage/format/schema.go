package format

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
)

// schema is a message's descriptor as a table, so that checking a create takes no reflection and no allocation.
type schema struct {
	name protoreflect.FullName
	// fields is indexed by number, and nil where there is no such field.
	fields []*field
}

type field struct {
	name     protoreflect.FullName
	level    uint32
	wireType protowire.Type
	// packable is set for a list of numbers, which may also come as one run of bytes.
	packable bool

	// At most one of these is set. Each finds the level of the field's value.
	message    *schema
	enumLevels map[protoreflect.EnumNumber]uint32
	rowLevel   func(clickrows.Row) uint32
}

// rowFields are the fields whose bytes have a format of their own.
var rowFields = map[protoreflect.FullName]func(clickrows.Row) uint32{
	"skiff.internal.ClickPage.totals": clickrows.Row.TotalsLevel,
	"skiff.internal.ClickHour.row":    clickrows.Row.HoursLevel,
}

// schemas holds those that are compiled or under way, so that a message may contain itself.
type schemas map[protoreflect.FullName]*schema

func schemaOf(message proto.Message) *schema {
	return schemas{}.compile(message.ProtoReflect().Descriptor())
}

func (known schemas) compile(message protoreflect.MessageDescriptor) *schema {
	if compiled := known[message.FullName()]; compiled != nil {
		return compiled
	}
	compiled := &schema{name: message.FullName()}
	known[compiled.name] = compiled
	for i := range message.Fields().Len() {
		descriptor := message.Fields().Get(i)
		for len(compiled.fields) <= int(descriptor.Number()) {
			compiled.fields = append(compiled.fields, nil)
		}
		compiled.fields[descriptor.Number()] = known.compileField(descriptor)
	}
	return compiled
}

func (known schemas) compileField(descriptor protoreflect.FieldDescriptor) *field {
	compiled := &field{
		name:     descriptor.FullName(),
		level:    max(declaredLevel(descriptor), First),
		wireType: wireTypeOf(descriptor.Kind()),
		rowLevel: rowFields[descriptor.FullName()],
	}
	compiled.packable = descriptor.IsList() && compiled.wireType != protowire.BytesType
	if message := descriptor.Message(); message != nil {
		compiled.message = known.compile(message)
	}
	if enum := descriptor.Enum(); enum != nil {
		compiled.enumLevels = map[protoreflect.EnumNumber]uint32{}
		for i := range enum.Values().Len() {
			value := enum.Values().Get(i)
			compiled.enumLevels[value.Number()] = max(declaredLevel(value), First)
		}
	}
	return compiled
}

// declaredLevel returns the option of a field or of an enum's value, or zero if it has none.
func declaredLevel(descriptor protoreflect.Descriptor) uint32 {
	option := pb.E_Level
	if _, isValue := descriptor.(protoreflect.EnumValueDescriptor); isValue {
		option = pb.E_ValueLevel
	}
	level, _ := proto.GetExtension(descriptor.Options(), option).(uint32)
	return level
}

func wireTypeOf(kind protoreflect.Kind) protowire.Type {
	switch kind {
	case protoreflect.MessageKind, protoreflect.StringKind, protoreflect.BytesKind:
		return protowire.BytesType
	case protoreflect.Fixed32Kind, protoreflect.Sfixed32Kind, protoreflect.FloatKind:
		return protowire.Fixed32Type
	case protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind, protoreflect.DoubleKind:
		return protowire.Fixed64Type
	default:
		return protowire.VarintType
	}
}
