package importer_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/test/testbed/cases"
	"github.com/skifflinks/skiff/internal/transfer/importer"
)

func columns(pairs ...string) importer.Options { return importer.Options{Columns: pairs} }

// Each file is one that the release of format 1 misread. What is wanted is a pattern for the records, or for the refusal.
func TestFilesThatWereMisread(t *testing.T) {
	const menuAndJobs = `"code":"menu","long_url":"https://example.com/menu".*"code":"jobs","long_url":"https://example.com/jobs"`
	for _, c := range []struct {
		file    string
		options importer.Options
		want    string
	}{
		{file: "shortio.tsv", want: `"code":"offer".*"expires_at":"2020-01-01T00:00:00Z".*"code":"ticket".*"max_clicks":1`},
		{file: "dub.json", want: `"code":"über"`},
		{file: "kutt-admin.json", want: `"code":"kabc".*"clicks_total":1234.*"code":"2024",`},
		{file: "shlink3.json", want: `"forward_query":true,"clicks_total":1,"rules":.*\["ios"\].*/store.*\["android"\].*/play"\}\]`},
		{file: "newest-first.csv", want: `old15.*mid20.*new25`},
		{file: "local-time.csv", options: importer.Options{TZ: "Europe/Berlin"}, want: `"expires_at":"2031-06-01T16:00:00Z"`},
		{file: "sheet.xlsx", want: `"code":"menu-one","long_url":"https://example.com/menu"`},
		{file: "_redirects", want: menuAndJobs + `,"redirect_status":302`},
		{file: "nginx.map", want: menuAndJobs + `,"any_case":true`},
		{file: "phpmyadmin.json", want: `^\{"code":"menu","long_url":"https://example.com/menu",[^\n]*"clicks_total":5\}\n$`},
		{file: "key-value.json", want: `--column long_url=NAME.*found are "key", "value"$`},
		{file: "key-value.json", options: columns("long_url=value", "code=key"), want: menuAndJobs},
		{file: "firebase.csv", want: `--column long_url=NAME.*found are "Short link", "Deep link \(link\)",`},
		{
			file: "firebase.csv", options: columns("long_url=deep link (link)", "title=Link name"),
			want: `"code":"m1Aa","long_url":"https://example.com/welcome","title":"Welcome"`,
		},
		{file: "yourls-dump.sql", want: `^the file is an SQL dump.*as CSV or JSON`},
		{file: "yourls.xml", want: `^the file is XML.*as CSV or JSON`},
	} {
		into := &cluster{}
		report, err := into.try(t.Context(), string(cases.Read(t, "misread/"+c.file)), c.options)
		got := into.dump()
		if err != nil {
			got = err.Error()
		}
		if !regexp.MustCompile("(?s)"+c.want).MatchString(got) || len(report.Problems) > 0 {
			t.Errorf("%s with %v gave %s %+v", c.file, c.options.Columns, got, report.Problems)
		}
	}
}

func TestWhatTheUserNames(t *testing.T) {
	const twoAddresses = "Old,New,Name\nhttps://e.com/old,https://e.com/new,one\n"
	runScenarios(t, []scenario{
		{name: "two addresses", file: twoAddresses, refusal: `found are "Old", "New", "Name"`},
		{name: "named", file: twoAddresses, options: columns("URL=new", "alias=Name"), want: "one>e.com/new"},
		{name: "in place of a known column", file: "link,page\nhttps://e.com/a,https://e.com/b\n", options: columns("long_url=page"), want: ">e.com/b"},
		{name: "not to be read", file: "url,code\nhttps://e.com/a,SKU-1\n", options: columns("code="), want: ">e.com/a", warning: `not imported: "code"`},
		{name: "a column that is not there", file: "url\nhttps://e.com/a\n", options: columns("code=Slug"), refusal: `no column "Slug"`},
		{name: "a field that is not there", file: twoAddresses, options: columns("colour=Name"), refusal: "long_url, code"},
		{name: "one column twice", file: twoAddresses, options: columns("code=Name", "title=name"), refusal: "two fields"},
		{name: "list", file: "https://e.com/at/1.5,2.5,spot\n", options: importer.Options{Format: "list"}, want: ">e.com/at/1.5,2.5,spot"},
		{name: "table with SQL in it", file: "INSERT INTO x\nurl\nhttps://e.com/a\n", options: importer.Options{Format: "CSV"}, want: ">e.com/a"},
		{name: "no format", file: twoAddresses, options: importer.Options{Format: "pdf"}, refusal: "use one of csv"},
		{name: "no zone", file: twoAddresses, options: importer.Options{TZ: "Berlin"}, refusal: "Europe/Berlin"},
		{name: "a time without a zone", file: "url,expires\nhttps://e.com/a,2099-06-01 18:00\n", want: ">e.com/a", warning: "--tz"},
	})
}

func TestAZoneMovesOnlyTheTimesWithoutOne(t *testing.T) {
	for cell, want := range map[string]string{
		"2031-06-01 18:00:00": "06-01T16:00", "2031-01-01T18:00": "01-01T17:00", "1 June 2031 6:00 pm": "06-01T16:00", "2031-06-01": "05-31T22:00",
		"48000.75": "06-01T16:00", "2031-06-01T18:00:00Z": "06-01T18:00", "2031-06-01 18:00 UTC": "06-01T18:00",
		"2031-06-01 18:00 -01:00": "06-01T19:00", "1938103200": "06-01T18:00",
	} {
		c := &cluster{}
		c.load(t, "url,expires\nhttps://e.com/a,"+cell+"\n", importer.Options{TZ: "Europe/Berlin"})
		if got := c.records[0].ExpiresAt.Format("01-02T15:04"); got != want {
			t.Errorf("%s is %s, want %s", cell, got, want)
		}
	}
}

func TestRedirectMaps(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "Netlify", want: "a>e.com/a#top b/c>e.com/b 4:invalid_request 5:invalid_request 6:invalid_request 7:invalid_url 8:invalid_request", file: `# links
/a https://e.com/a#top 301! # why
/b/c/	https://e.com/b
/blog/* https://e.com/:splat
/de https://e.com/de 302 Country=de
/news/:year https://e.com/news
/old /new
/ https://e.com/`},
		{name: "nginx", want: "a>e.com/a;v=1 b>e.com/b 5:invalid_request 6:invalid_request 7:invalid_request", file: `map $uri $target {
    default "";
    /a "https://e.com/a;v=1"; # why
    "/b"  https://e.com/b;#why
    ~^/c(.*) https://e.com/c;
    /d https://e.com/d$is_args$args;
    include more.map;
}`},
	})
}

func TestTargetsBecomeRules(t *testing.T) {
	const dub = `{"shortLink": "https://sk.example/a", "key": "a", "url": "https://e.com/", `
	const shlink = `{"shortCode": "a", "longUrl": "https://e.com/", "dateCreated": null, "hasRedirectRules": true, "redirectRules": `
	rule := func(priority int, kind, value string) string {
		return fmt.Sprintf(`{"priority": %d, "longUrl": "https://e.com/r", "conditions": [{"type": %q, "matchValue": %q}]}`, priority, kind, value)
	}
	for file, want := range map[string]string{
		dub + `"geo": {"DE": "e.com/eu", "US": "e.com/us", "FR": "e.com/eu"}, "android": "e.com/play"}`: "os android; country DE or FR; country US; ",
		dub + `"ios": "itms-apps://store", "android": "e.com/play"}`:                                    "disabled",
		dub + `"ios": "e.com/store", "testVariants": [{"url": "e.com/b", "percentage": 50}]}`:           "os ios; disabled",
		shlink + "[" + rule(2, "device", "desktop") + "," + rule(1, "language", "de") + "]}":            "language de; device desktop; ",
		shlink + "[" + rule(1, "device", "ios") + "," + rule(2, "geolocation-city-name", "Bern") + "]}": "disabled",
	} {
		c := &cluster{}
		report := c.load(t, file, importer.Options{})
		var got strings.Builder
		for _, rule := range c.records[0].Rules {
			got.WriteString(rule.When.String() + "; ")
		}
		if c.records[0].Disabled && report.Disabled == 1 {
			got.WriteString("disabled")
		}
		if got.String() != want {
			t.Errorf("%s gave %q, want %q", file, &got, want)
		}
	}
}

func TestBitlysClicksGoToTheLinkThatMoves(t *testing.T) {
	c := &cluster{}
	c.load(t, "Link,Custom Link,Destination URL,Engagements\nbit.ly/3x,sk.example/spring,https://e.com/a,12\n", importer.Options{})
	if copied, moved := c.records[0], c.records[1]; copied.ClicksTotal != 0 || moved.ClicksTotal != 12 {
		t.Errorf("got %s", c.dump())
	}
}

func TestOldLinksAreMadeFirst(t *testing.T) {
	runScenarios(t, []scenario{
		{
			name: "the first row keeps a code, and problems keep the file's order",
			file: "url,code,created\nhttps://e.com/1,now,\nhttps://e.com/2,a,2025-01-01\nx:y,b,2024-01-01\nhttps://e.com/4,a,2020-01-01\nhttps://e.com/5,c,2019-01-01\n",
			want: "c>e.com/5 a>e.com/2 now>e.com/1 4:invalid_url 5:alias_taken",
		},
		{
			name: "not where paths are forwarded", file: "url,code,created\nhttps://e.com/1,a/b,2025-01-01\nhttps://e.com/2,a,2020-01-01\n",
			options: importer.Options{ForwardPath: true}, want: "a/b>e.com/1 a>e.com/2", warning: "order of the file",
		},
		{name: "long expired", file: "url,code,expires\nhttps://e.com/a,a,2020-01-01\n", want: "a>e.com/a", warning: "has 1, the first on line 2"},
	})
}

func TestDoubtfulDestinationsAreListed(t *testing.T) {
	doubted := func(urls ...string) (lines []int) {
		for _, problem := range (&cluster{}).load(t, strings.Join(urls, "\n"), importer.Options{Format: "list", DryRun: true}).Problems {
			if problem.Reason == "" {
				lines = append(lines, problem.Line)
			}
		}
		return lines
	}
	slips := []string{"https://https://e.com/x", "http://https//e.com", "flyer.pdf", "https://e.com/ahttps://e.com/b", "https://e.com/https://f.com/"}
	if got := doubted(slips...); len(got) != len(slips) {
		t.Errorf("only the lines %v are doubted", got)
	}
	if got := doubted("e.com/flyer.pdf", "https://e.com/web/2020/https://f.com/", "https://e.com/?to=https://f.com/"); got != nil {
		t.Errorf("the lines %v are doubted", got)
	}
	// The collection has a few real slips.
	if got := doubted(cases.Lines(t, "real-urls.txt")...); len(got) > 5 {
		t.Errorf("of real URLs, the lines %v are doubted", got)
	}
}

func TestADryRunShowsHowItReadsTheFile(t *testing.T) {
	file := "Target,Slug,Password,Owner\nhttps://e.com/a,,hunter2,\nhttps://e.com/b,b,,Dana\n"
	report := (&cluster{}).load(t, file, importer.Options{DryRun: true})
	want := []importer.Column{
		{Name: "Target", Field: "long_url", Example: "https://e.com/a"}, {Name: "Slug", Field: "code", Example: "b"},
		{Name: "Password", Field: "password"}, {Name: "Owner", Example: "Dana"},
	}
	if !slices.Equal(report.Columns, want) || len(report.Samples) != 2 || report.Samples[1].Code != "b" {
		t.Errorf("got %+v and %+v", report.Columns, report.Samples)
	}
	beneath := (&cluster{}).load(t, "url,code\nhttps://e.com/a,a\nhttps://e.com/b,A/b\n", importer.Options{DryRun: true, ForwardPath: true})
	if beneath.Created != 1 || beneath.Failed != 1 {
		t.Errorf("with a code beneath a link that forwards paths: %+v", beneath)
	}
}

func TestARowWithoutADestinationIsNoHeader(t *testing.T) {
	into := &cluster{}
	report, err := into.try(t.Context(), "Alias;Target page;Notes\ndraft;to come;soon\nmenu;https://e.com/menu;\n", importer.Options{})
	if err != nil || report.Failed != 1 || !strings.Contains(into.dump(), `"code":"menu","long_url":"https://e.com/menu"`) {
		t.Errorf("it gave %s, %+v, %v", into.dump(), report, err)
	}
}
