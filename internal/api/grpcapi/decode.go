package grpcapi

import (
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/skifflinks/skiff/link"
)

const (
	// maxOtherFields bounds what is no item of a list, with unknown fields and repeats of one field. The fullest import has 28,000.
	maxOtherFields = 100_000
)

// listLimits are for the lists at the top of a request that have a limit of their own.
var listLimits = map[protoreflect.FullName]int{
	"skiff.v1.BatchCreateLinksRequest.links":      link.MaxBatchLinks,
	"skiff.v1.ImportLinksRequest.records":         link.MaxBatchLinks,
	"skiff.v1.AddToBlocklistRequest.entries":      link.MaxBlocklistEntries,
	"skiff.v1.RemoveFromBlocklistRequest.entries": link.MaxBlocklistEntries,
}

// errGroup spares the decoder groups, which proto3 lacks, and whose nesting costs a frame of stack for each byte.
var errGroup = errors.New("it has a group, which is not proto3")

// decode counts the fields of a message before it builds any, and keeps none that is unknown.
func decode(encoded []byte, into proto.Message) error {
	var counts fieldCounts
	err := counts.scan(encoded, into.ProtoReflect().Descriptor())
	if err == nil {
		err = proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(encoded, into)
	}
	if link.ReasonOf(err) == link.Internal {
		return status.Errorf(codes.Internal, "grpc: failed to unmarshal the received message: %v", err)
	}
	return err
}

// fieldCounts are those of one request, at all depths.
type fieldCounts struct {
	items, others int
	// limited counts the items of the one list in listLimits that a request can have.
	limited int
}

// scan walks the wire format, and stops at the first field past a limit.
func (n *fieldCounts) scan(encoded []byte, message protoreflect.MessageDescriptor) error {
	for len(encoded) > 0 {
		number, wireType, tagSize := protowire.ConsumeTag(encoded)
		if tagSize < 0 {
			return protowire.ParseError(tagSize)
		}
		if wireType == protowire.StartGroupType {
			return errGroup
		}
		encoded = encoded[tagSize:]
		valueSize := protowire.ConsumeFieldValue(number, wireType, encoded)
		if valueSize < 0 {
			return protowire.ParseError(valueSize)
		}
		// Only text and messages are repeated or nested in a request.
		var field protoreflect.FieldDescriptor
		if wireType == protowire.BytesType {
			field = message.Fields().ByNumber(number)
		}
		if err := n.count(field); err != nil {
			return err
		}
		if field != nil && field.Message() != nil {
			nested, _ := protowire.ConsumeBytes(encoded)
			if err := n.scan(nested, field.Message()); err != nil {
				return err
			}
		}
		encoded = encoded[valueSize:]
	}
	return nil
}

// count takes nil for a field that is unknown or a number.
func (n *fieldCounts) count(field protoreflect.FieldDescriptor) error {
	if field == nil || !field.IsList() {
		n.others++
		if n.others > maxOtherFields {
			return link.Errorf(link.TooLarge, "the message has more than %d fields; send each field once", maxOtherFields)
		}
		return nil
	}
	if limit, limited := listLimits[field.FullName()]; limited {
		n.limited++
		if n.limited > limit {
			return link.Errorf(link.TooLarge, "there are too many %s; the limit is %d in one call", field.Name(), limit)
		}
	}
	n.items++
	if n.items > link.MaxBodyItems {
		return link.Errorf(link.TooLarge, "the lists in the message have more than %d items in all; send fewer", link.MaxBodyItems)
	}
	return nil
}
