package fsm

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/skifflinks/skiff/internal/pb"
)

const modelGroup = "staff"

var (
	emails   = rapid.SampledFrom([]string{"ann@a.test", "bob@a.test"})
	subjects = rapid.SampledFrom([]string{"1", "2"})
	roles    = rapid.SampledFrom([]pb.Role{pb.NoRole, pb.Viewer, pb.Manager})
	// modelAccounts are in the order of their names.
	modelAccounts = []string{firstAccount, "red"}
)

type modelPerson struct {
	id, email, subject, token string
	// holdsEmail is set for the last person who was given that email.
	holdsEmail, inGroup, lapsed bool
	given                       map[string]pb.Role
	barred                      map[string]bool
}

func (m *model) newPerson(id string) *modelPerson {
	p := &modelPerson{id: id, given: map[string]pb.Role{}, barred: map[string]bool{}}
	m.people = append(m.people, p)
	return p
}

func (m *model) person(matches func(*modelPerson) bool) *modelPerson {
	if i := slices.IndexFunc(m.people, matches); i >= 0 {
		return m.people[i]
	}
	return nil
}

func (m *model) holderOf(email string) *modelPerson {
	return m.person(func(p *modelPerson) bool { return email != "" && p.holdsEmail && p.email == email })
}

func (m *model) giveEmail(p *modelPerson, email string) {
	if last := m.holderOf(email); last != nil {
		last.holdsEmail = false
	}
	p.email = email
	p.holdsEmail = true
}

func (m *model) roleOf(p *modelPerson, account string) pb.Role {
	switch {
	case p == nil:
		return pb.NoRole
	case p.inGroup && !p.barred[account]:
		return cmp.Or(p.given[account], m.groups[account])
	default:
		return p.given[account]
	}
}

func (m *model) accountsOf(p *modelPerson) []string {
	return slices.DeleteFunc(slices.Clone(modelAccounts), func(account string) bool { return m.roleOf(p, account) == pb.NoRole })
}

// drawPersonID is likely to give one that exists. newID never does.
func drawPersonID(t *rapid.T, m *model) string {
	return fmt.Sprint("p", rapid.IntRange(0, len(m.people)).Draw(t, "person"))
}

func (m *model) newID() string { return fmt.Sprint("p", len(m.people)) }

// atLevel2 is for a command that format 1 lacks.
func atLevel2(draw modelled) modelled {
	return func(t *rapid.T, m *model) (*pb.Command, func() string) {
		command, effect := draw(t, m)
		if m.level < 2 {
			return command, func() string { return "conflict" }
		}
		return command, effect
	}
}

func drawChangeMembership(t *rapid.T, m *model) (*pb.Command, func() string) {
	c := &pb.ChangeMembership{Account: accountNames.Draw(t, "account"), Role: roles.Draw(t, "role"), Person: drawPersonID(t, m)}
	if rapid.Bool().Draw(t, "by email") {
		c.Person = m.newID()
		c.Email = emails.Draw(t, "email")
	}
	return &pb.Command{Kind: &pb.Command_ChangeMembership{ChangeMembership: c}}, func() string {
		p := m.person(func(p *modelPerson) bool { return p.id == c.Person })
		switch {
		case m.accounts[c.Account] == nil:
			return "not_found"
		case c.Email != "":
			return m.addMember(c)
		case m.roleOf(p, c.Account) == pb.NoRole:
			return "not_found"
		case c.Role == pb.NoRole:
			p.barred[c.Account] = p.inGroup && m.groups[c.Account] != pb.NoRole
			m.audit("member.remove")
		case p.given[c.Account] == pb.NoRole:
			return "conflict"
		default:
			m.audit("member.change")
		}
		p.given[c.Account] = c.Role
		return "ok"
	}
}

func (m *model) addMember(c *pb.ChangeMembership) string {
	p := m.holderOf(c.Email)
	if p != nil && p.given[c.Account] != pb.NoRole {
		return "conflict"
	}
	if p == nil || p.lapsed {
		p = m.newPerson(c.Person)
		m.giveEmail(p, c.Email)
	}
	p.given[c.Account] = cmp.Or(c.Role, pb.Editor)
	p.barred[c.Account] = false
	m.audit("member.add")
	return "ok"
}

func drawChangeGroup(t *rapid.T, m *model) (*pb.Command, func() string) {
	c := &pb.Group{Name: modelGroup, Account: accountNames.Draw(t, "account"), Role: roles.Draw(t, "role")}
	return &pb.Command{Kind: &pb.Command_ChangeGroup{ChangeGroup: c}}, func() string {
		switch {
		case m.accounts[c.Account] == nil, c.Role == pb.NoRole && m.groups[c.Account] == pb.NoRole:
			return "not_found"
		case c.Role == pb.NoRole:
			m.audit("group.unmap")
		default:
			m.audit("group.map")
		}
		m.groups[c.Account] = c.Role
		return "ok"
	}
}

func drawGroups(t *rapid.T) []string {
	return rapid.SliceOfN(rapid.Just(modelGroup), 0, 1).Draw(t, "groups")
}

func drawSignOn(t *rapid.T, m *model) (*pb.Command, func() string) {
	c := &pb.SignOn{
		Person: m.newID(), Issuer: "https://id.test", Subject: subjects.Draw(t, "subject"), Groups: drawGroups(t),
		RefreshToken: tokens.Draw(t, "refresh token"),
	}
	if !rarely(t, "unverified") {
		c.Email = emails.Draw(t, "email")
	}
	return &pb.Command{Kind: &pb.Command_SignOn{SignOn: c}}, func() string {
		p, added := m.person(func(p *modelPerson) bool { return p.subject == c.Subject }), m.holderOf(c.Email)
		if added != nil && added.subject != "" {
			added = nil
		}
		switch {
		case p != nil:
		case added != nil:
			p, added = added, nil
		case len(m.accountsOf(&modelPerson{inGroup: len(c.Groups) > 0})) == 0:
			return "forbidden"
		default:
			p = m.newPerson(c.Person)
		}
		p.subject = c.Subject
		p.token = string(c.RefreshToken)
		p.lapsed = false
		m.giveEmail(p, c.Email)
		for _, account := range m.accountsOf(added) {
			p.given[account] = added.given[account]
			p.barred[account] = false
			added.given[account] = pb.NoRole
			m.audit("member.leave")
			m.audit("member.add")
		}
		m.setGroup(p, len(c.Groups) > 0)
		if len(m.accountsOf(p)) == 0 {
			p.token = ""
			return "forbidden"
		}
		return "ok"
	}
}

func (m *model) setGroup(p *modelPerson, inGroup bool) {
	before := len(m.accountsOf(p))
	p.inGroup = inGroup
	for account := range p.barred {
		p.barred[account] = p.barred[account] && inGroup && m.groups[account] != pb.NoRole
	}
	after := len(m.accountsOf(p))
	for range before - after {
		m.audit("member.leave")
	}
	for range after - before {
		m.audit("member.join")
	}
}

func drawConfirmPerson(t *rapid.T, m *model) (*pb.Command, func() string) {
	used := tokens.Draw(t, "used token")
	hash := sha256.Sum256(used)
	c := &pb.ConfirmPerson{Person: drawPersonID(t, m), TokenHash: hash[:], Groups: &pb.Words{Words: drawGroups(t)}}
	if rapid.Bool().Draw(t, "confirmed") {
		c.RefreshToken = tokens.Draw(t, "next token")
	}
	return &pb.Command{Kind: &pb.Command_ConfirmPerson{ConfirmPerson: c}}, func() string {
		p := m.person(func(p *modelPerson) bool { return p.id == c.Person && p.token == string(used) })
		if p == nil {
			return "ok"
		}
		p.token = string(c.RefreshToken)
		p.lapsed = p.token == ""
		if !p.lapsed {
			m.setGroup(p, len(c.Groups.Words) > 0)
			return "ok"
		}
		for range m.accountsOf(p) {
			m.audit("member.lapse")
		}
		return "ok"
	}
}

func drawMarkKeysUsed(t *rapid.T, m *model) (*pb.Command, func() string) {
	hash := keyHashes.Draw(t, "key")
	return &pb.Command{Kind: &pb.Command_MarkKeysUsed{MarkKeysUsed: &pb.MarkKeysUsed{Hashes: [][]byte{hash}}}}, func() string {
		if m.keys[string(hash)] != "" {
			m.keysUsedAt[string(hash)] = m.now / hour * hour
		}
		return "ok"
	}
}

func drawMoveLinks(t *rapid.T, m *model) (*pb.Command, func() string) {
	c := &pb.MoveLinks{
		From: accountNames.Draw(t, "from"), To: accountNames.Draw(t, "to"), Tag: rapid.SampledFrom([]string{"", "tag"}).Draw(t, "tag"),
	}
	return &pb.Command{Kind: &pb.Command_MoveLinks{MoveLinks: c}}, func() string {
		if m.accounts[c.From] == nil || m.accounts[c.To] == nil {
			return "not_found"
		}
		moved := false
		for _, l := range m.links {
			if l.Account == c.From && c.From != c.To && (c.Tag == "" || slices.Contains(l.Tags, c.Tag)) {
				l.Account = c.To
				m.revise(l)
				moved = true
			}
		}
		if moved {
			m.audit("links.move")
		}
		return "ok"
	}
}

func drawRemoveDomain(t *rapid.T, m *model) (*pb.Command, func() string) {
	host := hosts.Draw(t, "host")
	return &pb.Command{Kind: &pb.Command_RemoveDomain{RemoveDomain: host}}, func() string {
		i := slices.IndexFunc(m.domains, func(d *pb.Domain) bool { return d.Host() == host })
		switch {
		case i < 0:
			return "not_found"
		case m.aliasesFrozen, slices.ContainsFunc(m.links, func(l *pb.Link) bool { return int(l.Domain) == i+1 }):
			return "conflict"
		}
		m.domains[i] = &pb.Domain{Removed: true}
		m.audit("domain.remove")
		return "ok"
	}
}
