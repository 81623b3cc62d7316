package fsm

import (
	"crypto/sha256"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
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
	a.tx.PutKey(&pb.Key{Hash: command.AdminKeyHash, Account: firstAccount, Name: firstAccount, CreatedAt: a.progress.Time})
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
	}
	return a.changeSettings(func(settings *pb.Settings) { settings.FormatLevel = max(settings.FormatLevel, level) })
}

func (a *applier) putMember(member *pb.Member) *pb.Result {
	if !a.tx.Member(member.Id).GetRemoved() {
		a.tx.PutMember(member)
		a.members = a.tx.Members()
	}
	return &pb.Result{}
}
