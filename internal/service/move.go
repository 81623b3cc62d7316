package service

import (
	"cmp"
	"context"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// MoveLinks gives an account's links, or those with a tag, to another account, and counts them.
// With the tag "" all its links move.
func (s *Service) MoveLinks(
	ctx context.Context, caller Caller, from, tag, to string,
) (moved int, unconfirmed link.Unconfirmed, err error) {
	if to == "" {
		err = link.Errorf(link.InvalidRequest, "account is missing; send the one that is to get the links")
	}
	if err := cmp.Or(caller.may(ManageCluster, theCluster), err, checkAccountName(from), checkAccountName(to)); err != nil {
		return 0, nil, err
	}
	if tag != "" {
		tags, err := link.CleanTags([]string{tag})
		if err != nil {
			return 0, nil, err
		}
		tag = tags[0]
	}
	return s.changeList(ctx, caller, from, tag, func(spelling string, before uint64) *pb.Command {
		command := &pb.MoveLinks{From: from, Tag: spelling, To: to, Before: before}
		return &pb.Command{Kind: &pb.Command_MoveLinks{MoveLinks: command}}
	})
}
