package node_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/skifflinks/skiff/internal/server/node"
	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/internal/test/testbed"
)

// object is JSON of any shape, since one table drives every call of two protocols.
type object = map[string]any

// front makes a call, and returns its reply or its error as REST would spell it.
type front func(operation, key, idempotencyKey string, request object) object

// contractErrors has the HTTP status and the gRPC code of each error.
var contractErrors = map[string]struct {
	status int
	code   codes.Code
}{
	"invalid_request": {400, codes.InvalidArgument}, "unauthenticated": {401, codes.Unauthenticated}, "forbidden": {403, codes.PermissionDenied},
	"not_found": {404, codes.NotFound}, "alias_taken": {409, codes.AlreadyExists}, "conflict": {409, codes.FailedPrecondition},
	"too_large": {413, codes.InvalidArgument}, "rate_limited": {429, codes.ResourceExhausted}, "unavailable": {503, codes.Unavailable},
	"invalid_url": {422, codes.InvalidArgument}, "blocked_domain": {422, codes.InvalidArgument}, "invalid_alias": {422, codes.InvalidArgument},
	"reserved_alias": {422, codes.InvalidArgument}, "invalid_expiry": {422, codes.InvalidArgument}, "alias_quota": {422, codes.InvalidArgument},
	"immutable_destination": {422, codes.InvalidArgument}, "idempotency_mismatch": {422, codes.InvalidArgument},
}

// TestScenarios runs the files in testdata through REST and through gRPC, on a follower. Each line is one of:
//
//	[soon] WHO[,WHO…] OPERATION REQUEST [key=IDEMPOTENCY] => REPLY [as NAME]
//	visit PATH => STATUS [CACHE-CONTROL]     on every node
//	VISITOR METHOD HOST/PATH [FORM] [from=REFERRER] [at=ADDRESS] [+HEADER:VALUE] => STATUS [LOCATION] [with|without TEXT]
//	                                         on the next node; a VISITOR is a name in userAgents
//	open SIGN-IN-PATH => NAME|ERROR          makes the session a WHO, which acts in an account as NAME@ACCOUNT
//	wait DURATION
//	lose the quorum
//
// REPLY is an error word, ok, or JSON that the reply must contain. "as NAME"
// keeps its strings as $NAME.field or $NAME.list.0.field, and makes its key a
// WHO. "soon" repeats the call until it gets that reply. In a request,
// <N*text> repeats text, and <N,text> does so with commas between.
func TestScenarios(t *testing.T) {
	var all strings.Builder
	for _, path := range must(filepath.Glob("testdata/*.txt")) {
		script := string(must(os.ReadFile(path)))
		all.WriteString(script)
		for name, connect := range map[string]func(*testing.T, *member) front{"REST": restFront, "gRPC": grpcFront} {
			t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) {
				nodes := startTrio(t, func(c *node.Config) { c.CountryHeader = "X-Country" })
				s := &scenario{t: t, nodes: nodes, call: connect(t, nodes[0]), kept: map[string]string{"admin.key": testbed.AdminKey, "stranger.key": "skiff_unknown"}}
				for number, line := range strings.Split(script, "\n") {
					if line != "" && line[0] != '#' {
						s.run(fmt.Sprint(path, ":", number+1), line)
					}
				}
			})
		}
	}
	for word := range contractErrors {
		if !strings.Contains(all.String(), "=> "+word) && !strings.Contains(all.String(), `"error": "`+word) {
			t.Errorf("no scenario meets the error %s", word)
		}
	}
}

var repeats = regexp.MustCompile(`<(\d+)([*,])([^>]*)>`)

type scenario struct {
	t      *testing.T
	nodes  trio
	call   front
	kept   map[string]string
	visits int
}

func (s *scenario) expand(text string) string {
	for name, value := range s.kept {
		text = strings.ReplaceAll(text, "$"+name, value)
	}
	return repeats.ReplaceAllStringFunc(text, func(match string) string {
		parts := repeats.FindStringSubmatch(match)
		return strings.Join(slices.Repeat([]string{parts[3]}, must(strconv.Atoi(parts[1]))), strings.Trim(parts[2], "*"))
	})
}

func (s *scenario) run(place, line string) {
	step, want, _ := strings.Cut(s.expand(line), " => ")
	who, rest, _ := strings.Cut(strings.TrimSpace(step), " ")
	switch who {
	case "wait":
		s.nodes.advance(must(time.ParseDuration(rest)))
	case "open":
		session, answer := signIn(s.nodes[0], rest)
		s.kept[want+".key"] = session
		if _, mustFail := contractErrors[want]; mustFail && string(answer.Refusal().Reason) != want || !mustFail && session == "" {
			s.t.Errorf("%s: got %s", place, answer.Body)
		}
	case "lose":
		s.nodes[1].stop()
		s.nodes[2].stop()
		s.nodes[1], s.nodes[2] = s.nodes[0], s.nodes[0]
	case "visit":
		for _, m := range s.nodes {
			answer := must(testbed.Visit(m.URL(), rest))
			if got := fmt.Sprint(answer.Status, " ", answer.Header.Get("Cache-Control"), " ", answer.Body); !strings.HasPrefix(got, want+" ") {
				s.t.Errorf("%s: %s gave %.60q", place, m.config.Name, got)
			}
		}
	case "person", "crawler", "iphone", "android", "nameless":
		s.browse(place, who, strings.Fields(rest), want)
	case "soon":
		if err := testbed.Eventually(func() error { return s.expect(rest, want) }); err != nil {
			s.t.Errorf("%s: %v", place, err)
		}
	default:
		if err := s.expect(strings.TrimSpace(step), want); err != nil {
			s.t.Errorf("%s: %v", place, err)
		}
	}
}

// signIn opens a sign-in link, and returns the session, or "".
func signIn(m *member, path string) (string, testbed.Answer) {
	_, token, _ := strings.Cut(path, "#sign-in=")
	answer := must(testbed.Send("POST", m.URL(), "/-/console/session", fmt.Sprintf(`{"credential": %q}`, token), "Skiff-Console", "1"))
	return answer.Cookie("skiff_session"), answer
}

func (s *scenario) expect(step, want string) (err error) {
	who, rest, _ := strings.Cut(step, " ")
	operation, rest, _ := strings.Cut(strings.TrimSpace(rest), " ")
	request, idempotencyKey, _ := strings.Cut(rest, " key=")
	want, name, _ := strings.Cut(want, " as ")
	if want == "ok" {
		want = `{"error": null}`
	} else if want[0] != '{' {
		want = fmt.Sprintf(`{"error": %q}`, want)
	}
	for caller := range strings.SplitSeq(who, ",") {
		holder, account, choosesAccount := strings.Cut(caller, "@")
		key := s.kept[holder+".key"]
		if choosesAccount {
			key = service.ActingIn(key, account)
		}
		reply := s.call(operation, key, strings.TrimSpace(idempotencyKey), decode(request))
		if wanted := decode(want); !contains(reply, wanted) || (reply["error"] == nil) != (wanted["error"] == nil) {
			err = errors.Join(err, fmt.Errorf("%s got %.1500s", caller, must(json.Marshal(reply))))
		}
		if name != "" {
			s.keep(name, reply)
		}
	}
	return err
}

func (s *scenario) keep(name string, value any) {
	switch value := value.(type) {
	case string:
		s.kept[name] = value
	case object:
		for field, inner := range value {
			s.keep(name+"."+field, inner)
		}
	case []any:
		for i, inner := range value {
			s.keep(fmt.Sprint(name, ".", i), inner)
		}
	}
}

var userAgents = map[string]string{
	"person":   "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
	"crawler":  "facebookexternalhit/1.1",
	"iphone":   "Mozilla/5.0 (iPhone; CPU iPhone OS 18_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148 Safari/604.1",
	"android":  "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0.0.0 Mobile Safari/537.36",
	"nameless": "",
}

// browse sends a node a request for any host. It follows no redirect.
func (s *scenario) browse(place, who string, words []string, want string) {
	var form, referrer, address string
	header := http.Header{"User-Agent": {userAgents[who]}, "Content-Type": {"application/x-www-form-urlencoded"}}
	for _, word := range words[2:] {
		if from, ok := strings.CutPrefix(word, "from="); ok {
			referrer = from
		} else if at, ok := strings.CutPrefix(word, "at="); ok {
			address = at
		} else if extra, ok := strings.CutPrefix(word, "+"); ok {
			name, value, _ := strings.Cut(extra, ":")
			header.Set(name, value)
		} else {
			form = word
		}
	}
	s.visits++
	host, path, _ := strings.Cut(words[1], "/")
	request := must(http.NewRequestWithContext(s.t.Context(), words[0], s.nodes[s.visits%len(s.nodes)].URL()+"/"+path, strings.NewReader(form)))
	request.Host = host
	request.Header = header
	request.Header.Set("Referer", referrer)
	request.Header.Set("X-Forwarded-For", address)
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	check(s.t, err)
	body := string(must(io.ReadAll(response.Body)))
	check(s.t, response.Body.Close())
	want, hidden, hides := strings.Cut(want, " without ")
	want, shown, _ := strings.Cut(want, " with ")
	if !strings.Contains(body+fmt.Sprint(response.Header), shown) {
		s.t.Errorf("%s: the answer lacks %s", place, shown)
	}
	if got := strings.TrimSpace(fmt.Sprint(response.StatusCode, " ", response.Header.Get("Location"))); got != want {
		s.t.Errorf("%s: got %s", place, got)
	}
	if hides && strings.Contains(body+fmt.Sprint(response.Header), hidden) {
		s.t.Errorf("%s: the answer gives away %s", place, hidden)
	}
}

func decode(text string) (decoded object) {
	if err := json.Unmarshal([]byte(text), &decoded); err != nil {
		panic(fmt.Sprintf("%.200s: %v", text, err))
	}
	return decoded
}

// contains takes an absent field for null or "", and a number's text for the number, as the two protocols differ in that.
func contains(got, want any) bool {
	switch want := want.(type) {
	case object:
		fields, _ := got.(object)
		return !slices.ContainsFunc(slices.Collect(maps.Keys(want)), func(name string) bool { return !contains(fields[name], want[name]) })
	case []any:
		items, ok := got.([]any)
		return ok && slices.EqualFunc(items, want, contains)
	case float64:
		return got == want || got == strconv.FormatFloat(want, 'f', -1, 64)
	default:
		return got == want || want == nil && got == ""
	}
}
