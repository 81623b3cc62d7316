package browsertest

import (
	"net/http"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/api/console"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// testCookie checks what a page cannot see of its own session.
func testCookie(t *testing.T, s *site) {
	send := func(node *testbed.Node, method, path, body string, headers ...string) testbed.Answer {
		t.Helper()
		answer, err := testbed.Send(method, node.URL(), console.Path+path, body, append(headers, "Skiff-Console", "1")...)
		check(t, err)
		return answer
	}
	key := s.key(t, "admin", `{"name": "laptop"}`)
	signIn := func(headers ...string) (*http.Cookie, string) {
		t.Helper()
		cookie, err := http.ParseSetCookie(send(s.follower, "POST", "session", `{"credential": "`+key.Secret+`"}`, headers...).Header.Get("Set-Cookie"))
		check(t, err)
		return cookie, cookie.Name + "=" + cookie.Value
	}
	everywhere := func(what, cookie string, want int) {
		t.Helper()
		check(t, s.cluster.Settle())
		for _, node := range s.cluster.Nodes() {
			equal(t, what+" on "+node.Name, send(node, "GET", "api/v1/links", "", "Cookie", cookie).Status, want)
		}
	}

	plain, first := signIn()
	secure, second := signIn("X-Forwarded-Proto", "https")
	if !plain.HttpOnly || plain.SameSite != http.SameSiteStrictMode || plain.Path != console.Path || plain.Secure || !secure.Secure || strings.Contains(first, key.Secret) {
		t.Errorf("the cookies are %v and, behind TLS, %v", plain, secure)
	}
	everywhere("a session", first, http.StatusOK)

	large := "url,title\n" + strings.Repeat(s.destination+"/large,"+strings.Repeat("t", 400)+"\n", link.MaxBodyBytes/400)
	equal(t, "the status of a sample page without a session", send(s.follower, "GET", "sample?page=password&name=Bank", "").Status, http.StatusUnauthorized)
	equal(t, "the status of a large import", send(s.follower, "POST", "api/v1/import/file?dry_run=true", large, "Cookie", first).Status, http.StatusOK)

	send(s.follower, "DELETE", "session", "", "Cookie", first)
	everywhere("a session that signed out", first, http.StatusUnauthorized)
	everywhere("another session of its key", second, http.StatusOK)
	s.call(t, "DELETE", "/v1/accounts/admin/keys/"+key.ID, "")
	everywhere("a session of a revoked key", second, http.StatusUnauthorized)
}
