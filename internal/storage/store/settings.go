package store

import (
	"bytes"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
)

// guard goes before settings that restrict or route visitors. The release of format 1 would ignore that, and send them
// elsewhere. No protobuf message starts with a zero byte, so that release refuses to open the state instead.
const guard = "\x00"

func unguarded(settings []byte) []byte { return bytes.TrimPrefix(settings, []byte(guard)) }

// Settings returns the cluster's settings, or nil before it is initialised.
func (v *View) Settings() (settings *pb.Settings) {
	v.value(settingsKey(), func(value []byte) { settings = decode[pb.Settings](v, settingsKey(), unguarded(value)) })
	return settings
}

// PutSettings stores the cluster's settings.
func (t *Tx) PutSettings(settings *pb.Settings) {
	var value []byte
	if settings.GuidesVisitors() {
		value = []byte(guard)
	}
	value, err := proto.MarshalOptions{}.MarshalAppend(value, settings)
	t.fail(err)
	t.PutEntry(settingsKey(), value)
}
