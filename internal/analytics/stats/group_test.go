package stats

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

func (f fixture) view(read func(*store.View)) {
	if err := f.store.Read(read); err != nil {
		f.Fatal(err)
	}
}

// clickAt returns a page with clicks on one link in one minute.
func clickAt(position uint64, when time.Time, visit clickrows.Visit, clicks uint64) *pb.ClickPage {
	var hour clickrows.HourBuilder
	hour.AddMinute(uint8(when.UTC().Minute()), clicks)
	hour.AddVisit(visit, clicks)
	hour.AddOS(1, clicks)
	page, slot := clickrows.Place(position)
	return &pb.ClickPage{
		Page: page, Totals: clickrows.Row{}.Append(slot, clickrows.Totals{Clicks: clicks, Bots: 1}.Append(nil)),
		Hours: []*pb.ClickHour{{Hour: uint32(when.Unix() / 3600), Row: clickrows.Row{}.Append(slot, hour.Finish(nil))}},
	}
}

func TestAGroupIsTheSumOfItsLinksAndRanksThem(t *testing.T) {
	const links = 100
	f, now, random := newFixture(t), at("2031-03-20T10:30:00Z"), rand.New(rand.NewPCG(1, 2))
	var selected []clickrows.Selection
	var members []uint64
	for position := range uint64(links) {
		for range random.IntN(6) {
			when := now.Add(-time.Duration(random.IntN(30*24*60)) * time.Minute)
			f.add(clickAt(position, when, clickrows.Visit{Referrer: fmt.Sprint(random.IntN(3), ".test")}, 1+random.Uint64N(50)))
		}
		if page, slot := clickrows.Place(position); page != 2 && random.IntN(2) == 0 {
			if len(selected) == 0 || selected[len(selected)-1].Page != page {
				selected = append(selected, clickrows.Selection{Page: page})
			}
			selected[len(selected)-1].Slots |= 1 << slot
			members = append(members, position)
		}
	}
	f.update(func(tx *store.Tx) { tx.RollUpClicks(at("2031-03-01T00:00:00Z").Unix()/3600, 1<<20) })

	for _, query := range []link.StatsQuery{
		{}, {From: "2031-02-01", TZ: "Asia/Kolkata"}, {From: "2031-02-22", To: "2031-03-05"},
		{From: "2031-03-03T07:20:00Z", To: "2031-03-15T19:41:00Z", Bucket: "hour"},
	} {
		span, err := ParseSpan(query, now)
		if err != nil {
			t.Fatal(err)
		}
		f.view(func(view *store.View) {
			got, groupErr := ReadGroup(t.Context(), view, selected, span)
			top, topErr := Top(t.Context(), view, selected, &span, 5)
			if groupErr != nil || topErr != nil {
				t.Fatal(groupErr, topErr)
			}
			// Each link's figures are taken from the group's, which must leave nothing.
			var ranked []Ranked
			for _, position := range members {
				one, _ := Read(view, position, span)
				got.Clicks, got.BotClicks = got.Clicks-one.Clicks, got.BotClicks-one.BotClicks
				place := Ranked{Position: position}
				for i, bucket := range one.Series {
					got.Series[i].Clicks -= bucket.Clicks
					place.Clicks += uint64(bucket.Clicks)
				}
				for i, clicks := range one.Last7Days {
					got.Last7Days[i] -= clicks
				}
				ranked = append(ranked, place)
			}
			isLeft := slices.ContainsFunc(got.Series, func(bucket link.Bucket) bool { return bucket.Clicks != 0 })
			if isLeft || got.Clicks != 0 || got.BotClicks != 0 || !slices.Equal(got.Last7Days, make([]int64, 7)) {
				t.Errorf("%+v: the group differs from its links by %+v", query, got)
			}
			slices.SortStableFunc(ranked, func(a, b Ranked) int { return cmp.Compare(b.Clicks, a.Clicks) })
			if !slices.Equal(top, ranked[:5]) {
				t.Errorf("%+v: got the ranking %v, want %v", query, top, ranked[:5])
			}
		})
	}
}

func TestMadeUpReferrersLeaveTheLargeOnesExact(t *testing.T) {
	const links = 2000
	f, now := newFixture(t), at("2031-03-20T10:30:00Z")
	var everyLink []clickrows.Selection
	f.update(func(tx *store.Tx) {
		for position := range uint64(links) {
			visit := clickrows.Visit{Referrer: fmt.Sprint(position, ".test")}
			if position%2 == 0 {
				visit.Referrer = "large.test"
			}
			tx.AddClicks([]*pb.ClickPage{clickAt(position, now, visit, 1)}, func(*pb.ClickPage, clickrows.Row) {})
			if page, slot := clickrows.Place(position); slot == 0 {
				everyLink = append(everyLink, clickrows.Selection{Page: page, Slots: math.MaxUint16})
			}
		}
	})
	span, _ := ParseSpan(link.StatsQuery{}, now)
	f.view(func(view *store.View) {
		got, err := ReadGroup(t.Context(), view, everyLink, span)
		if err != nil || got.Referrers[0] != (link.Share{Name: "large.test", Clicks: links / 2}) ||
			got.Referrers[maxShares] != (link.Share{Name: other, Clicks: links/2 - maxShares + 1}) || got.OS[0] != (link.Share{Name: "ios", Clicks: links}) {
			t.Errorf("got %v and %v, %v", got.Referrers, got.OS, err)
		}
	})
}

func TestASumThatRanOutOfTimeIsNoAnswer(t *testing.T) {
	ended, end := context.WithCancel(t.Context())
	end()
	span, _ := ParseSpan(link.StatsQuery{}, time.Now())
	newFixture(t).view(func(view *store.View) {
		if _, err := ReadGroup(ended, view, nil, span); link.ReasonOf(err) != link.Unavailable {
			t.Errorf("got %v", err)
		}
	})
}

func sketchOf(hashes []uint64) (sketch clickrows.Sketch) {
	var ranks [1 << clickrows.SketchPrecision]uint8
	for _, hash := range hashes {
		register, rank := clickrows.RegisterOf(hash)
		ranks[register] = max(ranks[register], rank)
	}
	for register, rank := range ranks {
		if rank > 0 {
			sketch = sketch.Append(uint16(register), rank)
		}
	}
	return sketch
}

func TestVisitorsAreEstimatedWithinThreePercent(t *testing.T) {
	f, random := newFixture(t), rand.New(rand.NewPCG(3, 4))
	first := uint32(at("2031-03-01T00:00:00Z").Unix() / secondsPerDay)
	crowds := []int{1, 2, 10, 100, 1000, 10_000, 40_000, 100_000, 1_000_000}
	for i, crowd := range crowds {
		hashes := make([]uint64, crowd)
		for j := range hashes {
			hashes[j] = random.Uint64()
		}
		// A third clicks both links of the group, and a link outside it has visitors of its own.
		f.update(func(tx *store.Tx) {
			tx.AddVisitors(first+uint32(i), 1, sketchOf(hashes[:crowd/3]))
			tx.AddVisitors(first+uint32(i), 1, sketchOf(hashes[crowd/4:crowd*2/3]))
			tx.AddVisitors(first+uint32(i), 40, sketchOf(hashes[crowd/3:]))
			tx.AddVisitors(first+uint32(i), 2, sketchOf([]uint64{random.Uint64()}))
			tx.AddVisitors(first+uint32(i), 20, sketchOf([]uint64{random.Uint64()}))
		})
	}
	for _, zone := range []string{"Pacific/Auckland", "America/Los_Angeles"} {
		span, _ := ParseSpan(link.StatsQuery{From: "2031-03-01", To: "2031-03-10", TZ: zone}, time.Now())
		f.view(func(view *store.View) {
			days, err := Visitors(t.Context(), view, slices.Concat(Only(1), Only(40)), span)
			if err != nil || len(days) != len(crowds) || days[0].Date != "2031-03-01" {
				t.Fatalf("got %v in %s", days, zone)
			}
			for i, crowd := range crowds {
				if math.Abs(float64(days[i].Visitors)/float64(crowd)-1) > 0.03 {
					t.Errorf("%d visitors were estimated as %d", crowd, days[i].Visitors)
				}
			}
		})
	}
}

// BenchmarkAMillionLinks has a tag on every fifth link, so that no row is without it. Each of those was clicked in
// five hours of the week. The account was clicked in every minute of the year, with as many names as an hour holds.
func BenchmarkAMillionLinks(b *testing.B) {
	const links, linksPerUpdate, clickedHours = 1_000_000, 10_000, 5
	f, now, random := newFixture(b), at("2031-03-20T10:30:00Z"), rand.New(rand.NewPCG(5, 6))
	ignore := func(*pb.ClickPage, clickrows.Row) {}
	visit := func() clickrows.Visit {
		return clickrows.Visit{
			Referrer: fmt.Sprint("site", random.IntN(40), ".example"), Country: [2]byte{'A' + byte(random.IntN(8)), 'A' + byte(random.IntN(8))},
			Device: uint8(random.IntN(4)), Browser: uint8(random.IntN(12)),
		}
	}
	for first := uint64(1); first < links; first += linksPerUpdate {
		f.update(func(tx *store.Tx) {
			for position := first; position < first+linksPerUpdate; position++ {
				stored := &pb.Link{Code: fmt.Sprint("c", position), Position: position, Account: "red", LongUrl: "https://a.test/"}
				if position%5 == 0 {
					stored.Tags = []string{"spring"}
				}
				tx.PutLink(stored)
				for range clickedHours * len(stored.Tags) {
					when := now.Add(-time.Duration(random.IntN(6*24*60)) * time.Minute)
					tx.AddClicks([]*pb.ClickPage{clickAt(position, when, visit(), 1)}, ignore)
				}
			}
		})
	}
	sum := clickrows.SumPosition(clickrows.Owner("red"))
	f.update(func(tx *store.Tx) {
		var builder clickrows.HourBuilder
		for age := range 365 * 24 {
			page := clickAt(sum, now.Add(-time.Duration(age)*time.Hour), visit(), 1)
			for minute := range 300 {
				builder.AddMinute(uint8(minute%60), 100)
				builder.AddVisit(visit(), 100)
			}
			page.Hours[0].Row = clickrows.Row{}.Append(0, builder.Finish(nil))
			tx.AddClicks([]*pb.ClickPage{page}, ignore)
		}
	})
	f.update(func(tx *store.Tx) { tx.RollUpClicks((now.Unix()/secondsPerDay-90)*24, 1<<20) })

	measure := func(name string, query link.StatsQuery, selection func(*store.View) []clickrows.Selection) {
		b.Run(name, func(b *testing.B) {
			span, _ := ParseSpan(query, now)
			for b.Loop() {
				f.view(func(view *store.View) {
					if got, err := ReadGroup(b.Context(), view, selection(view), span); err != nil || got.Series[1].Clicks == 0 {
						b.Fatal(got.Series, err)
					}
				})
			}
		})
	}
	measure("account", link.StatsQuery{From: "2030-03-21"}, func(*store.View) []clickrows.Selection { return Only(sum) })
	measure("tag", link.StatsQuery{}, func(view *store.View) []clickrows.Selection {
		return view.Select(b.Context(), []store.List{{Account: "red", Tag: "spring"}}, nil)
	})
}
