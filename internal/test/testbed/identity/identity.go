// Package identity is an OpenID Connect provider on loopback that can be made to misbehave, as a real one cannot.
package identity

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/skifflinks/skiff/internal/test/testbed"
)

// The provider knows Skiff by these.
const (
	ClientID     = "skiff"
	ClientSecret = "the client's secret"
)

// Claims are loose, so that a test can give them any wrong shape.
type Claims = map[string]any

// Provider is safe for concurrent use.
type Provider struct {
	*httptest.Server
	mu    sync.Mutex
	state State
}

// State is what a provider knows, and how it behaves.
type State struct {
	Published, Signing jose.JSONWebKey
	// People gives the claims of each subject.
	People map[string]Claims
	// Tampered claims replace those of an ID token, and TamperedInfo those of the userinfo.
	Tampered, TamperedInfo Claims
	// Status, if set, answers the path that is Failing, or without one all paths.
	Status  int
	Failing string
	// Refreshes is "always", "after consent" or "never".
	Refreshes string
	// KeepsTokens lets a refresh token be used again. Otherwise each is replaced as it is used.
	KeepsTokens bool

	codes  map[string]url.Values
	tokens map[string]string
	calls  int
}

// NewSigningKey returns a key that no provider has published.
func NewSigningKey() jose.JSONWebKey {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader) // the system's randomness never fails
	return jose.JSONWebKey{Key: key, KeyID: rand.Text(), Algorithm: "ES256"}
}

// Start returns a provider that knows nobody.
func Start() *Provider {
	key := NewSigningKey()
	p := &Provider{state: State{
		Published: key, Signing: key, Refreshes: "always",
		People: map[string]Claims{}, codes: map[string]url.Values{}, tokens: map[string]string{},
	}}
	p.Server = httptest.NewServer(http.HandlerFunc(p.serve))
	return p
}

// Variables go into the environment of a node that is to use the provider.
func (p *Provider) Variables() []string {
	return []string{"SKIFF_OIDC_ISSUER=" + p.URL, "SKIFF_OIDC_CLIENT_ID=" + ClientID, "SKIFF_OIDC_CLIENT_SECRET=" + ClientSecret}
}

// With changes the state. Until change returns, the provider answers nobody.
func (p *Provider) With(change func(*State)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.state)
}

// Enrol adds a person with a verified email.
func (p *Provider) Enrol(subject, email string, groups ...string) {
	p.With(func(s *State) { s.People[subject] = Claims{"email": email, "email_verified": true, "groups": groups} })
}

// CallCount returns how many requests it has had.
func (p *Provider) CallCount() (calls int) {
	p.With(func(s *State) { calls = s.calls })
	return calls
}

// Authorize stands for a person's visit to the provider, and returns the query that it sends them back with.
func (p *Provider) Authorize(address, subject string) string {
	_, query, _ := strings.Cut(address, "?")
	asked, _ := url.ParseQuery(query) // what it cannot read is missed when the code is redeemed
	asked.Set("subject", subject)
	code := rand.Text()
	p.With(func(s *State) { s.codes[code] = asked })
	return url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode()
}

// SignOn takes a browser from one node through the provider to another, and returns its session, or "".
func (p *Provider) SignOn(from, to *testbed.Node, subject string) string {
	begun, err := testbed.Send(http.MethodGet, from.URL(), "/-/console/sign-on", "", "Host", "localhost")
	if err != nil || !strings.HasPrefix(begun.Location(), p.URL) {
		return ""
	}
	callback := "/-/console/callback?" + p.Authorize(begun.Location(), subject)
	cookie := "skiff_sign_on=" + begun.Cookie("skiff_sign_on")
	finished, _ := testbed.Send(http.MethodGet, to.URL(), callback, "", "Host", "localhost", "Cookie", cookie) // no answer has no cookie
	return finished.Cookie("skiff_session")
}

func (p *Provider) serve(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.state.calls++
	status, answer := p.state.answer(r, p.URL)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // the node reports what does not arrive
}

func (s *State) answer(r *http.Request, issuer string) (int, Claims) {
	if s.Status != 0 && (s.Failing == "" || s.Failing == r.URL.Path) {
		return s.Status, Claims{"error": map[int]string{401: "invalid_client", 503: "temporarily_unavailable"}[s.Status]}
	}
	switch r.URL.Path {
	case "/keys":
		return http.StatusOK, Claims{"keys": []jose.JSONWebKey{s.Published.Public()}}
	case "/token":
		return s.redeem(r, issuer)
	case "/userinfo":
		return http.StatusOK, s.claims(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), nil, s.TamperedInfo)
	default:
		return http.StatusOK, Claims{
			"issuer": issuer, "authorization_endpoint": issuer + "/auth", "token_endpoint": issuer + "/token",
			"jwks_uri": issuer + "/keys", "userinfo_endpoint": issuer + "/userinfo",
			"id_token_signing_alg_values_supported": []string{"ES256"}, "scopes_supported": []string{"offline_access"},
		}
	}
}

func (s *State) claims(subject string, more, tampered Claims) Claims {
	claims := Claims{"sub": subject}
	for _, some := range []Claims{s.People[subject], more, tampered} {
		maps.Copy(claims, some)
	}
	return claims
}

func (s *State) redeem(r *http.Request, issuer string) (int, Claims) {
	if id, secret, _ := r.BasicAuth(); id != ClientID || secret != url.QueryEscape(ClientSecret) {
		return http.StatusUnauthorized, Claims{"error": "invalid_client"}
	}
	code, used := r.FormValue("code"), r.FormValue("refresh_token")
	asked, subject := s.codes[code], s.tokens[used]
	delete(s.codes, code)
	if !s.KeepsTokens {
		delete(s.tokens, used)
	}
	proof := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	isProved := asked.Get("code_challenge") == base64.RawURLEncoding.EncodeToString(proof[:])
	if isProved && asked.Get("redirect_uri") == r.FormValue("redirect_uri") {
		subject = asked.Get("subject")
	}
	if s.People[subject] == nil {
		return http.StatusBadRequest, Claims{"error": "invalid_grant"}
	}
	standard := Claims{"iss": issuer, "aud": ClientID, "exp": time.Now().Add(time.Hour).Unix(), "nonce": asked.Get("nonce")}
	signed, err := s.sign(s.claims(subject, standard, s.Tampered))
	if err != nil {
		return http.StatusInternalServerError, Claims{"error": err.Error()}
	}
	tokens := Claims{"token_type": "Bearer", "access_token": subject, "id_token": signed}
	if used != "" || s.Refreshes == "always" || s.Refreshes == "after consent" && asked.Get("prompt") == "consent" {
		next := "refresh-" + rand.Text()
		s.tokens[next] = subject
		tokens["refresh_token"] = next
	}
	return http.StatusOK, tokens
}

func (s *State) sign(claims Claims) (string, error) {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: s.Signing}, nil)
	if err != nil {
		return "", err
	}
	return jwt.Signed(signer).Claims(claims).Serialize()
}
