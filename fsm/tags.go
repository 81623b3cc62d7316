package fsm

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
)

// nextLinks returns as much of a list as one command may change, and where the next goes on, or zero at the end.
func (a *applier) nextLinks(account, tag string, before uint64) (links []*pb.Link, next uint64) {
	for stored := range a.tx.Links(account, tag, before) {
		links = append(links, stored)
		if len(links) == linksPerCommand {
			return links, stored.Position
		}
	}
	return links, 0
}

func (a *applier) changeTag(command *pb.ChangeTag) *pb.Result {
	links, next := a.nextLinks(command.Account, command.Tag, command.Before)
	var changed []*pb.LinkName
	for _, stored := range links {
		if stored.Disabled != command.Disabled {
			before := proto.CloneOf(stored)
			stored.Disabled = command.Disabled
			a.revise(stored, revisionOf(before, stored))
			changed = append(changed, stored.Name())
			a.rewrite(stored)
			a.noteEdit(stored)
		}
	}
	if changed != nil {
		detail := fmt.Sprintf("account=%s disabled=%t links=%d", command.Account, command.Disabled, len(changed))
		a.auditIn(&pb.Event{Action: "tag.change", Target: command.Tag, Detail: detail, Links: changed}, command.Account)
	}
	return &pb.Result{Changed: uint64(len(changed)), Next: next}
}

func (a *applier) renameTag(command *pb.RenameTag) *pb.Result {
	links, next := a.nextLinks(command.Account, command.Tag, command.Before)
	if links == nil || command.Tag == "" || command.Tag == command.Name {
		return &pb.Result{}
	}
	for _, stored := range links {
		changed := proto.CloneOf(stored)
		changed.Tags = renamed(stored.Tags, command)
		a.revise(changed, revisionOf(stored, changed))
		a.tx.Retag(stored, changed)
		a.noteEdit(changed)
	}
	action := "tag.remove"
	var changes changes
	changes.note("account", command.Account)
	if command.Name != "" {
		action = "tag.rename"
		changes.note("name", command.Name)
	}
	changes.note("links", fmt.Sprint(len(links)))
	a.auditIn(&pb.Event{Action: action, Target: command.Tag, Detail: changes.String()}, command.Account)
	return &pb.Result{Changed: uint64(len(links)), Next: next}
}

// renamed puts the new name where the first of the tags that it replaces was.
func renamed(tags []string, command *pb.RenameTag) (kept []string) {
	for _, tag := range tags {
		if tag == command.Tag || slices.Contains(command.Alike, tag) {
			tag = command.Name
		}
		if tag != "" && !slices.Contains(kept, tag) {
			kept = append(kept, tag)
		}
	}
	return kept
}
