package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"net/mail"
	"slices"
	"strings"
	"unicode"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// parseEmail takes an address as a mail program copies it, with or without a name.
func parseEmail(text string) (string, error) {
	if len(text) <= 2*link.MaxEmailBytes {
		parsed, err := mail.ParseAddress(strings.TrimPrefix(strings.TrimSpace(text), "mailto:"))
		if err == nil && len(parsed.Address) <= link.MaxEmailBytes && isPlain(parsed.Address) {
			return foldEmail(parsed.Address), nil
		}
	}
	return "", link.Errorf(link.InvalidRequest,
		"%.80q is not one email address of up to %d bytes, such as dana@example.com", text, link.MaxEmailBytes)
}

func isPlain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) || unicode.IsSpace(r) })
}

// foldEmail lowers only A to Z. Unicode's rules would turn another address, with a Kelvin sign, into one with a k.
func foldEmail(email string) string {
	return strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII {
			return unicode.ToLower(r)
		}
		return r
	}, email)
}

func newPersonID() string {
	id := make([]byte, 8)
	_, _ = rand.Read(id) // never fails
	return hex.EncodeToString(id)
}

// AddMember lets a person in by their email, by default as an editor.
func (s *Service) AddMember(
	ctx context.Context, caller Caller, account, email string, word link.AccountRole,
) (link.Member, link.Unconfirmed, error) {
	role, roleErr := askedRole(word, false)
	if err := cmp.Or(caller.may(ManageTeam, account), checkAccountName(account), roleErr); err != nil {
		return link.Member{}, nil, err
	}
	person, unconfirmed, err := s.addByEmail(ctx, caller, &pb.ChangeMembership{Account: account, Role: role}, email)
	if err != nil {
		return link.Member{}, nil, err
	}
	return s.presentMember(s.config.State.Settings(), person, account), unconfirmed, nil
}

func (s *Service) addByEmail(
	ctx context.Context, caller Caller, command *pb.ChangeMembership, email string,
) (_ *pb.Person, _ link.Unconfirmed, err error) {
	command.Person = newPersonID()
	if command.Email, err = parseEmail(email); err != nil {
		return nil, nil, err
	}
	return s.changeMembership(ctx, caller, command)
}

func (s *Service) changeMembership(
	ctx context.Context, caller Caller, command *pb.ChangeMembership,
) (*pb.Person, link.Unconfirmed, error) {
	kind := &pb.Command_ChangeMembership{ChangeMembership: command}
	result, unconfirmed, err := s.change(ctx, caller, &pb.Command{Kind: kind})
	return result.GetPerson(), unconfirmed, err
}

// UpdateMember changes the role of the member with an id or an email.
func (s *Service) UpdateMember(
	ctx context.Context, caller Caller, account, member string, word link.AccountRole,
) (link.Member, link.Unconfirmed, error) {
	role, err := askedRole(word, false)
	if err == nil && role == pb.NoRole {
		err = link.Errorf(link.InvalidRequest, "role is missing; send viewer, contributor, editor or manager")
	}
	if err := cmp.Or(caller.may(ManageTeam, account), err); err != nil {
		return link.Member{}, nil, err
	}
	person, unconfirmed, err := s.setRole(ctx, caller, account, member, role)
	if err != nil {
		return link.Member{}, nil, err
	}
	return s.presentMember(s.config.State.Settings(), person, account), unconfirmed, nil
}

// RemoveMember ends the sessions and the own keys that a person has in an account, even if a group lets them in.
func (s *Service) RemoveMember(ctx context.Context, caller Caller, account, member string) (link.Unconfirmed, error) {
	if err := caller.may(ManageTeam, account); err != nil {
		return nil, err
	}
	_, unconfirmed, err := s.setRole(ctx, caller, account, member, pb.NoRole)
	return unconfirmed, err
}

func (s *Service) setRole(
	ctx context.Context, caller Caller, account, member string, role pb.Role,
) (*pb.Person, link.Unconfirmed, error) {
	if err := checkAccountName(account); err != nil {
		return nil, nil, err
	}
	id, err := s.memberID(ctx, caller, account, member)
	if err != nil {
		return nil, nil, err
	}
	return s.changeMembership(ctx, caller, &pb.ChangeMembership{Account: account, Person: id, Role: role})
}

// memberID takes an id, or the email of exactly one member.
func (s *Service) memberID(ctx context.Context, caller Caller, account, member string) (string, error) {
	if !strings.Contains(member, "@") {
		return strings.ToValidUTF8(member[:min(len(member), link.MaxNameLength)], "?"), nil
	}
	email, err := parseEmail(member)
	if err != nil {
		return "", err
	}
	members, err := s.members(ctx, caller, account)
	members = slices.DeleteFunc(members, func(other link.Member) bool { return other.Email != email })
	switch {
	case err != nil:
		return "", notWritten(err)
	case len(members) == 0:
		return "", pb.NoSuchMember()
	case len(members) > 1:
		return "", link.Errorf(link.Conflict, "%d members have had the email %s; give an id", len(members), email)
	default:
		return members[0].ID, nil
	}
}

// ListMembers returns a page of an account's members, by name. Those of a group appear once they have signed in.
func (s *Service) ListMembers(
	ctx context.Context, caller Caller, account string, paging link.Paging,
) (link.MemberPage, error) {
	pages, err := newPager("members", paging)
	if err := cmp.Or(caller.may(ReadTeam, account), err); err != nil {
		return link.MemberPage{}, err
	}
	members, err := s.members(ctx, caller, account)
	sortKey := func(member link.Member) string { return member.Name + "\x00" + member.ID }
	members = slices.DeleteFunc(members, func(member link.Member) bool { return sortKey(member) < pages.place })
	slices.SortFunc(members, func(a, b link.Member) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
	page := link.MemberPage{Members: members}
	if len(members) > pages.limit {
		page.Members = members[:pages.limit]
		page.NextCursor = pages.cursorAt(sortKey(members[pages.limit]))
	}
	return page, err
}

// members reads every person, since no index could follow a group's role without rewriting all who are in it.
func (s *Service) members(ctx context.Context, caller Caller, account string) ([]link.Member, error) {
	members := []link.Member{}
	err := s.readTeam(ctx, caller, account, func(cat *catalog, view *store.View) {
		for person := range view.People() {
			if person.IsMemberOf(account, cat.settings) {
				members = append(members, s.presentMember(cat.settings, person, account))
			}
		}
	})
	return members, err
}

func (s *Service) presentMember(settings *pb.Settings, person *pb.Person, account string) link.Member {
	role, group := person.RoleIn(account, settings)
	member := link.Member{
		ID: person.Id, Account: account, Email: person.Email, Name: person.Name, Role: role.Word(), Group: group,
		Status: link.MemberConfirmed, ConfirmedAt: timeOrZero(person.ConfirmedAt),
	}
	switch {
	case person.Subject == "":
		member.Status = link.MemberAdded
	case person.HasLapsed(s.config.Now().UnixMilli()):
		member.Status = link.MemberLapsed
	}
	return member
}
