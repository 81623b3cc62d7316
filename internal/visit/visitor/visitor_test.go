package visitor

import (
	"bytes"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/maxmind/mmdbwriter"
	"github.com/maxmind/mmdbwriter/mmdbtype"
	"github.com/valyala/fasthttp"
)

func newReader(t testing.TB, config Config) *Reader {
	t.Helper()
	config.ClientIPHeader = "X-Forwarded-For"
	config.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("198.51.100.0/24")}
	r, err := NewReader(config)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func request(peer string, headers ...string) *fasthttp.RequestCtx {
	var ctx fasthttp.RequestCtx
	ctx.SetRemoteAddr(&net.TCPAddr{IP: net.ParseIP(peer)})
	ctx.Request.Header.SetUserAgent(chrome)
	for _, line := range headers {
		name, value, _ := strings.Cut(line, ": ")
		ctx.Request.Header.Add(name, value)
	}
	return &ctx
}

const forwarded = "X-Forwarded-For: "

func TestOnlyTrustedProxiesAreBelieved(t *testing.T) {
	r := newReader(t, Config{})
	for i, c := range []struct {
		ctx  *fasthttp.RequestCtx
		want string
	}{
		{request("192.0.2.1", forwarded+"203.0.113.9"), "192.0.2.1"},
		{request("127.0.0.1", forwarded+"203.0.113.9, 198.51.100.2"), "203.0.113.9"},
		{request("127.0.0.1", forwarded+"192.0.2.7, 203.0.113.9"), "203.0.113.9"},
		{request("127.0.0.1", forwarded+"192.0.2.7", forwarded+"203.0.113.9:443"), "203.0.113.9"},
		{request("127.0.0.1", forwarded+"::ffff:203.0.113.9"), "203.0.113.9"},
		{request("127.0.0.1", forwarded+"[2001:db8::1]:443"), "2001:db8::1"},
		{request("127.0.0.1", forwarded+"192.0.2.7, unknown"), "127.0.0.1"},
	} {
		if got := r.Address(c.ctx).String(); got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
}

func TestAPrefetchIsACrawler(t *testing.T) {
	r := newReader(t, Config{})
	for header, want := range map[string]Kind{
		"purpose: prefetch": Crawler, "X-Purpose: Preview": Crawler, "X-moz: prefetch": Crawler, "Purpose: other": Person,
	} {
		if got := r.Traits(request("192.0.2.1", header)).Kind; got != want {
			t.Errorf("%s: got %v, want %v", header, got, want)
		}
	}
}

// database writes a file that has record for 203.0.113.0/24 and 2001:db8::/32.
func database(t testing.TB, record mmdbtype.Map) string {
	t.Helper()
	tree, err := mmdbwriter.New(mmdbwriter.Options{DatabaseType: "Test", IncludeReservedNetworks: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, prefix := range []string{"203.0.113.0/24", "2001:db8::/32"} {
		_, network, _ := net.ParseCIDR(prefix)
		if err := tree.Insert(network, record); err != nil {
			t.Fatal(err)
		}
	}
	var data bytes.Buffer
	if _, err := tree.WriteTo(&data); err != nil {
		t.Fatal(err)
	}
	return write(t, filepath.Join(t.TempDir(), "countries.mmdb"), data.String())
}

func write(t testing.TB, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

var layouts = map[string]mmdbtype.Map{
	"MaxMind and DB-IP": {"country": mmdbtype.Map{"iso_code": mmdbtype.String("NZ")}},
	"IPinfo":            {"country": mmdbtype.String("NZ")},
	"IPinfo Lite":       {"country": mmdbtype.String("New Zealand"), "country_code": mmdbtype.String("NZ")},
}

func TestTheCountryComesFromATrustedHeaderOrElseTheDatabase(t *testing.T) {
	for layout, record := range layouts {
		path := database(t, record)
		r := newReader(t, Config{CountryHeader: "CF-IPCountry", CountryDatabase: path})
		write(t, path, "") // an update in place must not reach the reader
		for i, c := range []struct {
			ctx  *fasthttp.RequestCtx
			want string
		}{
			{request("127.0.0.1", "CF-IPCountry: de", forwarded+"203.0.113.9"), "DE"},
			{request("127.0.0.1", "CF-IPCountry: XX", forwarded+"203.0.113.9"), "NZ"},
			{request("127.0.0.1", "CF-IPCountry: T1"), ""},
			{request("127.0.0.1", "CF-IPCountry: DEU"), ""},
			{request("192.0.2.1", "CF-IPCountry: DE", forwarded+"203.0.113.9"), ""},
			{request("2001:db8::1"), "NZ"},
		} {
			if got := r.Traits(c.ctx).Country; strings.Trim(string(got[:]), "\x00") != c.want {
				t.Errorf("%s, case %d: got %q, want %q", layout, i, got, c.want)
			}
		}
	}
}

func TestABadDatabaseIsRefused(t *testing.T) {
	for path, want := range map[string]string{
		filepath.Join(t.TempDir(), "absent"):                              "no such file",
		write(t, filepath.Join(t.TempDir(), "db.tar.gz"), "\x1f\x8b\x08"): "unpack it",
		database(t, mmdbtype.Map{"asn": mmdbtype.Uint32(64496)}):          "names no countries",
	} {
		if _, err := NewReader(Config{CountryDatabase: path}); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want the path and %q", err, want)
		}
	}
}

func TestReferrerHost(t *testing.T) {
	for _, c := range [][2]string{
		{"https://WWW.Example.com/private/path?q=1", "example.com"},
		{"http://user:p@ss@news.example.com.:8080", "news.example.com"},
		{"https://t.co?next=https://a@b.example/", "t.co"},
		{"android-app://com.google.android.gm/", "com.google.android.gm"},
		{"https://" + strings.Repeat("a", 60) + ".com", strings.Repeat("a", 60) + ".com"},
		{"https://" + strings.Repeat("a", 61) + ".com"},
		{""}, {"about:blank"}, {"/path"}, {"https://"}, {"https://direct/"}, {"https://a..b/"}, {"https://-1.a/"},
		{"http://203.0.113.9/"}, {"http://[2001:db8::1]/"}, {"https://<b>.example/"}, {"https://bücher.example/"},
	} {
		if got := string(ReferrerHost([]byte("kept "), []byte(c[0]))); got != "kept "+c[1] {
			t.Errorf("%q: got %q, want %q", c[0], got, c[1])
		}
	}
}

func FuzzReferrerHost(f *testing.F) {
	f.Add([]byte("https://user@www.example.com:443/a?b#c"))
	plausible := regexp.MustCompile(`^([a-z0-9_][a-z0-9._-]{0,63})?$`)
	f.Fuzz(func(t *testing.T, referer []byte) {
		if host := ReferrerHost(nil, referer); !plausible.Match(host) {
			t.Errorf("got %q", host)
		}
	})
}

func TestAKnownVisitorAllocatesNothing(t *testing.T) {
	r := newReader(t, Config{CountryHeader: "CF-IPCountry", CountryDatabase: database(t, layouts["IPinfo"])})
	ctx, host, referer := request("127.0.0.1", forwarded+"203.0.113.9:443, 198.51.100.2"), make([]byte, 0, maxHost), []byte("https://example.com/")
	if n := testing.AllocsPerRun(100, func() { r.Traits(ctx); ReferrerHost(host, referer) }); n != 0 {
		t.Errorf("got %v allocations", n)
	}
}

func BenchmarkTraits(b *testing.B) {
	r, ctx := newReader(b, Config{}), request("192.0.2.1", "Accept: */*", "Accept-Language: en", "Accept-Encoding: gzip", "Sec-Fetch-Mode: navigate")
	b.Run("known", func(b *testing.B) {
		for b.Loop() {
			r.Traits(ctx)
		}
	})
	for name, agent := range map[string]string{"new": chrome, "long": strings.Repeat(chrome, 30)} {
		b.Run(name, func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				ctx.Request.Header.SetUserAgent(strconv.Itoa(i) + agent)
				r.Traits(ctx)
			}
		})
	}
}
