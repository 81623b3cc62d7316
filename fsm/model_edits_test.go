package fsm

import (
	"cmp"
	"fmt"
	"strings"

	"pgregory.net/rapid"

	"github.com/skifflinks/skiff/internal/pb"
)

// refusesEditable is for a new link. Only the default domain ever allows them here.
func (m *model) refusesEditable(created *pb.Link) bool {
	return created.Editable && (created.Domain != 0 || !m.allowsEditable)
}

func (m *model) revise(l *pb.Link) {
	if m.level >= 2 {
		l.Revisions++
	}
}

// inBin returns the link with a code that can be restored, or nil.
func (m *model) inBin(code string) *pb.Link {
	l := m.leadsTo(0, code)
	if l.GetBinned() == nil || !strings.EqualFold(l.Code, code) || m.now >= l.Binned.DeletedAt+30*day {
		return nil
	}
	return l.Binned.Link
}

func (m *model) mayChange(l *pb.Link) bool {
	return l != nil && (l.Account == m.actor.GetAccount() || m.actor.GetAdmin())
}

// drawAllowEditable names the default domain by its host, which is "" here.
func drawAllowEditable(t *rapid.T, m *model) (*pb.Command, func() string) {
	mode := rapid.SampledFrom([]string{"allowed", "default", ""}).Draw(t, "editable")
	return &pb.Command{Kind: &pb.Command_ChangeDomain{ChangeDomain: &pb.ChangeDomain{Editable: &mode}}}, func() string {
		m.allowsEditable = mode != ""
		m.audit("domain.change")
		return "ok"
	}
}

func drawChangeLink(t *rapid.T, m *model) (*pb.Command, func() string) {
	c := &pb.ChangeLink{Code: drawCode(t, m), Delete: rarely(t, "delete"), Disabled: optionalFlags.Draw(t, "disabled")}
	host := hosts.Draw(t, "host")
	if m.level >= 2 {
		c.Permanent = rarely(t, "permanent")
		c.LongUrl = rapid.Ptr(rapid.Just(fmt.Sprint("https://", host, "/edit", len(m.actions))), true).Draw(t, "destination")
	}
	return &pb.Command{Kind: &pb.Command_ChangeLink{ChangeLink: c}}, func() string {
		if c.Delete {
			return m.deleteLink(c)
		}
		l := m.named(c.Code)
		switch {
		case !m.mayChange(l):
			return "not_found"
		case c.LongUrl != nil && !l.Editable:
			return "immutable_destination"
		case c.LongUrl != nil && m.blocked[host]:
			return "blocked_domain"
		case c.LongUrl == nil && c.Disabled == nil:
			return "ok"
		}
		if c.LongUrl != nil || *c.Disabled != l.Disabled {
			m.revise(l)
		}
		l.LongUrl = *cmp.Or(c.LongUrl, &l.LongUrl)
		l.Disabled = *cmp.Or(c.Disabled, &l.Disabled)
		m.audit("link.change")
		return "ok"
	}
}

func (m *model) deleteLink(c *pb.ChangeLink) string {
	if binned := m.inBin(c.Code); c.Permanent && m.mayChange(binned) {
		m.tombstone(binned)
		m.audit("link.purge")
		return "ok"
	}
	l := m.named(c.Code)
	if !m.mayChange(l) {
		return "not_found"
	}
	m.tombstone(l)
	if m.level >= 2 && !c.Permanent {
		m.revise(l)
		m.links[l.Position-1].Binned = &pb.Binned{Link: l, DeletedAt: m.now}
	}
	m.audit("link.delete")
	return "ok"
}

func drawRestoreLink(t *rapid.T, m *model) (*pb.Command, func() string) {
	code := drawCode(t, m)
	return &pb.Command{Kind: &pb.Command_RestoreLink{RestoreLink: &pb.LinkName{Code: code}}}, func() string {
		switch binned := m.inBin(code); {
		case m.mayChange(binned):
			m.links[binned.Position-1] = binned
			m.revise(binned)
			m.audit("link.restore")
		case !m.mayChange(m.named(code)):
			return "not_found"
		}
		return "ok"
	}
}

func drawUseClickOnce(t *rapid.T, m *model) (*pb.Command, func() string) {
	use, effect := drawUseClick(t, m)
	c := &pb.UseClickOnce{Link: use.GetUseClick(), Hash: fmt.Append(nil, "form ", m.now)}
	return &pb.Command{Kind: &pb.Command_UseClickOnce{UseClickOnce: c}}, func() string {
		if _, isResent := m.receipts[string(c.Hash)]; isResent {
			return "replayed"
		}
		result := effect()
		if result == "ok" {
			m.keepReceipt(c.Hash, nil)
		}
		return result
	}
}

// drawChangeFile is for the default domain.
func drawChangeFile(t *rapid.T, m *model) (*pb.Command, func() string) {
	c := &pb.ChangeFile{Name: "robots.txt"}
	if !rarely(t, "remove") {
		c.File = &pb.File{Content: fmt.Append(nil, "# ", len(m.actions))}
	}
	return &pb.Command{Kind: &pb.Command_ChangeFile{ChangeFile: c}}, func() string {
		switch {
		case c.File != nil:
			m.audit("file.put")
		case m.robots == "":
			return "not_found"
		default:
			m.audit("file.remove")
		}
		m.robots = string(c.File.GetContent())
		return "ok"
	}
}
