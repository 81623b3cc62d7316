package format

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
)

// ErrUnknown is wrapped by the error about a command, a field or a value that no level of this release has.
var ErrUnknown = errors.New("unknown to this release")

var (
	entrySchema    = schemaOf(&pb.Entry{})
	proposalSchema = schemaOf(&pb.Proposal{})
)

// NeededBy returns the highest level of anything in an encoded pb.Proposal, at any depth.
func NeededBy(proposal []byte) (uint32, error) { return proposalSchema.scan(proposal) }

// CheckEntry returns an error if an encoded pb.Entry has an unknown field. It does not look into the proposals.
func CheckEntry(entry []byte) error {
	_, err := entrySchema.scan(entry)
	return err
}

func (s *schema) scan(encoded []byte) (uint32, error) {
	highest := uint32(First)
	for len(encoded) > 0 {
		number, wireType, size := protowire.ConsumeTag(encoded)
		if size < 0 {
			return 0, malformed(s.name)
		}
		encoded = encoded[size:]
		if int(number) >= len(s.fields) || s.fields[number] == nil {
			return 0, fmt.Errorf("field %d of %s is %w", number, s.name.Name(), ErrUnknown)
		}
		f := s.fields[number]
		level, size, err := f.scan(wireType, encoded)
		if err != nil {
			return 0, err
		}
		highest = max(highest, f.level, level)
		encoded = encoded[size:]
	}
	return highest, nil
}

// scan returns the level of the value with which encoded starts, and its size.
func (f *field) scan(wireType protowire.Type, encoded []byte) (level uint32, size int, err error) {
	switch {
	case wireType == protowire.BytesType && (f.wireType == wireType || f.packable):
		var value []byte
		if value, size = protowire.ConsumeBytes(encoded); size < 0 {
			return 0, 0, malformed(f.name)
		}
		level, err = f.scanBytes(value)
		return level, size, err
	case wireType == f.wireType:
		return f.scanNumber(encoded)
	default:
		// The protobuf library would keep it as an unknown field.
		return 0, 0, fmt.Errorf("the wire type of %s is %w", f.name, ErrUnknown)
	}
}

func (f *field) scanBytes(value []byte) (uint32, error) {
	switch {
	case f.message != nil:
		return f.message.scan(value)
	case f.rowLevel != nil:
		level := f.rowLevel(value)
		if level == clickrows.Undefined {
			return 0, fmt.Errorf("a count in %s is %w", f.name, ErrUnknown)
		}
		return level, nil
	case f.packable:
		return f.scanPacked(value)
	default:
		return First, nil
	}
}

func (f *field) scanPacked(numbers []byte) (uint32, error) {
	highest := uint32(First)
	for len(numbers) > 0 {
		level, size, err := f.scanNumber(numbers)
		if err != nil {
			return 0, err
		}
		highest = max(highest, level)
		numbers = numbers[size:]
	}
	return highest, nil
}

func (f *field) scanNumber(encoded []byte) (level uint32, size int, err error) {
	if size = protowire.ConsumeFieldValue(0, f.wireType, encoded); size < 0 {
		return 0, 0, malformed(f.name)
	}
	if f.enumLevels == nil {
		return First, size, nil
	}
	value, _ := protowire.ConsumeVarint(encoded)
	level, known := f.enumLevels[protoreflect.EnumNumber(value)]
	if !known {
		return 0, 0, fmt.Errorf("value %d of %s is %w", value, f.name, ErrUnknown)
	}
	return level, size, nil
}

func malformed(name protoreflect.FullName) error { return fmt.Errorf("%s does not decode", name) }
