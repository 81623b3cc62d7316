package fsm

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
)

// model is the state machine as lists and maps that are searched from their start.
// All its names are drawn from so few that they keep colliding.
type model struct {
	// now, index and actor belong to the command at hand.
	now   int64
	index uint64
	actor *pb.Actor

	level    uint32
	links    []*pb.Link
	clicks   map[uint64]uint64
	receipts map[string]receipt
	accounts map[string]*pb.Account
	// reused gives the code that was last given for each draft.
	reused map[string]string
	// keys gives the account of each hash.
	keys       map[string]string
	keysUsedAt map[string]int64
	// people are in the order in which they came, and groups gives the role of the one group in each account.
	people []*modelPerson
	groups map[string]pb.Role
	// blocked has the hosts that byHand or the one feed has.
	blocked, byHand map[string]bool
	feed            *modelFeed
	// certificate is the version of the one certificate, or 0, and certificateChanges counts the changes to it.
	certificate, certificateChanges uint64
	// webhooks gives the seal of each, by account and id.
	webhooks map[string]string
	// domains are those after the default one.
	domains []*pb.Domain
	// removed has every member, and whether it is out.
	removed       map[string]bool
	purges        bool
	aliasesFrozen bool
	// allowsEditable and robots are of the default domain.
	allowsEditable bool
	robots         string
	// auditDays is the retention, and eventTimes has the time of each action.
	auditDays  int64
	eventTimes []int64
	// actions is the audit trail, with "" for an event that was swept.
	actions                               []string
	lastPurged, nextNumber, clickSequence uint64
}

type receipt struct {
	request string
	since   int64
}

func newModel(level uint32) *model {
	return &model{
		level: level, clicks: map[uint64]uint64{}, receipts: map[string]receipt{},
		accounts: map[string]*pb.Account{firstAccount: {Admin: true}},
		keys:     map[string]string{string(keyHash(0)): firstAccount},
		blocked:  map[string]bool{}, byHand: map[string]bool{}, removed: map[string]bool{}, reused: map[string]string{},
		keysUsedAt: map[string]int64{}, groups: map[string]pb.Role{}, webhooks: map[string]string{},
	}
}

func keyHash(number byte) []byte { return slices.Repeat([]byte{number}, 32) }

func (m *model) leadsTo(domain uint32, path string) *pb.Link {
	for _, l := range m.links {
		code, path := l.Code, path
		if l.AnyCase {
			code, path = strings.ToLower(code), strings.ToLower(path)
		}
		if rest, ok := strings.CutPrefix(path, code); ok && l.Domain == domain && strings.Trim(rest, "./") == "" {
			return l
		}
	}
	return nil
}

// named returns the default domain's link with a code, which may have nothing glued on, unless it is deleted.
func (m *model) named(code string) *pb.Link {
	if l := m.leadsTo(0, code); l != nil && !l.Deleted && strings.EqualFold(l.Code, code) {
		return l
	}
	return nil
}

func (m *model) audit(action string) {
	m.actions = append(m.actions, action)
	m.eventTimes = append(m.eventTimes, m.now)
	if !m.purges {
		m.lastPurged = uint64(len(m.actions))
	}
}

func (m *model) tombstone(l *pb.Link) {
	m.links[l.Position-1] = &pb.Link{
		Domain: l.Domain, Code: l.Code, Position: l.Position, AnyCase: l.AnyCase, Deleted: true,
	}
}

// authorize returns the refusal that a credential meets, or "".
func (m *model) authorize(credential *pb.Credential) string {
	account, known := m.keys[string(credential.KeyHash)]
	_, signedOut := m.receipts[string(credential.SessionId)]
	switch {
	case m.level < 2:
		return "conflict"
	case !known || signedOut:
		return "unauthenticated"
	case m.accounts[account].Suspended, credential.Admin && !m.accounts[account].Admin:
		return "forbidden"
	default:
		return ""
	}
}

// facts is a state in a form that both the model and the store can give. Equal values print alike.
type facts map[string]any

func (f facts) addLink(l *pb.Link, clicks uint64) {
	f[fmt.Sprint("link ", l.GetPosition())] = []any{
		l.GetLongUrl(), l.GetAccount(), l.GetDeleted(), l.GetDisabled(), l.GetExpiresAt(), l.GetClicksUsed(), clicks,
		l.GetEditable(), l.GetRevisions(), l.GetBinned().GetDeletedAt(), l.GetTags(),
	}
}

func (f facts) addDomains(domains []*pb.Domain) {
	for i, domain := range domains {
		f[fmt.Sprint("domain ", i+1)] = []any{domain.BaseUrl, domain.RootUrl, domain.Unconfirmed, domain.Removed}
	}
}

func (m *model) facts() facts {
	f := facts{
		"level": m.level, "audit trail": m.actions, "last purged": m.lastPurged, "next number": m.nextNumber,
		"links": len(m.links), "blocklist": slices.Sorted(maps.Keys(m.blocked)), "members": m.removed,
		"purges": m.purges, "aliases frozen": m.aliasesFrozen, "audit days": m.auditDays, "robots": m.robots,
	}
	f["webhooks"] = []any{len(m.webhooks), m.webhooks}
	f["blocklist entries"] = len(m.blocked)
	f["certificate"] = []uint64{m.certificate, m.certificateChanges}
	if m.feed != nil {
		f["feed"] = []any{len(m.feed.entries), m.feed.except, m.feed.leaving}
	}
	f.addDomains(m.domains)
	for _, l := range m.links {
		f.addLink(l, m.clicks[l.Position])
	}
	for name, account := range m.accounts {
		f["account "+name] = []any{account.Admin, account.Suspended, account.Aliases}
	}
	for hash, account := range m.keys {
		f[fmt.Sprint("key ", hash[0])] = []any{account, m.keysUsedAt[hash]}
	}
	for _, p := range m.people {
		f["person "+p.id] = []any{p.email, p.subject, p.lapsed, m.roleOf(p, firstAccount), m.roleOf(p, "red")}
	}
	return f
}

// facts reads the links that the model has, and all else that is stored.
func (r *replica) facts(m *model) facts {
	return viewed(r, func(view *store.View) facts {
		progress, settings := view.Progress(), view.Settings()
		var actions []string
		for id := range progress.LastEvent {
			actions = append(actions, view.Event(id+1).GetAction())
		}
		removed := map[string]bool{}
		for _, member := range view.Members() {
			removed[member.Id] = member.Removed
		}
		f := facts{
			"level": settings.FormatLevel, "audit trail": actions, "last purged": progress.LastPurged,
			"next number": progress.NextNumber, "links": progress.LastPosition,
			"blocklist": slices.Sorted(maps.Keys(maps.Collect(view.Blocklist("")))), "members": removed,
			"purges": settings.PurgeUrl != "", "aliases frozen": settings.AliasesFrozen,
			"audit days": settings.AuditRetentionDays, "robots": string(view.File(0, "robots.txt").GetContent()),
		}
		webhooks := map[string]string{}
		for _, webhook := range view.AllWebhooks() {
			webhooks[webhook.Account+webhook.Id] = string(webhook.Sealed)
		}
		f["webhooks"] = []any{settings.Webhooks, webhooks}
		f["blocklist entries"] = settings.BlocklistEntries
		f["certificate"] = []uint64{view.Certificate("sk.test").GetVersion(), settings.CertificatesVersion}
		for _, feed := range view.Feeds() {
			f["feed"] = []any{feed.Entries, feed.Except, feed.Leaving}
		}
		f.addDomains(settings.Domains)
		for _, l := range m.links {
			f.addLink(view.Record(l.Domain, l.Code), view.ClickTotals(l.Position).Clicks)
		}
		for _, account := range view.Accounts() {
			f["account "+account.Name] = []any{account.Admin, account.Suspended, account.Aliases}
			for _, key := range view.Keys(account.Name) {
				f[fmt.Sprint("key ", key.Hash[0])] = []any{key.Account, key.LastUsedAt}
			}
		}
		for p := range view.People() {
			first, _ := p.RoleIn(firstAccount, settings)
			red, _ := p.RoleIn("red", settings)
			f["person "+p.Id] = []any{p.Email, p.Subject, p.LapsesAt != 0, first, red}
		}
		return f
	})
}
