package node_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/server/node"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/internal/test/testbed/identity"
	"github.com/skifflinks/skiff/link"
)

// company is a cluster with single sign-on, whose group "staff" are editors of the account red.
type company struct {
	*testing.T
	nodes    trio
	provider *identity.Provider
	admin    *client.Client
}

// The cluster is slow to start, so the tests share it. Each has people of its own.
func TestSingleSignOn(t *testing.T) {
	provider := identity.Start()
	t.Cleanup(provider.Close)
	provider.With(func(s *identity.State) { s.Status = http.StatusServiceUnavailable }) // which does not keep a node from starting
	nodes := startTrio(t, func(c *node.Config) {
		c.SignOn.Issuer, c.SignOn.ClientID, c.SignOn.ClientSecret = provider.URL, identity.ClientID, identity.ClientSecret
		c.SignOn.Contact = "it@a.test"
	})
	admin := nodes[0].client(t)
	for _, name := range []string{"red", "blue"} {
		_, _, err := admin.CreateAccount(t.Context(), name, link.AccountPatch{})
		check(t, err)
	}
	_, _, err := admin.MapGroup(t.Context(), "red", "staff", "")
	check(t, err)
	for _, test := range []struct {
		name string
		run  func(company)
	}{
		{"a provider that is down stops only new sign-ins", company.testOutage},
		{"a provider that hangs holds only so many requests", company.testHungProvider},
		{"an answer that is not valid lets nobody in", company.testBadAnswers},
		{"a code works once, in the browser that asked for it", company.testReplay},
		{"the browser returns only to the console", company.testReturnAddress},
		{"signing keys may change", company.testRotatedKeys},
		{"only a verified email counts", company.testEmails},
		{"a person is a subject, and not an email", company.testSubjects},
		{"groups give roles", company.testGroups},
		{"someone removed at the provider loses access", company.testRemovalAtProvider},
		{"a refresh token is asked for, and can be done without", company.testRefreshTokens},
		{"secrets stay out of backups and logs", company.testSecrets},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(company{t, nodes, provider, admin}) })
	}
}

func (c company) begin(query string) testbed.Answer {
	return must(testbed.Send("GET", c.nodes[0].URL(), "/-/console/sign-on?"+query, "", "Host", "sk.test"))
}

// finish goes to another node than begin.
func (c company) finish(begun testbed.Answer, reply string) testbed.Answer {
	return must(testbed.Send("GET", c.nodes[1].URL(), "/-/console/callback?"+reply, "",
		"Host", "sk.test", "Cookie", "skiff_sign_on="+begun.Cookie("skiff_sign_on")))
}

// signOn follows redirects until the browser is back in the console.
func (c company) signOn(subject, query string) (last testbed.Answer) {
	for last = c.begin(query); strings.HasPrefix(last.Location(), c.provider.URL); {
		last = c.finish(last, c.provider.Authorize(last.Location(), subject))
	}
	return last
}

func problemOf(answer testbed.Answer) string {
	return string(must(base64.RawURLEncoding.DecodeString(answer.Cookie("skiff_problem"))))
}

func (c company) expectRefusal(answer testbed.Answer, words string) {
	c.Helper()
	if answer.Cookie("skiff_session") != "" {
		c.Errorf("there is a session, want a refusal with %q", words)
	}
	if problem := problemOf(answer); !strings.Contains(problem, words) {
		c.Errorf("the problem is %q, want %q in it", problem, words)
	}
}

func (c company) as(secret string) *client.Client {
	api := must(client.New([]string{c.nodes[0].URL()}, secret))
	c.Cleanup(api.Close)
	return api
}

// enter returns a client with a new session, and one with a new key of the person's own.
func (c company) enter(subject string) (session, key *client.Client) {
	c.Helper()
	answer := c.signOn(subject, "")
	if problem := problemOf(answer); problem != "" {
		c.Fatalf("%s could not sign in: %s", subject, problem)
	}
	session = c.as(answer.Cookie("skiff_session"))
	own, _, err := session.IssuePersonalKey(c.Context(), link.KeyDraft{})
	check(c, err)
	return session, c.as(own.Secret)
}

// expectAccess waits, since the leader asks the provider in its own time.
func (c company) expectAccess(want link.Reason, callers ...*client.Client) {
	c.Helper()
	check(c, testbed.Eventually(func() error {
		for i, api := range callers {
			if _, err := api.ListLinks(c.Context(), link.Query{}); link.ReasonOf(err) != want {
				return fmt.Errorf("caller %d got %q, want %q", i, link.ReasonOf(err), want)
			}
		}
		return nil
	}))
}

func (c company) memberOfRed(name string) link.Member {
	members := must(c.admin.ListMembers(c.Context(), "red", link.Paging{Limit: link.MaxPageSize})).Members
	if i := slices.IndexFunc(members, func(m link.Member) bool { return m.Name == name }); i >= 0 {
		return members[i]
	}
	return link.Member{}
}

// awaitCheck lets a check fall due, and waits until it has confirmed a member of red.
func (c company) awaitCheck(name string) {
	c.Helper()
	c.nodes.advance(link.ProviderCheckInterval)
	check(c, testbed.Eventually(func() error {
		if at := c.memberOfRed(name).ConfirmedAt; !at.Equal(c.nodes[0].config.Now()) {
			return fmt.Errorf("%s was last confirmed at %v", name, at)
		}
		return nil
	}))
}

func (c company) add(account, email string, role link.AccountRole) {
	c.Helper()
	_, _, err := c.admin.AddMember(c.Context(), account, email, role)
	check(c, err)
}

func (c company) logs() string {
	return c.nodes[0].log.String() + c.nodes[1].log.String() + c.nodes[2].log.String()
}

func (c company) fail(status int, path string) {
	c.provider.With(func(s *identity.State) { s.Status, s.Failing = status, path })
}

func (c company) testOutage() {
	c.provider.Enrol("ann", "ann@a.test", "staff")
	c.expectRefusal(c.signOn("ann", ""), "does not answer")
	c.fail(0, "")
	session, key := c.enter("ann")
	for _, outage := range []struct {
		status int
		path   string
	}{
		{http.StatusServiceUnavailable, ""},
		{http.StatusUnauthorized, "/token"},
		// Here the refresh token has been replaced, and the new one must not be lost.
		{http.StatusServiceUnavailable, "/keys"},
	} {
		c.provider.With(func(s *identity.State) {
			s.Signing = identity.NewSigningKey()
			s.Published = s.Signing
		})
		c.fail(outage.status, outage.path)
		asked := c.provider.CallCount()
		c.nodes.advance(2 * link.UncheckedLifetime)
		check(c, testbed.Eventually(func() error {
			if c.provider.CallCount() == asked {
				return errors.New("the provider was not asked")
			}
			return nil
		}))
		c.expectRefusal(c.signOn("ann", ""), "identity provider")
		c.expectAccess("", session, key)
	}
	check(c, testbed.Eventually(func() error {
		if !strings.Contains(c.logs(), "people cannot be checked") {
			return errors.New("no log says that checks fail")
		}
		return nil
	}))
	c.fail(0, "")
	c.awaitCheck("ann@a.test")
	c.expectAccess("", session, key)
}

func (c company) testBadAnswers() {
	c.provider.Enrol("bob", "bob@a.test", "staff")
	var sound identity.State
	c.provider.With(func(s *identity.State) { sound = *s })
	for name, spoil := range map[string]func(*identity.State){
		"another issuer":   func(s *identity.State) { s.Tampered = object{"iss": "https://other.test"} },
		"another audience": func(s *identity.State) { s.Tampered = object{"aud": "other"} },
		"another party": func(s *identity.State) {
			s.Tampered = object{"aud": []string{identity.ClientID, "other"}, "azp": "other"}
		},
		"another nonce":    func(s *identity.State) { s.Tampered = object{"nonce": "other"} },
		"no nonce":         func(s *identity.State) { s.Tampered = object{"nonce": nil} },
		"no subject":       func(s *identity.State) { s.Tampered = object{"sub": ""} },
		"an expired token": func(s *identity.State) { s.Tampered = object{"exp": time.Now().Add(-time.Hour).Unix()} },
		"a forged signature": func(s *identity.State) {
			s.Signing = identity.NewSigningKey()
			s.Signing.KeyID = s.Published.KeyID
		},
		"another's userinfo": func(s *identity.State) { s.Tampered, s.TamperedInfo = object{"email": nil}, object{"sub": "ann"} },
	} {
		c.Run(name, func(t *testing.T) {
			c := company{t, c.nodes, c.provider, c.admin}
			c.provider.With(spoil)
			c.expectRefusal(c.signOn("bob", ""), "not valid")
			c.provider.With(func(s *identity.State) { s.Tampered, s.TamperedInfo, s.Signing = nil, nil, sound.Signing })
		})
	}
	if bob := c.memberOfRed("bob@a.test"); bob.ID != "" {
		c.Errorf("a refused sign-on made the member %v", bob)
	}
	c.enter("bob")
}

func (c company) testReplay() {
	c.provider.Enrol("cat", "cat@a.test", "staff")
	begun := c.begin("")
	reply := c.provider.Authorize(begun.Location(), "cat")
	c.expectRefusal(c.finish(testbed.Answer{}, reply), "not the last one started in this browser")
	c.expectRefusal(c.finish(c.begin(""), reply), "not the last one started in this browser")
	if answer := c.finish(begun, reply); answer.Cookie("skiff_session") == "" {
		c.Fatal(problemOf(answer))
	}
	calls := c.provider.CallCount()
	c.expectRefusal(c.finish(begun, reply), "used already")
	if c.provider.CallCount() != calls {
		c.Error("the replayed code was sent to the provider")
	}

	// A thief puts a stolen code into a sign-on of their own, whose verifier is another.
	stolen := must(url.ParseQuery(c.provider.Authorize(c.begin("").Location(), "cat")))
	thief := c.begin("")
	stolen.Set("state", must(url.Parse(thief.Location())).Query().Get("state"))
	c.expectRefusal(c.finish(thief, stolen.Encode()), "invalid_grant")
	stolen.Set("error", "access_denied")
	c.expectRefusal(c.finish(thief, stolen.Encode()), "access_denied")

	slow := c.begin("")
	c.nodes.advance(link.SignOnTimeout)
	c.expectRefusal(c.finish(slow, c.provider.Authorize(slow.Location(), "cat")), "took too long")
}

func (c company) testReturnAddress() {
	c.provider.Enrol("dan", "dan@a.test", "staff")
	for page, want := range map[string]string{
		"#/links?tag=a%20b": "#/links?tag=a%20b", "https://evil.test/": "", "//evil.test/": "", "/\\evil.test": "",
		"../../menu": "", "#/a\r\nSet-Cookie: a=b": "", "#sign-in=skiff.in.planted": "",
	} {
		if got := c.signOn("dan", "return="+url.QueryEscape(page)).Location(); got != "/-/console/"+want {
			c.Errorf("with the return address %q the browser goes to %q", page, got)
		}
	}
}

func (c company) testRotatedKeys() {
	c.provider.Enrol("eve", "eve@a.test", "staff")
	c.enter("eve")
	c.provider.With(func(s *identity.State) {
		s.Signing = identity.NewSigningKey()
		s.Published = s.Signing
	})
	c.enter("eve")
}

func (c company) testEmails() {
	c.add("blue", "kim@a.test", link.RoleManager)
	for subject, claims := range map[string]object{
		"unverified": {"email": "kim@a.test", "email_verified": false},
		"unsaid":     {"email": "kim@a.test"},
		"lookalike":  {"email": "\u212Aim@a.test", "email_verified": true},
	} {
		c.provider.With(func(s *identity.State) { s.People[subject] = claims })
		c.expectRefusal(c.signOn(subject, ""), "ask it@a.test")
	}
	c.provider.With(func(s *identity.State) { s.People["unverified"]["groups"] = "staff" })
	session, _ := c.enter("unverified")
	if me := must(session.Me(c.Context())); me.KeyName != "kim@a.test (unverified)" || me.Accounts != link.ListOf("red") {
		c.Errorf("someone with a group and an unverified email is %+v", me)
	}

	c.provider.With(func(s *identity.State) { s.People["kim"] = object{"email": "Kim@A.test", "xms_edov": true} })
	session, _ = c.enter("kim")
	if me := must(session.Me(c.Context())); me.Account != "blue" || me.Role != link.RoleManager {
		c.Errorf("the member is %+v", me)
	}
	_, _, err := c.admin.CreateSignInLink(c.Context(), link.Invitation{Account: "blue", Email: "kim@a.test"})
	if link.ReasonOf(err) != link.Conflict {
		c.Errorf("a link that would go round the provider gave %v", err)
	}
}

func (c company) testSubjects() {
	c.add("blue", "lee@a.test", "")
	c.provider.Enrol("lee", "lee@a.test")
	first, _ := c.enter("lee")
	id := must(first.Me(c.Context())).ID

	c.provider.Enrol("lee", "lee.new@a.test")
	c.add("red", "lee.new@a.test", link.RoleViewer)
	c.provider.Enrol("successor", "lee@a.test")
	c.expectRefusal(c.signOn("successor", ""), "in no account")
	renamed, _ := c.enter("lee")
	if me := must(renamed.Me(c.Context())); me.ID != id || me.Accounts != link.ListOf("blue", "red") {
		c.Errorf("after a change of email, %s is %+v", id, me)
	}
	c.expectRefusal(c.signOn("successor", ""), "in no account")

	// The address passes on while its last holder does not sign in.
	c.provider.Enrol("lee", "lee.third@a.test")
	c.provider.Enrol("successor", "lee.new@a.test")
	c.awaitCheck("lee.third@a.test")
	c.add("blue", "lee.new@a.test", link.RoleViewer)
	successor, _ := c.enter("successor")
	if me := must(successor.Me(c.Context())); me.ID == id || me.Accounts != link.ListOf("blue") || me.Role != link.RoleViewer {
		c.Errorf("the next holder of the address is %+v", me)
	}
}

func (c company) testHungProvider() {
	const flood = 100
	begun := c.begin("")
	reply := c.provider.Authorize(begun.Location(), "nobody")
	problems := make(chan string, flood)
	var first string
	c.provider.With(func(*identity.State) {
		for range flood {
			go func() { problems <- problemOf(c.finish(begun, reply)) }()
		}
		first = <-problems
	})
	for range flood - 1 {
		<-problems
	}
	if !strings.Contains(first, "too many sign-ins") {
		c.Errorf("while the provider hangs, the first answer is %q", first)
	}
}

func (c company) testGroups() {
	c.provider.Enrol("max", "max@a.test", "others", "leads", "staff")
	_, _, err := c.admin.MapGroup(c.Context(), "red", "leads", link.RoleManager)
	check(c, err)
	session, key := c.enter("max")
	if member := c.memberOfRed("max@a.test"); member.Role != link.RoleManager || member.Group != "leads" {
		c.Errorf("the member of two groups is %+v", member)
	}
	if _, _, err := c.admin.UpdateMember(c.Context(), "red", "max@a.test", link.RoleViewer); link.ReasonOf(err) != link.Conflict {
		c.Errorf("changing a role that a group gives gave %v", err)
	}

	must(c.admin.RemoveMember(c.Context(), "red", "max@a.test"))
	c.expectAccess(link.Unauthenticated, session, key)
	c.expectRefusal(c.signOn("max", ""), "in no account")
	c.provider.Enrol("max", "max@a.test")
	c.expectRefusal(c.signOn("max", ""), "in no account")
	c.provider.Enrol("max", "max@a.test", "leads")
	c.expectAccess(link.Unauthenticated, session, key)
	session, key = c.enter("max")

	must(c.admin.UnmapGroup(c.Context(), "red", "leads"))
	c.expectAccess(link.Unauthenticated, session, key)
	_, _, err = c.admin.MapGroup(c.Context(), "red", "leads", link.RoleManager)
	check(c, err)
	c.expectAccess(link.Unauthenticated, key)

	session, key = c.enter("max")
	c.provider.Enrol("max", "max@a.test")
	c.nodes.advance(link.ProviderCheckInterval)
	c.expectAccess(link.Unauthenticated, session, key)
}

func (c company) testRemovalAtProvider() {
	c.add("red", "ned@a.test", "")
	c.provider.Enrol("ned", "ned@a.test")
	session, key := c.enter("ned")
	c.awaitCheck("ned@a.test")
	c.awaitCheck("ned@a.test")
	c.provider.With(func(s *identity.State) { delete(s.People, "ned") })
	c.nodes.advance(link.ProviderCheckInterval)
	c.expectAccess(link.Unauthenticated, session, key)
	if status := c.memberOfRed("ned@a.test").Status; status != link.MemberLapsed {
		c.Errorf("the member is %s", status)
	}

	c.provider.Enrol("ned", "ned@a.test")
	c.enter("ned")
	c.expectAccess("", key)
	c.expectAccess(link.Unauthenticated, session)
}

func (c company) testRefreshTokens() {
	defer c.provider.With(func(s *identity.State) { s.Refreshes = "always" })
	c.provider.Enrol("oli", "oli@a.test", "staff")
	c.provider.Enrol("pat", "pat@a.test", "staff")
	c.provider.With(func(s *identity.State) { s.Refreshes = "after consent" })
	checked, _ := c.enter("oli")
	c.provider.With(func(s *identity.State) { s.Refreshes = "never" })
	session, key := c.enter("pat")

	c.nodes.advance(link.UncheckedLifetime - time.Second)
	c.expectAccess("", checked, session, key)
	c.nodes.advance(time.Second)
	c.expectAccess(link.Unauthenticated, session, key)
	c.enter("pat")
	c.expectAccess("", checked, key)
	c.expectAccess(link.Unauthenticated, session)
}

func (c company) testSecrets() {
	var file bytes.Buffer
	check(c, c.admin.Backup(c.Context(), &file))
	const zstdMagic = "\x28\xb5\x2f\xfd"
	body := must(zstd.NewReader(bytes.NewReader(file.Bytes()[strings.Index(file.String(), zstdMagic):])))
	defer body.Close()
	stored, _ := io.ReadAll(body) // it ends with an error, at the file's checksum
	if !bytes.Contains(stored, []byte("ann@a.test")) {
		c.Fatal("the backup lacks the people")
	}
	for _, text := range []string{string(stored), c.logs()} {
		if strings.Contains(text, "refresh-") || strings.Contains(text, identity.ClientSecret) {
			c.Errorf("a secret is in %.100q", text)
		}
	}
	if verification := must(c.admin.VerifyCluster(c.Context())); !verification.Equal {
		c.Errorf("the nodes differ: %+v", verification)
	}
}
