package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// errNoEffect says that a call succeeded as it did in the last release, without what is new about it.
var errNoEffect = errors.New("the call had no new effect")

// gatedFeature is something that the last release lacks, and that needs a higher format level.
type gatedFeature struct {
	name string
	// use returns nil if the feature worked, and otherwise the call's error. It may be called many times.
	use func(context.Context, *client.Client) error
	// sideEffect is set if the feature adds to a call that the release has. Before finalizing, use must then return
	// errNoEffect. For any other feature it must return a conflict that names finalize-upgrade.
	sideEffect bool
}

// gatedFeatures has one entry for each such feature. TestUpgrade checks that each is off in a mixed cluster and in
// one that is upgraded, and that it works once the upgrade is finalized.
func gatedFeatures() []gatedFeature {
	return []gatedFeature{
		{name: "the audit of backups", use: auditBackup, sideEffect: true},
		{name: "the retention of the audit trail", use: retainAudit},
		{name: "the reuse of links", use: reuseLink},
		{name: "the role of a key", use: issueKey(link.KeyDraft{Role: link.RoleContributor})},
		{name: "the expiry of a key", use: issueKey(link.KeyDraft{ExpiresAt: "2099-01-01T00:00:00Z"})},
		{name: "members", use: inviteMember},
		{name: "groups", use: mapGroup},
		{name: "the rules of a domain", use: changeDomain(link.DomainPatch{ReservedWords: link.To(link.ListOf("reserved"))})},
		{name: "an account's default domain", use: clearDefaultDomain},
		{name: "moving links", use: moveLinks},
		{name: "editable links, with their history", use: editLink},
		{name: "rules", use: createLink(link.Draft{Rules: rulesFor(destinations)})},
		{name: "forwarded paths", use: createLink(link.Draft{ForwardPath: true})},
		{name: "expires_in", use: createLink(link.Draft{ExpiresIn: 86_400})},
		{name: "the bin", use: restoreLink},
		{name: "other hosts and a brand", use: changeDomain(link.DomainPatch{Hosts: link.To(link.ListOf("other.test")), BrandName: link.To("Brand")})},
		{name: "a base URL with a path", use: changeDomain(link.DomainPatch{BaseURL: link.To("https://" + secondDomain + "/s")})},
		{name: "a domain's files", use: putFile},
		{name: "the renaming of a tag", use: renameTag},
		{name: "the counting of visitors", use: countVisitors},
		{name: "webhooks", use: createWebhook},
		{name: "the blocklist's feeds", use: followFeed},
		{name: "the compatible paths", use: serveCompatiblePaths},
	}
}

// ownDestination is new each time, since the checkers take a destination for one link's.
func ownDestination() string { return destinations + rand.Text() }

func createLink(draft link.Draft) func(context.Context, *client.Client) error {
	return func(ctx context.Context, api *client.Client) error {
		draft.LongURL = ownDestination()
		_, err := api.CreateLink(ctx, draft)
		return err
	}
}

func changeDomain(patch link.DomainPatch) func(context.Context, *client.Client) error {
	return func(ctx context.Context, api *client.Client) error {
		_, _, err := api.UpdateDomain(ctx, secondDomain, patch)
		return err
	}
}

// editLink also finds that a link from before stays fixed, with the error that the release gives.
func editLink(ctx context.Context, api *client.Client) error {
	api = api.In(secondDomain)
	edit := link.Patch{LongURL: link.To(ownDestination())}
	fixed, err := api.CreateLink(ctx, link.Draft{LongURL: ownDestination(), Editable: new(false)})
	if err != nil {
		return err
	}
	if _, _, err := api.UpdateLink(ctx, fixed.Code, edit); link.ReasonOf(err) != link.ImmutableDestination {
		return errors.Join(errors.New("an edit of a fixed link was not refused as such"), err)
	}
	if err := changeDomain(link.DomainPatch{Editable: link.To(link.EditableAllowed)})(ctx, api); err != nil {
		return err
	}
	made, err := api.CreateLink(ctx, link.Draft{LongURL: ownDestination(), Editable: new(true)})
	if err != nil {
		return err
	}
	if _, _, err := api.UpdateLink(ctx, made.Code, edit); err != nil {
		return err
	}
	history, err := api.History(ctx, made.Code, link.Paging{})
	if err == nil && len(history.Revisions) != 2 {
		err = fmt.Errorf("the history is %+v", history)
	}
	return err
}

// restoreLink also finds that a delete for good works at either level.
func restoreLink(ctx context.Context, api *client.Client) error {
	made, err := api.CreateLinks(ctx, []link.Draft{{LongURL: ownDestination()}, {LongURL: ownDestination()}})
	if err != nil {
		return err
	}
	if _, err := api.DeleteLinkPermanently(ctx, made[0].Link.Code); err != nil {
		return notGated(err)
	}
	if _, err := api.DeleteLink(ctx, made[1].Link.Code); err != nil {
		return notGated(err)
	}
	_, _, err = api.RestoreLink(ctx, made[1].Link.Code)
	return err
}

// notGated keeps the refusal of a step that must work at any level from passing for the gate's.
func notGated(err error) error {
	if link.ReasonOf(err) == link.Conflict {
		return errors.New("a delete needs a higher level")
	}
	return err
}

func renameTag(ctx context.Context, api *client.Client) error {
	_, _, err := api.ChangeTag(ctx, "", "unused", link.TagPatch{Name: link.To("other")}, nil)
	return err
}

func countVisitors(ctx context.Context, api *client.Client) error {
	_, _, err := api.UpdateAccount(ctx, "admin", link.AccountPatch{CountVisitors: link.To(true)})
	return err
}

// followFeed has the leader fetch from a server of the test's own, which has nothing.
func followFeed(ctx context.Context, api *client.Client) error {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	_, _, err := api.CreateFeed(ctx, "empty", link.FeedPatch{URL: link.To(server.URL)})
	if err == nil {
		_, err = api.DeleteFeed(ctx, "empty")
	}
	return err
}

func serveCompatiblePaths(ctx context.Context, api *client.Client) error {
	_, _, err := api.UpdateSettings(ctx, link.SettingsPatch{CompatiblePaths: link.To(true)})
	return err
}

// createWebhook names a tag that no link has, so nothing is ever sent.
func createWebhook(ctx context.Context, api *client.Client) error {
	webhook, _, err := api.CreateWebhook(ctx, "", link.NewWebhook{URL: "https://receiver.test/", Tag: "silent"})
	if err == nil {
		_, err = api.DeleteWebhook(ctx, "", webhook.ID)
	}
	return err
}

func putFile(ctx context.Context, api *client.Client) error {
	_, _, err := api.PutDomainFile(ctx, secondDomain, "robots.txt", []byte("User-agent: *\n"))
	return err
}

func auditBackup(ctx context.Context, api *client.Client) error {
	if err := api.Backup(ctx, io.Discard); err != nil {
		return err
	}
	page, err := api.ListAudit(ctx, link.Paging{Limit: link.MaxPageSize})
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(page.Events, func(event link.Event) bool { return event.Action == "backup.create" }) {
		return errNoEffect
	}
	return nil
}

func retainAudit(ctx context.Context, api *client.Client) error {
	_, _, err := api.UpdateSettings(ctx, link.SettingsPatch{AuditRetentionDays: link.To(int32(400))})
	return err
}

func reuseLink(ctx context.Context, api *client.Client) error {
	_, err := api.CreateLink(ctx, link.Draft{LongURL: "https://example.com/reused", Reuse: true})
	return err
}

func issueKey(draft link.KeyDraft) func(context.Context, *client.Client) error {
	return func(ctx context.Context, api *client.Client) error {
		_, _, err := api.IssueKey(ctx, oldTeam, draft)
		return err
	}
}

func inviteMember(ctx context.Context, api *client.Client) error {
	_, _, err := api.CreateSignInLink(ctx, link.Invitation{Account: oldTeam, Email: "member@example.com"})
	return err
}

func mapGroup(ctx context.Context, api *client.Client) error {
	_, _, err := api.MapGroup(ctx, oldTeam, "staff", "")
	return err
}

func clearDefaultDomain(ctx context.Context, api *client.Client) error {
	_, _, err := api.UpdateAccount(ctx, oldTeam, link.AccountPatch{DefaultDomain: link.To("")})
	return err
}

func moveLinks(ctx context.Context, api *client.Client) error {
	_, _, err := api.MoveLinks(ctx, oldTeam, "unused", "admin")
	return err
}

// try uses the feature through one node, and again if the cluster was busy.
func (f gatedFeature) try(m *member) (outcome error) {
	api := testbed.Client(m.Node)
	defer api.Close()
	_ = testbed.Eventually(func() error { // outcome keeps the last error
		if outcome = f.use(context.Background(), api); link.ReasonOf(outcome) == link.Unavailable {
			return outcome
		}
		return nil
	})
	return outcome
}

func (f gatedFeature) isOff(outcome error) bool {
	if f.sideEffect {
		return errors.Is(outcome, errNoEffect)
	}
	return link.ReasonOf(outcome) == link.Conflict && strings.Contains(outcome.Error(), "finalize-upgrade")
}

// featuresAreOff asks every node that is upgraded.
func (u *upgrade) featuresAreOff() error {
	for _, m := range u.members {
		if m.Binary != u.current {
			continue
		}
		for _, feature := range gatedFeatures() {
			if outcome := feature.try(m); !feature.isOff(outcome) {
				return errors.Join(fmt.Errorf("%s is not off on %s", feature.name, m.Name), outcome)
			}
		}
	}
	return nil
}

func (u *upgrade) featuresAreOn() error {
	for _, m := range u.members {
		for _, feature := range gatedFeatures() {
			if err := feature.try(m); err != nil {
				return fmt.Errorf("%s does not work on %s: %w", feature.name, m.Name, err)
			}
		}
	}
	return nil
}
