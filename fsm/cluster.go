package fsm

import (
	"crypto/sha256"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/link"
)

// firstAccount is the name of the account that a cluster starts with, and of its key.
const firstAccount = "admin"

func (a *applier) initialize(command *pb.Initialize) *pb.Result {
	if a.settings != nil {
		return &pb.Result{}
	}
	if command.Settings == nil || len(command.AdminKeyHash) != sha256.Size {
		return refuse(link.InvalidRequest, "a new cluster needs settings and an admin key")
	}
	if err := checkLevel(command.Settings.FormatLevel); err != nil {
		a.halt = err
		return &pb.Result{}
	}
	a.settings = command.Settings
	a.tx.PutSettings(a.settings)
	a.tx.PutAccount(&pb.Account{Name: firstAccount, Admin: true, CreatedAt: a.progress.Time})
	a.tx.PutKey(&pb.Key{
		Hash: command.AdminKeyHash, Account: firstAccount, Name: firstAccount, CreatedAt: a.progress.Time,
	})
	return &pb.Result{}
}

func (a *applier) changeSettings(change func(*pb.Settings)) *pb.Result {
	a.settings = proto.CloneOf(a.settings)
	change(a.settings)
	a.tx.PutSettings(a.settings)
	return &pb.Result{}
}

func (a *applier) raiseLevel(level uint32) *pb.Result {
	if err := checkLevel(level); err != nil {
		a.halt = err
		return &pb.Result{}
	}
	before := a.settings.FormatLevel
	a.changeSettings(func(settings *pb.Settings) { settings.FormatLevel = max(before, level) })
	if before < uint32(format.ClicksSummed) && format.ClicksSummed.In(a.settings) {
		a.startSumming()
	}
	if level > before && format.OperationsAudited.In(a.settings) {
		a.audit(&pb.Event{Action: "upgrade.finalize", Detail: fmt.Sprint("format_level=", level)})
	}
	return &pb.Result{}
}

func (a *applier) putMember(member *pb.Member) *pb.Result {
	stored := a.tx.Member(member.Id)
	if stored.GetRemoved() {
		return &pb.Result{}
	}
	a.tx.PutMember(member)
	a.members = a.tx.Members()
	if !format.OperationsAudited.In(a.settings) {
		return &pb.Result{}
	}
	// Without an actor, the leader only records what a founder or a member says of itself.
	joins := stored == nil && a.actor != nil
	switch {
	case member.Removed:
		a.audit(&pb.Event{Action: "node.remove", Target: member.Name, Detail: "id=" + member.Id})
	case joins:
		a.audit(&pb.Event{Action: "node.join", Target: member.Name, Detail: "id=" + member.Id})
	}
	return &pb.Result{}
}
