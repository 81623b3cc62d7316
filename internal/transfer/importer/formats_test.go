package importer_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/skifflinks/skiff/internal/transfer/importer"
)

var update = flag.Bool("update", false, "rewrite testdata/want.txt")

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func samples(t testing.TB) []string {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.*")
	if paths = slices.DeleteFunc(paths, func(path string) bool { return filepath.Base(path) == "want.txt" }); len(paths) == 0 {
		t.Fatal("there are no samples")
	}
	return paths
}

func TestSamples(t *testing.T) {
	var got strings.Builder
	for _, path := range samples(t) {
		c := &cluster{}
		report := c.load(t, read(t, path), importer.Options{})
		fmt.Fprintf(&got, "== %s is %s: %d rows, %d created, %d disabled\n%s", filepath.Base(path), report.Format, report.Rows, report.Created, report.Disabled, c.dump())
		for _, warning := range report.Warnings {
			fmt.Fprintln(&got, "warning:", warning)
		}
		for _, problem := range report.Problems {
			fmt.Fprintf(&got, "line %d (%s): %s\n", problem.Line, problem.Code, problem.Message)
		}
		if again := c.load(t, read(t, path), importer.Options{}); again.Created != 0 || again.Existing != report.Created {
			t.Errorf("%s again: %+v", path, again)
		}
	}
	if *update {
		if err := os.WriteFile("testdata/want.txt", []byte(got.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got.String() != read(t, "testdata/want.txt") {
		t.Errorf("the samples no longer give testdata/want.txt, but:\n%s", got.String())
	}
}

func TestWaysOfSavingAFile(t *testing.T) {
	encode := func(to encoding.Encoding) func(string) string {
		return func(text string) string {
			encoded, err := to.NewEncoder().String(text)
			if err != nil {
				t.Fatal(err)
			}
			return encoded
		}
	}
	for name, save := range map[string]func(string) string{
		"UTF-8 with a mark":     encode(unicode.UTF8BOM),
		"UTF-16":                encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16, big-endian":    encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"UTF-16 without a mark": encode(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)),
		"Windows-1252":          encode(charmap.Windows1252),
		"CRLF":                  strings.NewReplacer("\n", "\r\n").Replace,
		"CR":                    strings.NewReplacer("\n", "\r").Replace,
		"empty lines":           strings.NewReplacer("\n", "\n\n \n").Replace,
		"no last line end":      strings.TrimSpace,
	} {
		for _, path := range samples(t) {
			clean, saved := &cluster{}, &cluster{}
			clean.load(t, read(t, path), importer.Options{})
			if report, err := saved.try(t.Context(), save(read(t, path)), importer.Options{}); err != nil || report.Failed > 0 || saved.dump() != clean.dump() {
				t.Errorf("%s as %s: %v, %+v\n%s", path, name, err, report, saved.dump())
			}
		}
	}
}

// scenario is a file and what comes of it: a summary, or else text that the refusal has.
type scenario struct {
	name, file, want string
	refusal, warning string
	options          importer.Options
}

func runScenarios(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			c := &cluster{}
			report, err := c.try(t.Context(), s.file, s.options)
			if (err != nil) != (s.refusal != "") || err != nil && !strings.Contains(err.Error(), s.refusal) {
				t.Fatalf("the error is %v, want %q", err, s.refusal)
			}
			if got := c.summary(report); got != s.want {
				t.Errorf("got  %s\nwant %s\n%+v", got, s.want, report.Problems)
			}
			if !strings.Contains(strings.Join(report.Warnings, "\n"), s.warning) {
				t.Errorf("the warnings %q lack %q", report.Warnings, s.warning)
			}
		})
	}
}

func TestShapes(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "comma in quotes", file: "url,alias\n\"https://e.com/at/1.5,2.5\",spot\n", want: "spot>e.com/at/1.5,2.5"},
		{name: "comma without quotes", file: "url,alias\nhttps://e.com/at/1.5,2.5,spot\nhttps://e.com/at/1,2,\n", want: "2:invalid_request 3:invalid_request"},
		{name: "semicolons", file: "url;alias\nhttps://e.com/a,b;one\n", want: "one>e.com/a,b"},
		{name: "another delimiter than the header's", file: "url,alias\nhttps://e.com/a;one\n\"https://e.com/b;v\"\n", want: ">e.com/b;v 2:invalid_request"},
		{name: "guarded cell after a space", file: "url, code\nhttps://e.com/a, '-a\n", want: "-a>e.com/a"},
		{name: "tabs", file: "ALIAS\t Long_URL \none\thttps://e.com/a;b\n", want: "one>e.com/a;b"},
		{name: "bad middle row", file: "url\nhttps://e.com/a\njavascript:x\nhttps://e.com/c\n", want: ">e.com/a >e.com/c 3:invalid_url"},
		{name: "title and empty rows", file: "sep=;\nLinks;\nFrom https://bit.ly, today\n;\nurl;code\n;\nhttps://e.com/a;one\n", want: "one>e.com/a"},
		{name: "joined files", file: "url,code\nhttps://e.com/a,a\n\ufeffurl,code\nhttps://e.com/b,b\n", want: "a>e.com/a b>e.com/b"},
		{name: "cell of two lines", file: "url,title,code\nhttps://e.com/a,\"x\n\"\"y\"\"\",a\n,,b\n", want: "a>e.com/a 4:invalid_url"},
		{name: "open quote", file: "url,title,code\nhttps://e.com/a,\"x,a\nhttps://e.com/b,y,b\nhttps://e.com/c,\"z\",c\n", want: "b>e.com/b c>e.com/c 2:invalid_request"},
		{name: "quotes in a plain cell", file: "url\ttitle\tcode\nhttps://e.com/a\t\"Big\" 5\" disk\ta\n", want: "a>e.com/a"},
		{name: "short row", file: "url,code,title\nhttps://e.com/a", want: ">e.com/a"},
		{name: "export cut short", file: "source,target,hits\n/a/,https://e.com/a,1\n/b/,https://e.com/lo", want: "a>e.com/a 3:invalid_request"},
		{name: "long row", file: "url\nhttps://e.com/" + strings.Repeat("a", 300_000) + "\nhttps://e.com/b\n", want: ">e.com/b 2:too_large"},
		{name: "damaged byte", file: "url\nhttps://e.com/é\nhttps://e.com/\xff\n", want: ">e.com/é 3:invalid_request"},
		{name: "unknown header", file: "Seite;Ziel\nStart;https://e.com/a\n", want: ">e.com/a", warning: `"Ziel" is taken as the destination`},
		{name: "unknown column", file: "url,aliass\nhttps://e.com/a,one\n", want: ">e.com/a", warning: `not imported: "aliass"`},
		{name: "columns of another meaning", file: "url,source,account\nhttps://e.com/a,mail,sales\n", want: ">e.com/a", warning: `"source", "account"`},
		{name: "code that a spreadsheet rewrote", file: "code,short_url,long_url\n7,https://sk.example/007,https://e.com/a\n", want: "007>e.com/a"},
		{name: "code that somebody changed", file: "code,short_url,long_url\nnew,https://sk.example/old,https://e.com/a\n", want: "new>e.com/a"},
		{name: "column named twice", file: "url,URL\nhttps://e.com/a,https://e.com/b\n", refusal: "two columns"},

		{name: "list with a title", file: "Spring links\n\nhttps://e.com/a\n# later\nhttps://e.com/b?x=1,two\n", want: ">e.com/a >e.com/b?x=1,two", warning: "taken as a title"},
		{name: "list with a bad first line", file: "mailto:a@e.com\nhttps://e.com/a\n", want: ">e.com/a 1:invalid_url"},
		{name: "two addresses on a line", file: "https://e.com/a https://e.com/b\n", want: "1:invalid_url"},
		{name: "no header, quoted", file: "\"https://e.com/at/1.5,2.5\",spot\nhttps://e.com/at/1.5,2.5,spot2\n", want: "spot>e.com/at/1.5,2.5 2:invalid_request"},
		{name: "no header, tabs", file: "https://e.com/a\tone\n", want: "one>e.com/a"},
		{name: "no header, commas", file: "https://e.com/at/1.5,2.5,spot\n", refusal: "long_url,alias"},
		{name: "no header, commas after queries", file: "https://e.com/?a=1,one\nhttps://e.com/?a=2,two\n", refusal: "long_url,alias"},
		{name: "no header, code first", file: "one;https://e.com/a\n", refusal: "long_url,alias"},

		{name: "broken JSON line", file: "{\"url\":\"https://e.com/a\"}\n{\"url\":\"https://e.c\n{\"url\":\"https://e.com/c\"}\n", want: ">e.com/a >e.com/c 2:invalid_request"},
		{name: "broken first JSON line", file: "{\"url\":\"https://e.c\n{\"url\":\"https://e.com/c\"}\n", want: ">e.com/c 1:invalid_request"},
		{name: "lines of JSON objects", file: "[\n{\"url\":\"https://e.com/a\"},\n\n{\"url\":\"ftp://e.com\"}]", want: ">e.com/a 4:invalid_url"},
		{name: "link with data of its own", file: `{"url":"https://e.com/a","data":{"url":"https://e.com/b"}}`, want: ">e.com/a"},
		{name: "array of addresses", file: `["https://e.com/a"]`, want: ">e.com/a"},
		{name: "one page of several", file: `{"total":70,"data":[{"address":"a","target":"https://e.com/a","visit_count":1}]}`, want: "a>e.com/a", warning: "1 of the 70"},
		{name: "empty YOURLS", file: `{"stats":{"total_links":"0"},"message":"success"}`, warning: "no links"},
		{name: "JSON cut short", file: "[\n{\"url\":\"https://e.com/a\"},\n{\"url\":", refusal: "breaks off"},
		{name: "JSON with a fault", file: "[\n{\"url\":\"https://e.com/a\"},\n{url}]", refusal: "line 3"},
		{name: "deep JSON", file: strings.Repeat("[", 100), refusal: "nested too deeply"},
		{name: "huge JSON value", file: "[\n\"" + strings.Repeat("a", 5<<20) + `"]`, refusal: "too large"},

		{name: "empty", file: " \n", refusal: "empty"},
		{name: "broken workbook", file: "PK\x03\x04rest", refusal: "save the sheet as CSV"},
		{name: "no destinations", file: "name,age\nAda,36\n", refusal: "long_url"},
	})
}

func TestDomains(t *testing.T) {
	file := func(shortURLs ...string) string {
		text := []byte("short_url,long_url\n")
		for i, short := range shortURLs {
			text = fmt.Appendf(text, "%s,https://e.com/%d\n", short, i)
		}
		return string(text)
	}
	mapping := func(pairs ...string) importer.Options { return importer.Options{MapDomains: pairs} }
	runScenarios(t, []scenario{
		{name: "known", file: file("SK.example/a", "https://brand.example:443/a"), want: "a>e.com/0 brand.example/a>e.com/1"},
		{name: "one old host", file: file("old.example/a", "brand.example/a"), want: "a>e.com/0 brand.example/a>e.com/1", warning: "once old.example leads"},
		{name: "one old host in two spellings", file: file("https://old.example:443/a", "old.example/b"), want: "a>e.com/0 b>e.com/1"},
		{name: "two old hosts", file: file("a.example/a", "b.example/b"), want: "2:invalid_request 3:invalid_request"},
		{name: "old host beside the default", file: file("old.example/a", "sk.example/b"), want: "b>e.com/1 2:invalid_request"},
		{name: "mapped", file: file("a.example/a", "b.example/a"), options: mapping("A.example=https://brand.example", "b.example=sk.example"), want: "brand.example/a>e.com/0 a>e.com/1"},
		{name: "mapped to nowhere", file: file("a.example/a"), options: mapping("a.example=typo.example"), refusal: "skiff domain add"},
		{name: "mapped in vain", file: file("sk.example/a"), options: mapping("typo.example=sk.example"), want: "a>e.com/0", warning: "typo.example"},
		{name: "half a mapping", file: file("a.example/a"), options: mapping("a.example"), refusal: "two hosts"},
		{name: "another default", file: file("a", "b"), options: importer.Options{Domain: "brand.example"}, want: "brand.example/a>e.com/0 brand.example/b>e.com/1"},
		{name: "shared host", file: file("bit.ly/a", "bit.ly/b", "old.example/a"), want: "b>e.com/1 a>e.com/2 2:alias_taken", warning: "bit.ly cannot be moved"},
		{name: "root of a domain", file: file("https://old.example"), want: "2:invalid_request"},
		{name: "further domain of a Skiff", file: `{"code":"a","domain":"b.example","short_url":"https://b.example/a","long_url":"https://e.com/"}`, want: "1:invalid_request"},
	})
}

func TestDates(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2027-03-24T00:00:00Z": {"2027-03-24", "2027/3/24", "20270324", "24/03/2027", "3/24/27", "24.03.2027", "24-Mar-27", "March 24th, 2027", "Wed, 24 MAR 2027", "46470"},
		"2027-03-04T00:00:00Z": {"04.03.2027"},
		"2027-03-24T18:00:00Z": {
			"2027-03-24 18:00", "2027-03-24T19:00:00+0100", "2027-03-24 13:00:00-05", "2027-03-24 18:00:00 +0000 UTC", "3/24/2027 6:00 PM",
			"Mar 24, 2027, 6:00\u202fpm", "Wed, 24 Mar 2027 18:00:00 GMT", "1805911200", "1805911200000", "46470,75",
		},
		"0001-01-01T00:00:00Z": {"", "NULL", "0", "0000-00-00 00:00:00", "never"},
		"refused":              {"soon", "2027-02-30", "31/31/2027", "2027-03-24 25:00", "2027-03-24 18:00 CST", "1969-12-31", "2027", "NaN1"},
	} {
		for _, spelling := range spellings {
			c, got := &cluster{}, "refused"
			if c.load(t, "url\texpires\nhttps://e.com/\t"+spelling+"\n", importer.Options{}).Failed == 0 {
				got = c.records[0].ExpiresAt.Format(time.RFC3339)
			}
			if got != want {
				t.Errorf("%q is %s, want %s", spelling, got, want)
			}
		}
	}
}

func TestDateOrder(t *testing.T) {
	const ambiguous = "url,created\nhttps://e.com/,03/04/2027\n"
	for _, s := range []struct {
		file, order string
		want        time.Month
	}{
		{ambiguous, "dmy", time.April}, {ambiguous, "mdy", time.March},
		{ambiguous + "https://e.com/,13/04/2027\n", "", time.April}, {ambiguous + "https://e.com/,04/13/2027\n", "", time.March},
	} {
		c := &cluster{}
		if report := c.load(t, s.file, importer.Options{DateOrder: s.order}); report.Failed > 0 || c.records[0].CreatedAt.Month() != s.want {
			t.Errorf("%q with order %q gave %s", s.file, s.order, c.dump())
		}
	}
	runScenarios(t, []scenario{
		{name: "unknown", file: ambiguous, refusal: `"03/04/2027" on line 2 is ambiguous; give --date-order dmy`},
		{name: "over HTTP", file: ambiguous, options: importer.Options{AsParameters: true}, refusal: "date_order=dmy"},
		{name: "mixed", file: ambiguous + "https://e.com/,13/04/2027\nhttps://e.com/,04/13/2027\n", refusal: "ambiguous"},
		{name: "against the flag", file: "url,created\nhttps://e.com/,04/13/2027\n", options: importer.Options{DateOrder: "dmy"}, want: "2:invalid_request"},
	})
}

func TestCounts(t *testing.T) {
	for cell, want := range map[string]int64{"1200": 1200, "1,200": 1200, "1.200": 1200, "1\u202f200": 1200, "1'200.00": 1200, "12.0": 12, "12,00": 12, "1,20,000": 120000, "1.25E+04": 12500, "1.25E+1": -1, "1.2K": -1, "-3": -1, "1.5": -1} {
		c, got := &cluster{}, int64(-1)
		if c.load(t, "url\tclicks\nhttps://e.com/\t"+cell+"\n", importer.Options{}).Failed == 0 {
			got = c.records[0].ClicksTotal
		}
		if got != want {
			t.Errorf("%q is %d, want %d", cell, got, want)
		}
	}
}

func TestProtectedLinksAreDisabled(t *testing.T) {
	for _, file := range []string{
		"url,password\nhttps://e.com/,secret\n",
		"url,password,Has Password\nhttps://e.com/,,WAHR\n",
		"url,status\nhttps://e.com/,Blocked\n",
		`{"long_url":"https://e.com/","password_hash":"of another product"}`,
		`{"shortLink":"https://d.example/a","key":"a","url":"https://e.com/","geo":{"Europe":"https://e.com/de"}}`,
		`{"shortCode":"a","longUrl":"https://e.com/","dateCreated":null,"meta":{"maxVisits":0}}`,
	} {
		c := &cluster{}
		if report := c.load(t, file, importer.Options{}); report.Disabled != 1 || len(report.Problems) != 1 || !c.records[0].Disabled {
			t.Errorf("%s gave %+v", file, report)
		}
	}
}
