package service

import (
	"cmp"
	"context"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// MoveLinks gives an account's links, or those with a tag, to another account. With the tag "" all its links move.
// With a limit it stops after about that many.
func (s *Service) MoveLinks(
	ctx context.Context, caller Caller, from, tag, to string, paging link.Paging,
) (_ link.Progress, _ link.Unconfirmed, err error) {
	if to == "" {
		err = link.Errorf(link.InvalidRequest, "account is missing; send the one that is to get the links")
	} else if tag != "" {
		tag, err = cleanTag(tag)
	}
	if err := cmp.Or(caller.may(ManageCluster, theCluster), err, checkAccountName(from), checkAccountName(to)); err != nil {
		return link.Progress{}, nil, err
	}
	return s.changeList(ctx, caller, listChange{account: from, tag: tag, part: func(spelling string, before uint64) *pb.Command {
		command := &pb.MoveLinks{From: from, Tag: spelling, To: to, Before: before}
		return &pb.Command{Kind: &pb.Command_MoveLinks{MoveLinks: command}}
	}}, paging)
}
