package blocklist

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/skifflinks/skiff/internal/test/testbed/cases"
)

func read(text string) string {
	var got []string
	err := Read(strings.NewReader(text), func(entry string) error {
		got = append(got, entry)
		return nil
	}, func(line int, err error) {
		if !errors.Is(err, ErrNoBlock) {
			got = append(got, fmt.Sprint("bad:", line))
		}
	})
	if err != nil {
		return err.Error()
	}
	return strings.Join(got, " ")
}

func TestEveryKindOfListIsRead(t *testing.T) {
	const list = `# A list
domain
127.0.0.1 localhost localhost.localdomain
::1	ip6-localhost
0.0.0.0 One.test two.test# ads
  *.Three.Test.  ; why

"four.test"
2001:DB8::1
http://Five.test:8080/a%2fb/%7ec?d#e
six.test/path
two words.test
ftp://seven.test/
a.test,b.test
https://Eight.test/`
	const want = "bad:2 one.test two.test three.test four.test [2001:db8::1] five.test/a%2Fb/~c?d six.test/path bad:12 bad:13 bad:14 eight.test"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(list)
	for i, saved := range []string{list, "\ufeff" + strings.ReplaceAll(list, "\n", "\r\n"), strings.ReplaceAll(list, "\n", "\r") + "\r", utf16} {
		if got := read(saved); got != want {
			t.Errorf("form %d: got %s", i, got)
		}
	}
}

func TestOnlyWhatBlocksASiteIsTaken(t *testing.T) {
	for name, c := range map[string]struct{ list, want string }{
		"AdBlock": {`[Adblock Plus 2.0]
! Title: a list
||one.test^
||two.test/drop/a.exe^$all
||three.test^$important,document
||good.test^$third-party
||good.test^$script,domain=other.test
||good.test^$badfilter
||good.test^*/ads/
||good.test/|
||good.
@@||good.test^
|https://good.test/ad
good.test##.banner
good.test,fine.test#?#div:has-text(Offer)
good.test#@#.promo
/banner/*/img^
-ad-300x250.
ads.js`, "one.test two.test/drop/a.exe three.test bad:19"},
		"AdBlock without its header": {`one.test
||two.test^
good.test##.banner
good.test#$#abort-on-property-read x
good.test#%#//scriptlet('x')
good.test$$script[tag-content="ad"]
good.test/ads^
good.test/ads.js$script
good.test#div(id=ad)
three.test ## a comment
0.0.0.0 four.test##a comment
https://five.test/$/a$b`, "one.test two.test bad:9 three.test four.test five.test/$/a$b"},
		"dnsmasq": {`address=/one.test/0.0.0.0
address=/two.test/three.test/
address=/.four.test/# # why
server=/five.test/
local=/six.test/
address=/seven.test/::
server=/good.test/192.0.2.53
server=/good.test/#
address=/good.test/192.0.2.7
address=/#/0.0.0.0
cache-size=1000`, "one.test two.test three.test four.test five.test six.test seven.test bad:10 bad:11"},
		"RPZ": {`$TTL 30
$ORIGIN rpz.local.
@ IN SOA ns.good.test. mail.good.test. (
    2031010101 ; serial
    3600 600
    good.test
    30 )
  IN NS ns.good.test.
one.test CNAME . ; why
*.two.test 300 IN CNAME *.
three.test.rpz.local. IN 300 cname rpz-drop.
four.test A 0.0.0.0
good.test CNAME rpz-passthru.
good.test CNAME safe.good.test.
good.test A 192.0.2.7
32.7.2.0.192.rpz-ip CNAME .
ns.good.test.rpz-nsdname CNAME .
good.test MX 10 mail.good.test.
20310101`, "one.test two.test three.test four.test bad:18 bad:19"},
		"URLhaus": {`# Terms: https://good.test/terms, with thanks
# id,dateadded,url,url_status,tags,urlhaus_link
"1","2031-01-02 03:04:05","http://one.test:81/a,b.sh","online","elf,mips","https://good.test/url/1/"
"2","2031-01-02 03:04:05`, "one.test/a,b.sh bad:4"},
		"URLhaus without its comments": {`"1","2031-01-02 03:04:05","http://one.test/a","online","https://good.test/url/1/"`, "one.test/a"},
		"URLhaus in another order":     {"link, url, # id\nhttps://good.test/1, \"http://one.test/a\", 1", "one.test/a"},
		"a comment like a header":      {"# name, url, date\none.test", "one.test"},
		"URLhaus from a spreadsheet":   {"# id;dateadded;URL;urlhaus_link\n1;02.01.2031 03:04;http://one.test/a;https://good.test/1\n;;;", "one.test/a"},
	} {
		if got := read(c.list); got != c.want {
			t.Errorf("%s: got  %s\nwant %s", name, got, c.want)
		}
	}
}

func TestPublishedLists(t *testing.T) {
	for name, want := range map[string]string{"adblock.txt": "bad.example worse.example/drop/file.exe", "urlhaus.csv": "bad.example/drop/a.sh"} {
		if got := read(string(cases.Read(t, "misread/"+name))); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAFetchGivesTheWholeListOrNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/list", http.StatusFound)
		case "/circle":
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		case "/cut":
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, "one.test\n")
		case "/list":
			_, _ = io.WriteString(w, "one.test\ntwo.test\ntwo words\n"+r.Referer())
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	for path, want := range map[string]string{
		"/moved": "{map[one.test:true two.test:true] 1} <nil>", "/circle": "too often", "/cut": "unexpected EOF", "/gone": "answered 404",
	} {
		if got := fmt.Sprint(Fetch(t.Context(), server.URL+path+"?key=secret", func() {})); !strings.Contains(got, want) || strings.Contains(got, "secret") {
			t.Errorf("%s gave %s", path, got)
		}
	}
}

// The guard is asked as the dialer would ask it. Nothing is connected to.
func TestNoFeedIsLinkLocal(t *testing.T) {
	for address, isAllowed := range map[string]bool{
		"10.0.0.1:80": true, "[2001:db8::1]:443": true, "169.254.0.1:80": false, "[::ffff:169.254.0.1]:80": false, "[fe80::1%eth0]:80": false,
	} {
		if err := refuseLinkLocal("tcp", address, nil); (err == nil) != isAllowed {
			t.Errorf("%s gave %v", address, err)
		}
	}
}

// The command line sends canonical entries, and a listed entry must be removable as it is shown.
func FuzzEntry(f *testing.F) {
	for _, seed := range []string{"Bad.Example.", "https://a.test//%2e%2e/%41", "[::ffff:1.2.3.4]", "0x7f.1", "a.test/%%32%65/x", "a.test/?u=http://b.test", "||a.test^$all", "a.test CNAME .", "server=/a.test/"} {
		f.Add(seed)
	}
	for _, strayDots := range []string{".e#t/a", "https://.a.test/", "1.2..", "https://0x7f.1../x", "a.1..", "a.test..", ".a.test/x"} {
		f.Add(strayDots)
	}
	f.Fuzz(func(t *testing.T, text string) {
		read(text)
		if entry, err := ParseEntry(text); err == nil {
			if again, err := ParseEntry(entry); err != nil || again != entry {
				t.Fatalf("%q is %q, and that is %q, %v", text, entry, again, err)
			}
		}
	})
}
