package importer_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/skifflinks/skiff/internal/transfer/exporter"
	"github.com/skifflinks/skiff/internal/transfer/importer"
	"github.com/skifflinks/skiff/link"
)

func numbered(rows int) string {
	var file strings.Builder
	file.WriteString("code,url\n")
	for i := range rows {
		fmt.Fprintf(&file, "c%d,https://e.com/%d\n", i, i)
	}
	return file.String()
}

func TestRowsWithoutCodesKeepTheirLinks(t *testing.T) {
	c := &cluster{}
	for _, step := range []struct {
		name, file        string
		tags              []string
		created, existing int
	}{
		{"twins get a link each", "url,to\nbad url,al\nhttps://e.com/,bo\nhttps://e.com/,cy\nhttps://e.com/,cy\n", nil, 3, 0},
		{"a row is fixed, one removed and the columns swapped", "to;url\nal;https://e.com/\ncy;https://e.com/\ncy;https://e.com/\n", nil, 1, 2},
		{"a twin is gone", "url,to\nhttps://e.com/,cy\n", nil, 0, 1},
		{"another campaign", "url,to\nhttps://e.com/,cy\n", []string{"autumn"}, 1, 0},
	} {
		if report := c.load(t, step.file, importer.Options{Tags: step.tags}); report.Created != step.created || report.Existing != step.existing {
			t.Errorf("%s: %+v", step.name, report)
		}
	}
}

func TestDryRunSeesClashesBetweenBatches(t *testing.T) {
	file := numbered(1500) + "c1,https://e.com/other\nc2,https://e.com/2\nC3,https://e.com/upper\n"
	c := &cluster{}
	dry := c.load(t, file, importer.Options{DryRun: true})
	if len(c.records) > 0 || dry.Failed != 1 || dry.Problems[0].Line != 1502 || !strings.Contains(dry.Problems[0].Message, "line 3 ") {
		t.Fatalf("%d links, %+v", len(c.records), dry)
	}
	if anyCase := c.load(t, file, importer.Options{DryRun: true, AnyCase: true}); anyCase.Failed != 2 {
		t.Errorf("in any case: %+v", anyCase)
	}
	if done := c.load(t, file, importer.Options{}); done.Created != dry.Created || done.Existing != dry.Existing || done.Failed != dry.Failed {
		t.Errorf("the dry run said %+v, and the import %+v", dry, done)
	}
}

func TestTheFirstRowWinsACodeAmongBatchesInFlight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{intercept: func(_ int, records []link.Record) ([]link.ImportResult, error) {
			if records[0].Code == "c50000" {
				time.Sleep(time.Second)
			}
			return nil, nil
		}}
		report := c.load(t, numbered(51_000)+"c50001,https://e.com/late\n", importer.Options{})
		if report.Created != 51_000 || report.Failed != 1 || report.Problems[0].Line != 51_002 {
			t.Errorf("%+v", report)
		}
	})
}

func TestRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{}
		c.intercept = func(call int, records []link.Record) ([]link.ImportResult, error) {
			switch {
			case call <= 20:
				return nil, link.Errorf(link.RateLimited, "slow down")
			case call == 21:
				return nil, link.Errorf(link.Unavailable, "no leader")
			case call == 22:
				return nil, errors.New("connection reset")
			}
			results := slices.Repeat([]link.ImportResult{{Error: link.Errorf(link.RateLimited, "slow down")}}, len(records))
			results[0] = c.put(records[0], false)
			return results, nil
		}
		if got := c.summary(c.load(t, numbered(3), importer.Options{})); got != "c0>e.com/0 c1>e.com/1 c2>e.com/2" {
			t.Error(got)
		}
	})
}

func TestAStoppedImportIsFinishedByTheNext(t *testing.T) {
	for _, reason := range []link.Reason{link.Unavailable, link.Forbidden} {
		synctest.Test(t, func(t *testing.T) {
			c := &cluster{intercept: func(call int, _ []link.Record) ([]link.ImportResult, error) {
				if call > 1 {
					return nil, link.Errorf(reason, "no")
				}
				return nil, nil
			}}
			if report, err := c.try(t.Context(), numbered(2500), importer.Options{}); link.ReasonOf(err) != reason || report.Rows != 1000 {
				t.Fatalf("%v, %+v", err, report)
			}
			c.intercept = nil
			if report := c.load(t, numbered(2500), importer.Options{}); report.Existing != 1000 || report.Created != 1500 {
				t.Errorf("%+v", report)
			}
		})
	}
}

func TestLargeRowsAndManyProblems(t *testing.T) {
	large := "https://e.com/?" + strings.Repeat("&", 8000) + "\n"
	if report := (&cluster{}).load(t, strings.Repeat(large, 100), importer.Options{}); report.Created != 100 {
		t.Errorf("%+v", report)
	}
	if report := (&cluster{}).load(t, "url\n"+strings.Repeat("ftp://e.com/\n", 1200), importer.Options{}); report.Failed != 1200 || len(report.Problems) != 1000 {
		t.Errorf("%d failed, with %d problems", report.Failed, len(report.Problems))
	}
}

func TestALinkIsNotLostOverItsTitleOrTags(t *testing.T) {
	c := &cluster{}
	report := c.load(t, "url,title,tags\nhttps://e.com/,"+strings.Repeat("é", 600)+",a|b|c|d|e|f|g|h|i|j|k|l|m|n|o|p|q\n", importer.Options{Tags: []string{"spring"}})
	if got := c.records[0]; got.Title != strings.Repeat("é", link.MaxTitleLength) || len(got.Tags) != link.MaxTags || !slices.Contains(got.Tags, "spring") || len(report.Problems) != 1 {
		t.Errorf("%+v, %+v", got, report)
	}
}

func TestOwners(t *testing.T) {
	for _, s := range []struct {
		member      bool
		options     importer.Options
		owner, made string
		refusal     link.Reason
	}{
		{owner: "kitchen", made: "kitchen"},
		{options: importer.Options{Account: "sales"}, owner: "sales"},
		{options: importer.Options{Account: "typo"}, refusal: link.NotFound},
		{options: importer.Options{DryRun: true}},
		{member: true},
		{member: true, options: importer.Options{Account: "sales"}, refusal: link.Forbidden},
	} {
		c, owner := &cluster{member: s.member}, ""
		_, err := c.try(t.Context(), read(t, "testdata/skiff.jsonl"), s.options)
		if len(c.records) > 0 {
			owner = c.records[0].Account
		}
		if link.ReasonOf(err) != s.refusal || owner != s.owner || strings.Join(c.accounts, " ") != s.made {
			t.Errorf("%+v: %v, owner %q, made %q", s, err, owner, c.accounts)
		}
	}
}

type page []link.Record

func (p page) Export(context.Context, link.Query) (link.RecordPage, error) {
	return link.RecordPage{Records: p}, nil
}

// FuzzRoundTrip holds both export formats against the import.
func FuzzRoundTrip(f *testing.F) {
	for _, text := range []string{"plain", "=1+1", "'=1", "a,\"b\";c|d", `["x"]`, "007", "NULL", "-", "100%25", "a/b.c", "ünï", "#1", " padded ", "a://b", "dir/"} {
		f.Add(text, text, text)
	}
	f.Fuzz(func(t *testing.T, code, title, tag string) {
		tags, err := link.CleanTags([]string{tag, "second"})
		if err != nil || link.CheckTitle(title) != nil || link.CheckCode(code) != nil || strings.ContainsRune(code, '\ufffd') {
			t.Skip()
		}
		when := time.Date(2027, 3, 4, 5, 6, 7, 8e6, time.UTC)
		want := link.Record{
			Code: code, Domain: "brand.example", LongURL: "https://e.com/a,b?c=1&d", AnyCase: true, Account: "sales", CreatedBy: "key",
			CreatedAt: when, StartsAt: when.Add(time.Hour), ExpiresAt: when.Add(2 * time.Hour), Moderation: link.StatusFlagged, Title: title, Tags: tags,
			RedirectStatus: 307, ForwardQuery: true, PasswordHash: "hash", MaxClicks: 9, ClicksUsed: 3, ClicksTotal: 4, BotClicksTotal: 2,
		}
		exported := want
		exported.ShortURL = link.ShortURL("https://brand.example", code)
		for _, format := range []exporter.Format{exporter.JSONLines, exporter.CSV} {
			var file bytes.Buffer
			export, _ := exporter.Start(t.Context(), page{exported}, link.Query{})
			if _, err := export.Write(t.Context(), &file, format); err != nil {
				t.Fatal(err)
			}
			if format == exporter.CSV {
				want.PasswordHash, want.Disabled, want.Title = "", true, strings.TrimSpace(title)
			}
			c := &cluster{}
			if report := c.load(t, file.String(), importer.Options{}); !reflect.DeepEqual(c.records, []link.Record{want}) {
				t.Errorf("%s\ngave %s%+v", &file, c.dump(), report)
			}
		}
	})
}

func fuzzImport(f *testing.F, suffixes ...string) {
	for _, path := range samples(f) {
		if slices.Contains(suffixes, filepath.Ext(path)) {
			f.Add(read(f, path))
		}
	}
	f.Fuzz(func(t *testing.T, file string) {
		c := &cluster{}
		report, err := c.try(t.Context(), file, importer.Options{})
		if err != nil {
			if link.ReasonOf(err) != link.InvalidRequest || c.calls > 0 {
				t.Fatalf("%v after %d calls", err, c.calls)
			}
			return
		}
		if report.Created != len(c.records) || report.Created+report.Existing+report.Failed < report.Rows {
			t.Errorf("%d links, but %+v", len(c.records), report)
		}
		if again := c.load(t, file, importer.Options{}); again.Created > 0 || again.Failed != report.Failed {
			t.Errorf("first %+v, then %+v", report, again)
		}
	})
}

func FuzzTable(f *testing.F) { fuzzImport(f, ".csv", ".txt") }

func FuzzJSON(f *testing.F) { fuzzImport(f, ".json", ".jsonl") }

// BenchmarkRows measures the importer's own work on a row, in both readings of the file.
func BenchmarkRows(b *testing.B) {
	var file strings.Builder
	file.WriteString("code,long_url,title,created_at,clicks\n")
	for i := range b.N {
		fmt.Fprintf(&file, "c%x,https://example.com/articles/%d?utm_source=news,Article %d,2024-03-05 17:20:40,%d\n", i, i, i, i%50)
	}
	b.ReportAllocs()
	b.ResetTimer()
	planned, err := importer.Plan(b.Context(), &acceptsAll{}, io.NewSectionReader(strings.NewReader(file.String()), 0, int64(file.Len())), importer.Options{})
	if err != nil {
		b.Fatal(err)
	}
	if report, err := planned.Run(b.Context(), func(importer.Outcome) error { return nil }); err != nil || report.Created != b.N {
		b.Fatal(err, report)
	}
}

type acceptsAll struct{ cluster }

func (*acceptsAll) ImportWith(
	_ context.Context, records []link.Record, _ link.ImportOptions,
) ([]link.ImportResult, link.Unconfirmed, error) {
	return slices.Repeat([]link.ImportResult{{Outcome: link.ImportCreated}}, len(records)), nil, nil
}
