package fsm

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"pgregory.net/rapid"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/version"
)

// modelled draws one kind of command. Its effect changes the model, and returns the result as describe words it.
type modelled func(t *rapid.T, m *model) (command *pb.Command, effect func() string)

// modelledCommands has every kind of pb.Command, under its name in the .proto file.
var modelledCommands = map[protoreflect.Name]modelled{
	"initialize": drawInitialize, "create_link": drawCreateLink, "lease_range": drawLeaseRange,
	"put_member": drawPutMember, "raise_level": drawRaiseLevel, "hash_state": drawHashState,
	"unfreeze_aliases": drawUnfreezeAliases, "begin_batch": drawBeginBatch, "change_link": drawChangeLink,
	"change_tag": drawChangeTag, "change_account": drawChangeAccount, "create_key": drawCreateKey,
	"revoke_key": drawRevokeKey, "change_blocklist": drawChangeBlocklist, "change_settings": drawChangeSettings,
	"sweep": drawSweep, "mark_purged": drawMarkPurged, "recover_admin": drawRecoverAdmin,
	"count_clicks": drawCountClicks, "use_click": drawUseClick, "change_domain": drawChangeDomain,
	"spend_token": drawSpendToken, "confirm_domain": drawConfirmDomain, "audit": drawAudit,
	"change_membership": atLevel2(drawChangeMembership), "change_group": atLevel2(drawChangeGroup),
	"sign_on": atLevel2(drawSignOn), "confirm_person": atLevel2(drawConfirmPerson),
	"mark_keys_used": atLevel2(drawMarkKeysUsed), "move_links": atLevel2(drawMoveLinks),
	"remove_domain": atLevel2(drawRemoveDomain), "restore_link": atLevel2(drawRestoreLink),
	"change_file": atLevel2(drawChangeFile), "use_click_once": atLevel2(drawUseClickOnce),
	"rename_tag": atLevel2(drawRenameTag), "create_webhook": atLevel2(drawCreateWebhook),
	"reseal_webhook": atLevel2(drawResealWebhook), "delete_webhook": atLevel2(drawDeleteWebhook),
	"change_feed": atLevel2(drawChangeFeed), "follow_feed": atLevel2(drawFollowFeed),
	"put_certificate": atLevel2(drawCertificate(false)), "delete_certificate": atLevel2(drawCertificate(true)),
}

var (
	paths        = rapid.OneOf(rapid.StringMatching(`[aAbB]{1,2}[./]{0,2}`), rapid.Custom(drawGenerated))
	accountNames = rapid.SampledFrom([]string{firstAccount, firstAccount, "red"})
	hosts        = rapid.SampledFrom([]string{"a.test", "b.test", "c.test"})
	tagNames     = rapid.SampledFrom([]string{"tag", "tag", "other"})
	keyHashes    = rapid.Map(rapid.ByteRange(0, 2), keyHash)
	tokens       = rapid.SampledFrom([][]byte{[]byte("one token"), []byte("another")})
	// An empty idempotency key is none.
	idempotencyKeys = rapid.SliceOfN(rapid.ByteRange(0, 1), 0, 2)
	requestHashes   = rapid.SliceOfN(rapid.ByteRange(0, 1), 1, 1)
	optionalFlags   = rapid.Ptr(rapid.Bool(), true)
)

const hour, day = int64(time.Hour / time.Millisecond), 24 * int64(time.Hour/time.Millisecond)

// rarely is true for one draw in four or so.
func rarely(t *rapid.T, label string) bool { return rapid.IntRange(0, 3).Draw(t, label) == 3 }

// drawGenerated draws a generated code, often as it is, and else in other letters or with something glued on.
func drawGenerated(t *rapid.T) string {
	code := generated.Code(rapid.SampledFrom([]uint64{0, 1, 2, 5000}).Draw(t, "number"))
	return rapid.SampledFrom([]string{code, code, code, strings.ToLower(code), code + ".", strings.ToUpper(code) + "/"}).Draw(t, "spelling")
}

// drawCode prefers those that are in use.
func drawCode(t *rapid.T, m *model) string {
	if len(m.links) == 0 || rarely(t, "any code") {
		return paths.Draw(t, "code")
	}
	return m.links[rapid.IntRange(0, len(m.links)-1).Draw(t, "link")].Code
}

func succeed() string { return "ok" }

func drawInitialize(*rapid.T, *model) (*pb.Command, func() string) {
	return initialize(&pb.Settings{FormatLevel: 1, AliasesFrozen: true}), succeed
}

func drawHashState(*rapid.T, *model) (*pb.Command, func() string) {
	return &pb.Command{Kind: &pb.Command_HashState{HashState: &pb.HashState{}}}, succeed
}

func drawCreateLink(t *rapid.T, m *model) (*pb.Command, func() string) {
	host := hosts.Draw(t, "host")
	command := create(paths.Draw(t, "code"), fmt.Sprint("https://", host, "/", len(m.links)), rapid.Bool().Draw(t, "alias"))
	c := command.GetCreateLink()
	c.IdempotencyHash, c.RequestHash = idempotencyKeys.Draw(t, "key"), requestHashes.Draw(t, "request")
	c.Link.AnyCase = c.Alias || rarely(t, "any case")
	c.Link.Account = accountNames.Draw(t, "account")
	c.Link.MaxClicks = rapid.Uint32Range(0, 1).Draw(t, "max clicks")
	c.Link.Tags = rapid.SliceOfNDistinct(tagNames, 0, 2, rapid.ID).Draw(t, "tags")
	if rarely(t, "on a domain") {
		c.Link.Domain = 1
	}
	if rarely(t, "expires") {
		c.Link.ExpiresAt = m.now + hour
	}
	c.Link.Editable = m.level >= 2 && rapid.Bool().Draw(t, "editable") && (m.allowsEditable || rarely(t, "although it may not"))
	if c.Alias && rarely(t, "imported") {
		c.Import = &pb.Import{Trusted: true, Clicks: 5}
	} else if m.level >= 2 && rarely(t, "reuse") {
		c.Link = &pb.Link{Code: c.Link.Code, AnyCase: c.Alias, Account: c.Link.Account, LongUrl: "https://" + host + "/"}
		c.Reuse = &pb.Reuse{Hash: []byte(c.Link.Account + host), Code: drawCode(t, m)}
	}
	return command, func() string {
		switch {
		case c.Link.Domain == 1 && (len(m.domains) == 0 || m.domains[0].Unconfirmed):
			return "unavailable"
		case c.Link.Domain == 1 && m.domains[0].Removed:
			return "invalid_request"
		case c.Import != nil:
			return m.importLink(c, host)
		default:
			return m.create(c, host)
		}
	}
}

func (m *model) create(command *pb.CreateLink, host string) string {
	bare := func(code string) string { return strings.ToLower(strings.TrimRight(code, "./")) }
	isAlike := func(l *pb.Link) bool {
		return l.Domain == command.Link.Domain && bare(l.Code) == bare(command.Link.Code)
	}
	earlier, account := m.earlierResult(command.IdempotencyHash, command.RequestHash), m.accounts[command.Link.Account]
	switch {
	case earlier != "":
		return earlier
	case command.Reuse != nil && m.reuses(command, host):
		m.keepReceipt(command.IdempotencyHash, command.RequestHash)
		return "reused"
	case m.refusesEditable(command.Link):
		return "forbidden"
	case m.blocked[host]:
		return "blocked_domain"
	case command.Alias && slices.ContainsFunc(m.links, isAlike):
		return "alias_taken"
	case m.leadsTo(command.Link.Domain, command.Link.Code) != nil:
		return "code taken"
	case command.Alias && m.aliasesFrozen:
		return "unavailable"
	case account == nil || account.Suspended:
		return "forbidden"
	}
	if command.Alias {
		account.Aliases++
	}
	m.add(command.Link)
	m.keepReceipt(command.IdempotencyHash, command.RequestHash)
	if command.Reuse != nil && !command.Alias {
		m.reused[string(command.Reuse.Hash)] = command.Link.Code
	}
	return "ok"
}

// reuses is for a link with no options, whose destination only other such links have.
func (m *model) reuses(command *pb.CreateLink, host string) bool {
	meets := func(code string) bool {
		l, asked := m.named(code), command.Link
		return l != nil && l.LongUrl == asked.LongUrl && l.Account == asked.Account && l.AnyCase == asked.AnyCase &&
			!l.Editable && !l.Disabled && !m.blocked[host] && !m.accounts[l.Account].Suspended
	}
	switch draft := string(command.Reuse.Hash); {
	case command.Alias:
		return meets(command.Link.Code)
	case meets(m.reused[draft]):
		return true
	case meets(command.Reuse.Code):
		m.reused[draft] = command.Reuse.Code
		return true
	default:
		return false
	}
}

// importLink is for an admin's row with a code. Its destination is new, so it is never a repeat.
func (m *model) importLink(command *pb.CreateLink, host string) string {
	switch {
	case m.leadsTo(command.Link.Domain, command.Link.Code) != nil:
		return "alias_taken"
	case m.aliasesFrozen:
		return "unavailable"
	case m.accounts[command.Link.Account] == nil:
		return "not_found"
	case m.refusesEditable(command.Link):
		return "forbidden"
	case m.blocked[host]:
		return "blocked_domain"
	}
	m.add(command.Link)
	m.clicks[uint64(len(m.links))] += command.Import.Clicks
	return "ok"
}

func (m *model) add(created *pb.Link) {
	created = proto.CloneOf(created)
	m.links = append(m.links, created)
	created.Position = uint64(len(m.links))
}

func (m *model) earlierResult(key, request []byte) string {
	switch first, known := m.receipts[string(key)]; {
	case !known:
		return ""
	case first.request == string(request):
		return "replayed"
	default:
		return "idempotency_mismatch"
	}
}

func (m *model) keepReceipt(key, request []byte) {
	if len(key) > 0 {
		m.receipts[string(key)] = receipt{string(request), m.now}
	}
}

func drawBeginBatch(t *rapid.T, m *model) (*pb.Command, func() string) {
	c := &pb.BeginBatch{
		Count: 2, IdempotencyHash: idempotencyKeys.Draw(t, "key"), RequestHash: requestHashes.Draw(t, "request"),
	}
	return &pb.Command{Kind: &pb.Command_BeginBatch{BeginBatch: c}}, func() string {
		if earlier := m.earlierResult(c.IdempotencyHash, c.RequestHash); earlier != "" {
			return earlier
		}
		if account := m.accounts[m.actor.GetAccount()]; account == nil || account.Suspended {
			return "forbidden"
		}
		m.keepReceipt(c.IdempotencyHash, c.RequestHash)
		return "ok"
	}
}

func drawChangeTag(t *rapid.T, m *model) (*pb.Command, func() string) {
	c := &pb.ChangeTag{Account: accountNames.Draw(t, "account"), Tag: "tag", Disabled: rapid.Bool().Draw(t, "disabled")}
	return &pb.Command{Kind: &pb.Command_ChangeTag{ChangeTag: c}}, func() string {
		changed := false
		for _, l := range m.links {
			if l.Account == c.Account && slices.Contains(l.Tags, c.Tag) && l.Disabled != c.Disabled {
				l.Disabled = c.Disabled
				m.revise(l)
				changed = true
			}
		}
		if changed {
			m.audit("tag.change")
		}
		return "ok"
	}
}

func drawUseClick(t *rapid.T, m *model) (*pb.Command, func() string) {
	code := drawCode(t, m)
	return &pb.Command{Kind: &pb.Command_UseClick{UseClick: &pb.LinkName{Code: code}}}, func() string {
		l := m.named(code)
		if l == nil || l.ClicksUsed == 1 {
			return "conflict"
		}
		l.ClicksUsed = l.MaxClicks // which is one or none
		return "ok"
	}
}

func drawCountClicks(t *rapid.T, m *model) (*pb.Command, func() string) {
	position := rapid.Uint64Range(1, 2*clickrows.PageLinks).Draw(t, "position")
	sequence := m.clickSequence + rapid.Uint64Range(0, 1).Draw(t, "is new")
	clock := replica{now: time.UnixMilli(m.now)}
	return clock.clicks(0, sequence, position, 3), func() string {
		if sequence > m.clickSequence {
			m.clickSequence = sequence
			m.clicks[position] += 3
		}
		return "ok"
	}
}

func drawSweep(_ *rapid.T, m *model) (*pb.Command, func() string) {
	return &pb.Command{Kind: &pb.Command_Sweep{Sweep: &pb.Sweep{Now: m.now}}}, func() string {
		maps.DeleteFunc(m.receipts, func(_ string, kept receipt) bool { return kept.since < m.now-day })
		for i, at := range m.eventTimes[:m.lastPurged] {
			if m.auditDays != 0 && at < m.now-m.auditDays*day {
				m.actions[i] = ""
			}
		}
		for _, l := range m.links {
			if l.ExpiresAt != 0 && l.ExpiresAt < m.now-365*day || l.Binned != nil && l.Binned.DeletedAt < m.now-30*day {
				m.tombstone(l)
			}
		}
		return "ok"
	}
}

// drawLeaseRange asks for far less than the highest rate allows.
func drawLeaseRange(t *rapid.T, m *model) (*pb.Command, func() string) {
	count := rapid.Uint64Range(0, 1000).Draw(t, "count")
	return lease(count), func() string {
		m.nextNumber += count
		return "ok"
	}
}

func drawChangeAccount(t *rapid.T, m *model) (*pb.Command, func() string) {
	c := &pb.ChangeAccount{
		Name: rapid.SampledFrom([]string{"red", firstAccount}).Draw(t, "account"), Create: rapid.Bool().Draw(t, "create"),
		Admin: optionalFlags.Draw(t, "admin"), Suspended: optionalFlags.Draw(t, "suspended"),
	}
	return &pb.Command{Kind: &pb.Command_ChangeAccount{ChangeAccount: c}}, func() string {
		switch exists := m.accounts[c.Name] != nil; {
		case c.Create && exists:
			return "conflict"
		case c.Create:
			m.accounts[c.Name] = &pb.Account{}
			m.audit("account.create")
		case exists:
			m.audit("account.change")
		default:
			return "not_found"
		}
		if c.Admin != nil {
			m.accounts[c.Name].Admin = *c.Admin
		}
		if c.Suspended != nil {
			m.accounts[c.Name].Suspended = *c.Suspended
		}
		return "ok"
	}
}

func drawCreateKey(t *rapid.T, m *model) (*pb.Command, func() string) {
	key := &pb.Key{Hash: keyHashes.Draw(t, "key"), Account: accountNames.Draw(t, "account")}
	return &pb.Command{Kind: &pb.Command_CreateKey{CreateKey: key}}, func() string {
		return m.createKey(key.Hash, key.Account)
	}
}

func (m *model) createKey(hash []byte, account string) string {
	switch {
	case m.accounts[account] == nil:
		return "not_found"
	case m.keys[string(hash)] != "":
		return "conflict"
	}
	m.keys[string(hash)] = account
	m.audit("key.create")
	return "ok"
}

func drawRevokeKey(t *rapid.T, m *model) (*pb.Command, func() string) {
	key := &pb.Key{Hash: keyHashes.Draw(t, "key"), Account: accountNames.Draw(t, "account")}
	c := &pb.RevokeKey{Account: key.Account, Id: key.ID()}
	return &pb.Command{Kind: &pb.Command_RevokeKey{RevokeKey: c}}, func() string {
		if m.keys[string(key.Hash)] != key.Account {
			return "not_found"
		}
		delete(m.keys, string(key.Hash))
		delete(m.keysUsedAt, string(key.Hash))
		m.audit("key.revoke")
		return "ok"
	}
}

func drawRecoverAdmin(t *rapid.T, m *model) (*pb.Command, func() string) {
	key := &pb.Key{Hash: keyHashes.Draw(t, "key")}
	return &pb.Command{Kind: &pb.Command_RecoverAdmin{RecoverAdmin: key}}, func() string {
		if account := m.accounts[firstAccount]; !account.Admin || account.Suspended {
			account.Admin, account.Suspended = true, false
			m.audit("account.change")
		}
		return m.createKey(key.Hash, firstAccount)
	}
}

func drawSpendToken(t *rapid.T, m *model) (*pb.Command, func() string) {
	c := &pb.SpendToken{Hash: tokens.Draw(t, "token"), ExpiresAt: m.now + hour}
	return &pb.Command{Kind: &pb.Command_SpendToken{SpendToken: c}}, func() string {
		if _, spent := m.receipts[string(c.Hash)]; spent {
			return "replayed"
		}
		m.receipts[string(c.Hash)] = receipt{since: c.ExpiresAt}
		return "ok"
	}
}

func drawChangeSettings(t *rapid.T, m *model) (*pb.Command, func() string) {
	url := rapid.SampledFrom([]string{"https://hook.test/", ""}).Draw(t, "purge url")
	secret := rapid.SampledFrom([]string{"secret", ""}).Draw(t, "purge secret")
	c := &pb.ChangeSettings{PurgeUrl: &url, PurgeSecret: &secret}
	c.AuditRetentionDays = rapid.Ptr(rapid.SampledFrom([]int64{1, 30, 0}), true).Draw(t, "audit days")
	return &pb.Command{Kind: &pb.Command_ChangeSettings{ChangeSettings: c}}, func() string {
		if c.AuditRetentionDays != nil && m.level < 2 {
			return "conflict"
		}
		if url != "" && secret == "" {
			return "invalid_request"
		}
		m.purges = url != ""
		if c.AuditRetentionDays != nil {
			m.auditDays = *c.AuditRetentionDays
		}
		m.audit("settings.change")
		return "ok"
	}
}

func drawMarkPurged(t *rapid.T, m *model) (*pb.Command, func() string) {
	event := rapid.Uint64Range(0, uint64(len(m.actions))).Draw(t, "event")
	return &pb.Command{Kind: &pb.Command_MarkPurged{MarkPurged: event}}, func() string {
		m.lastPurged = max(m.lastPurged, event)
		return "ok"
	}
}

func drawChangeDomain(t *rapid.T, m *model) (*pb.Command, func() string) {
	if m.level >= 2 && rarely(t, "the default domain") {
		return drawAllowEditable(t, m)
	}
	host, root := hosts.Draw(t, "host"), fmt.Sprint("https://root.test/", len(m.actions))
	c := &pb.ChangeDomain{Host: host, Create: !rarely(t, "change"), BaseUrl: new("https://" + host), RootUrl: &root}
	return &pb.Command{Kind: &pb.Command_ChangeDomain{ChangeDomain: c}}, func() string {
		switch i := slices.IndexFunc(m.domains, func(d *pb.Domain) bool { return d.BaseUrl == *c.BaseUrl }); {
		case c.Create && i >= 0:
			return "conflict"
		case c.Create:
			m.domains = append(m.domains, &pb.Domain{BaseUrl: *c.BaseUrl, RootUrl: root, Unconfirmed: true})
			m.audit("domain.create")
		case i >= 0:
			m.domains[i].RootUrl = root
			m.audit("domain.change")
		default:
			return "not_found"
		}
		return "ok"
	}
}

func drawConfirmDomain(t *rapid.T, m *model) (*pb.Command, func() string) {
	number := rapid.IntRange(1, 2).Draw(t, "domain")
	return &pb.Command{Kind: &pb.Command_ConfirmDomain{ConfirmDomain: uint32(number)}}, func() string {
		if number <= len(m.domains) {
			m.domains[number-1].Unconfirmed = false
		}
		return "ok"
	}
}

func drawPutMember(t *rapid.T, m *model) (*pb.Command, func() string) {
	member := &pb.Member{Id: hosts.Draw(t, "node"), Removed: rarely(t, "removed")}
	return &pb.Command{Kind: &pb.Command_PutMember{PutMember: member}}, func() string {
		removed, known := m.removed[member.Id]
		if removed {
			return "ok"
		}
		m.removed[member.Id] = member.Removed
		switch {
		case m.level < 2:
		case member.Removed:
			m.audit("node.remove")
		case !known && m.actor != nil:
			m.audit("node.join")
		}
		return "ok"
	}
}

func drawRaiseLevel(t *rapid.T, m *model) (*pb.Command, func() string) {
	level := rapid.Uint32Range(1, version.FormatLevel).Draw(t, "level")
	return raise(level), func() string {
		if level > m.level {
			m.level = level
			m.audit("upgrade.finalize")
		}
		return "ok"
	}
}

func drawUnfreezeAliases(_ *rapid.T, m *model) (*pb.Command, func() string) {
	return &pb.Command{Kind: &pb.Command_UnfreezeAliases{UnfreezeAliases: &pb.UnfreezeAliases{}}}, func() string {
		m.aliasesFrozen = false
		m.audit("aliases.unfreeze")
		return "ok"
	}
}

func drawAudit(_ *rapid.T, m *model) (*pb.Command, func() string) {
	return &pb.Command{Kind: &pb.Command_Audit{Audit: &pb.Audit{Action: "backup.create"}}}, func() string {
		if m.level < 2 {
			return "conflict"
		}
		m.audit("backup.create")
		return "ok"
	}
}
