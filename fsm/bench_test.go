package fsm

import (
	"fmt"
	"log/slog"
	"testing"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/internal/version"
)

// BenchmarkCreate is what each node pays for a link in a batch, with the default cache. The state grows with -benchtime.
func BenchmarkCreate(b *testing.B) {
	const batch = 500
	options := store.Options{CacheBytes: 128 << 20, Log: slog.New(slog.DiscardHandler)}
	r := &replica{t: b, Machine: must(New(must(store.Open(b.TempDir(), options)), nil))}
	defer r.close()
	r.run(initialize(numbering(version.FormatLevel)))
	credential := &pb.Credential{KeyHash: make([]byte, 32)}
	var commands []*pb.Command
	for i := uint64(0); b.Loop(); i++ {
		code := generated.Code(i)
		command := create(code, fmt.Sprintf("https://site%d.example/articles/%x/%s", i%5000, i*i*7919, code), false)
		command.Credential = credential
		commands = append(commands, command)
		if len(commands) == batch {
			r.propose(r.once(commands...))
			commands = commands[:0]
			r.log = nil
		}
	}
}

// BenchmarkCountClicks applies batches with one click on every link of 100 pages, as each format level has them.
func BenchmarkCountClicks(b *testing.B) {
	const pagesPerBatch, batches = 100, 100
	for _, level := range []uint32{1, 2} {
		b.Run(fmt.Sprint("level ", level), func(b *testing.B) {
			r := newEmptyReplica(b)
			r.run(initialize(numbering(level)))
			pages := make([]*pb.ClickPage, pagesPerBatch*batches)
			for number := range pages {
				pages[number] = clickedPage(uint64(number), uint64(r.now.Unix()/60), level)
			}
			var sequence uint64
			for b.Loop() {
				sequence++
				batch := &pb.CountClicks{Stream: 1, Sequence: sequence, Pages: pages[sequence%batches*pagesPerBatch:][:pagesPerBatch]}
				r.run(&pb.Command{Kind: &pb.Command_CountClicks{CountClicks: batch}})
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*pagesPerBatch*clickrows.PageLinks), "ns/link")
		})
	}
}

func clickedPage(number, minute uint64, level uint32) *pb.ClickPage {
	page := &pb.ClickPage{Page: number, Hours: []*pb.ClickHour{{Hour: uint32(minute / 60)}}}
	var hour clickrows.HourBuilder
	for slot := range byte(clickrows.PageLinks) {
		totals := clickrows.Totals{Clicks: 1}
		hour.AddMinute(uint8(minute%60), 1)
		hour.AddVisit(clickrows.Visit{Referrer: fmt.Sprint("site", slot%4, ".example"), Country: [2]byte{'D', 'E'}, Device: 1, Browser: slot}, 1)
		if level >= 2 {
			hour.AddOS(slot%4, 1)
			totals.LastMinute = minute
		}
		page.Totals = clickrows.Row(page.Totals).Append(slot, totals.Append(nil))
		page.Owners = append(page.Owners, clickrows.Owner(firstAccount))
		page.Hours[0].Row = clickrows.Row(page.Hours[0].Row).Append(slot, hour.Finish(nil))
	}
	return page
}
