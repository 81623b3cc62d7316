package console_test

import (
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/api/console"
	"github.com/skifflinks/skiff/internal/server/node"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// site is a one-node cluster whose clock can be put forward, with a key of the account "team".
type site struct {
	t     *testing.T
	url   string
	admin *client.Client
	key   link.Key
	ahead atomic.Int64
}

func startSite(t *testing.T) *site {
	t.Parallel()
	s := &site{t: t}
	ports, err := testbed.ReservePorts()
	s.check(err)
	t.Cleanup(ports.Release)
	config := node.DefaultConfig()
	config.Name, config.DataDir, config.AdminKey = "n1", t.TempDir(), testbed.AdminKey
	config.HTTPAddr, config.GRPCAddr = ports.Addr(0), ports.Addr(1)
	config.ClusterAddr, config.GossipAddr = ports.Addr(2), ports.Addr(3)
	config.CacheSize, config.MinFreeDisk = 32<<20, 1<<20
	config.Log = slog.New(slog.DiscardHandler)
	config.Now = func() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) }
	n, err := node.Start(config)
	s.check(err)
	t.Cleanup(func() { s.check(n.Stop()) })
	s.check(testbed.Eventually(n.Ready))
	s.url = n.URL()
	s.admin, err = client.New([]string{s.url}, testbed.AdminKey)
	s.check(err)
	t.Cleanup(s.admin.Close)
	_, _, err = s.admin.CreateAccount(t.Context(), "team", link.AccountPatch{})
	s.check(err)
	s.key, _, err = s.admin.CreateKey(t.Context(), "team", "dana", false)
	s.check(err)
	return s
}

func (s *site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// expect sends a request as the console's script does, and checks the status.
func (s *site) expect(status int, session, method, path, body string) testbed.Answer {
	s.t.Helper()
	answer, err := testbed.Send(method, s.url, console.Path+path, body,
		"Skiff-Console", "1", "Cookie", "skiff_session="+session)
	s.check(err)
	if answer.Status != status {
		s.t.Fatalf("%s %s gave %d, want %d: %s", method, path, answer.Status, status, answer.Body)
	}
	return answer
}

func (s *site) trySignIn(status int, credential string) testbed.Answer {
	s.t.Helper()
	return s.expect(status, "", "POST", "session", `{"credential": "`+credential+`"}`)
}

func (s *site) cookieOf(answer testbed.Answer) *http.Cookie {
	s.t.Helper()
	cookie, err := http.ParseSetCookie(answer.Header.Get("Set-Cookie"))
	s.check(err)
	return cookie
}

func (s *site) signIn(credential string) (session string) {
	s.t.Helper()
	return s.cookieOf(s.trySignIn(http.StatusOK, credential)).Value
}

func (s *site) listLinks(status int, session string) {
	s.t.Helper()
	s.expect(status, session, "GET", "api/v1/links", "")
}

func (s *site) invite() (token, keyID string) {
	s.t.Helper()
	made, _, err := s.admin.CreateSignInLink(s.t.Context(), link.Invitation{Account: "team"})
	s.check(err)
	_, token, _ = strings.Cut(made.Path, "#sign-in=")
	return token, made.KeyID
}

func TestTheCookieHidesTheKeyAndStaysWithTheConsole(t *testing.T) {
	s := startSite(t)
	cookie := s.cookieOf(s.trySignIn(http.StatusOK, s.key.Secret))
	for claim, holds := range map[string]bool{
		"free of the key":           !strings.Contains(cookie.Value, s.key.Secret),
		"hidden from scripts":       cookie.HttpOnly,
		"kept from other sites":     cookie.SameSite == http.SameSiteStrictMode,
		"kept from short links":     cookie.Path == console.Path,
		"as lasting as the session": cookie.MaxAge == int(link.SessionLifetime.Seconds()),
	} {
		if !holds {
			t.Errorf("the cookie is not %s: %s", claim, cookie)
		}
	}
}

func TestASessionCanDoWhatItsKeyCan(t *testing.T) {
	s := startSite(t)
	s.trySignIn(http.StatusUnauthorized, "skiff_unknown")
	session := s.signIn(s.key.Secret)
	created := s.expect(http.StatusCreated, session, "POST", "api/v1/links", `{"long_url": "a.test"}`).Link()
	if created.CreatedBy != "dana" {
		t.Errorf("the link was created by %q", created.CreatedBy)
	}
	s.expect(http.StatusForbidden, session, "GET", "api/v1/accounts", "")
}

func TestSigningOutEndsThatSessionAlone(t *testing.T) {
	s := startSite(t)
	ended, other := s.signIn(s.key.Secret), s.signIn(s.key.Secret)
	if cookie := s.cookieOf(s.expect(http.StatusOK, ended, "DELETE", "session", "")); cookie.Value != "" {
		t.Errorf("the browser keeps %s", cookie)
	}
	s.listLinks(http.StatusUnauthorized, ended)
	s.listLinks(http.StatusOK, other)
}

func TestASessionAndALinkExpire(t *testing.T) {
	s := startSite(t)
	session := s.signIn(s.key.Secret)
	token, _ := s.invite()
	s.ahead.Store(int64(link.SignInLinkLifetime))
	s.trySignIn(http.StatusUnauthorized, token)
	s.listLinks(http.StatusOK, session)
	s.ahead.Store(int64(link.SessionLifetime))
	s.listLinks(http.StatusUnauthorized, session)
}

func TestASignInLinkWorksOnceAndIsNoSession(t *testing.T) {
	s := startSite(t)
	token, _ := s.invite()
	s.listLinks(http.StatusUnauthorized, token)
	s.listLinks(http.StatusOK, s.signIn(token))
	s.trySignIn(http.StatusUnauthorized, token)
}

func TestRevokingAKeyEndsItsSessionsAndLinks(t *testing.T) {
	s := startSite(t)
	session := s.signIn(s.key.Secret)
	token, invited := s.invite()
	for _, id := range []string{s.key.ID, invited} {
		_, err := s.admin.RevokeKey(t.Context(), "team", id)
		s.check(err)
	}
	s.listLinks(http.StatusUnauthorized, session)
	s.trySignIn(http.StatusUnauthorized, token)
}

func TestASessionCannotExtendItself(t *testing.T) {
	s := startSite(t)
	for _, key := range []string{s.key.Secret, testbed.AdminKey} {
		session := s.signIn(key)
		s.expect(http.StatusForbidden, session, "POST", "api/v1/sign-in-links", `{}`)
		s.trySignIn(http.StatusUnauthorized, session)
		direct, err := testbed.Send("POST", s.url, "/v1/sign-in-links", "", "Authorization", "Bearer "+session)
		s.check(err)
		if direct.Status != http.StatusForbidden {
			t.Errorf("outside the console, the session got %d", direct.Status)
		}
	}
}

func TestAnAdminsSessionCanInvite(t *testing.T) {
	s := startSite(t)
	s.expect(http.StatusCreated, s.signIn(testbed.AdminKey), "POST", "api/v1/sign-in-links", `{"account": "team"}`)
}
