package fsm

import (
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
)

// checkFormat refuses a command that needs a higher level than the cluster has,
// and else returns nil. No node should have proposed it, but every release that
// knows the command refuses it alike, so that is no reason to halt.
//
// ceiling is what the whole proposal needs. It nearly always settles the matter.
func (a *applier) checkFormat(command *pb.Command, ceiling uint32) *pb.Result {
	settings := a.settings
	if settings == nil {
		settings = command.GetInitialize().GetSettings()
	}
	level := format.Level(settings)
	if ceiling <= level {
		return nil
	}
	// Neither step can fail, since the whole proposal has been decoded and scanned.
	alone, _ := proto.Marshal(&pb.Proposal{Commands: []*pb.Command{command}})
	needed, _ := format.NeededBy(alone)
	if refusal := format.Check(needed, level); refusal != nil {
		return &pb.Result{Refusal: pb.RefusalOf(refusal)}
	}
	return nil
}
