package fsm

import (
	"maps"
	"math"
	"slices"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
)

// One sweep sums this many pages, or fewer if they have this many entries. Both change only with the format level.
const pagesPerSweep, entriesPerSweep = 256, 1 << 15

// accountSums gathers clicks by owner. Each owner's are stored like those of one link, at clickrows.SumPosition,
// so an account's statistics cost no more to read than a link's.
type accountSums map[uint32]*clickrows.Tally

func (s accountSums) of(owner uint32) *clickrows.Tally {
	if s[owner] == nil {
		s[owner] = clickrows.NewTally()
	}
	return s[owner]
}

func (s accountSums) addPage(page *pb.ClickPage) {
	var bySlot [clickrows.PageLinks]*clickrows.Tally
	owners := page.Owners
	for slot, body := range clickrows.Row(page.Totals).Entries() {
		if len(owners) == 0 {
			break
		}
		bySlot[slot], owners = s.of(owners[0]), owners[1:]
		bySlot[slot].Add(clickrows.Entry{Unit: clickrows.Life, Body: body})
	}
	for _, hour := range page.Hours {
		for slot, body := range clickrows.Row(hour.Row).Entries() {
			if sum := bySlot[slot]; sum != nil {
				sum.Add(clickrows.Entry{Unit: clickrows.Hourly, Number: hour.Hour, Body: body})
			}
		}
	}
}

func (s accountSums) store(tx *store.Tx) {
	if len(s) == 0 {
		return
	}
	var pages []*pb.ClickPage
	for _, owner := range slices.Sorted(maps.Keys(s)) {
		sum := s[owner]
		number, slot := clickrows.Place(clickrows.SumPosition(owner))
		page := &pb.ClickPage{Page: number, Totals: clickrows.Row{}.Append(slot, sum.Life.Append(nil))}
		for _, hour := range slices.Sorted(maps.Keys(sum.Hours)) {
			page.Hours = append(page.Hours, &pb.ClickHour{Hour: hour, Row: clickrows.Row{}.Append(slot, sum.Hours[hour].Trimmed())})
		}
		for _, day := range slices.Sorted(maps.Keys(sum.Days)) {
			tx.AddDay(number, day, clickrows.Row{}.Append(slot, sum.Days[day].Append(nil)))
		}
		pages = append(pages, page)
	}
	tx.AddClicks(pages, func(*pb.ClickPage, clickrows.Row) {})
}

// startSumming is for the move to level 2. Every page that has a link is left to sumOldClicks.
func (a *applier) startSumming() {
	if a.progress.LastPosition > 0 {
		last, _ := clickrows.Place(a.progress.LastPosition)
		a.progress.UnsummedPages = last + 1
	}
}

// sumOldClicks adds the last few unsummed pages to the sums. From then on, their new clicks are added as they come.
func (a *applier) sumOldClicks() {
	end := a.progress.UnsummedPages
	if end == 0 {
		return
	}
	start := end - min(end, pagesPerSweep)
	var owners [pagesPerSweep][clickrows.PageLinks]uint32
	var listed [pagesPerSweep]clickrows.Slots
	for _, account := range a.tx.Accounts() {
		for _, selection := range a.tx.SelectPages(account.Name, start, end) {
			listed[selection.Page-start] |= selection.Slots
			for slot := range byte(clickrows.PageLinks) {
				if selection.Slots.Has(slot) {
					owners[selection.Page-start][slot] = clickrows.Owner(account.Name)
				}
			}
		}
	}
	everyRow := []clickrows.Range{
		{Unit: clickrows.Life}, {Unit: clickrows.Day, Last: math.MaxUint32}, {Unit: clickrows.Hourly, Last: math.MaxUint32},
	}
	sums := accountSums{}
	for entries := 0; end > start && entries < entriesPerSweep; {
		end--
		for entry := range a.tx.ClickEntries([]clickrows.Selection{{Page: end, Slots: listed[end-start]}}, everyRow) {
			_, slot := clickrows.Place(entry.Position)
			sums.of(owners[end-start][slot]).Add(entry)
			entries++
		}
	}
	sums.store(a.tx)
	a.progress.UnsummedPages = end
}
