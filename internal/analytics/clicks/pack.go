package clicks

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/pb"
)

const (
	// batchWeight keeps the applying of one batch to a millisecond or two, which is what a create may wait behind it.
	batchWeight = 48 << 10
	// rowWeight stands for the work and the memory that a row takes beside its bytes.
	rowWeight = 128
)

// counted is a cell with its count.
type counted struct {
	cell
	count, sheet uint32
}

func (c *counted) page() uint64 { return c.position / clickrows.PageLinks }

func (c *counted) hour() uint32 { return c.minute / 60 }

// pack turns sheets into pages in the order of the store's keys, and cuts them into batches.
// With described, they also have what needs format.ClicksDescribed.
func pack(sheets []sheet, detailed, described bool) (batches [][]*pb.ClickPage) {
	p, size := packer{hosts: make([][]string, len(sheets)), detailed: detailed, described: described}, 0
	for _, taken := range sheets {
		size += len(taken.counts)
	}
	cells := make([]counted, 0, size)
	for i, taken := range sheets {
		p.hosts[i] = make([]string, len(taken.referrers))
		for host, id := range taken.referrers {
			p.hosts[i][id] = host
		}
		for clicked, count := range taken.counts {
			if cells = append(cells, counted{clicked, count, uint32(i)}); len(cells)%yieldEvery == 0 {
				runtime.Gosched()
			}
		}
	}
	cells = sortByPage(cells)

	weight := batchWeight
	for len(cells) > 0 {
		end := 1
		for end < len(cells) && cells[end].page() == cells[0].page() {
			end++
		}
		if weight >= batchWeight {
			batches, weight = append(batches, nil), 0
			runtime.Gosched()
		}
		page := p.page(cells[:end])
		batches[len(batches)-1], weight, cells = append(batches[len(batches)-1], page), weight+weightOf(page), cells[end:]
	}
	return batches
}

// yieldEvery is for long loops: on one core, redirects would otherwise wait 10 ms for their turn.
const yieldEvery = 1 << 13

// sortByPage is a radix sort, which takes a fifth of the time of comparing half a million cells.
func sortByPage(cells []counted) []counted {
	const bits = 11
	var highest uint64
	for i := range cells {
		highest = max(highest, cells[i].page())
	}
	sorted := make([]counted, len(cells))
	for shift := 0; highest>>shift > 0; shift += bits {
		var starts [1<<bits + 1]int
		digit := func(i int) uint64 { return cells[i].page() >> shift % (1 << bits) }
		for i := range cells {
			starts[digit(i)+1]++
		}
		for i := range 1 << bits {
			starts[i+1] += starts[i]
		}
		for i := range cells {
			sorted[starts[digit(i)]] = cells[i]
			if starts[digit(i)]++; (i+1)%(4*yieldEvery) == 0 {
				runtime.Gosched()
			}
		}
		cells, sorted = sorted, cells
	}
	return cells
}

type packer struct {
	hosts               [][]string
	detailed, described bool
	hour                clickrows.HourBuilder
	row                 clickrows.Row
	body                []byte
}

// page takes all the cells of one page.
func (p *packer) page(cells []counted) *pb.ClickPage {
	slices.SortFunc(cells, func(a, b counted) int {
		return cmp.Or(cmp.Compare(a.hour(), b.hour()), cmp.Compare(a.position, b.position))
	})
	page := &pb.ClickPage{Page: cells[0].page()}
	var totals [clickrows.PageLinks]clickrows.Totals
	var owners [clickrows.PageLinks]uint32
	p.row = p.row[:0]
	for i := range cells {
		c := &cells[i]
		_, slot := clickrows.Place(c.position)
		if owners[slot] = c.owner; c.kind == botCell {
			totals[slot].Bots += uint64(c.count)
			continue
		}
		totals[slot].Clicks += uint64(c.count)
		if p.described {
			totals[slot].LastMinute = max(totals[slot].LastMinute, uint64(c.minute))
		}
		p.describe(c)
		endsHour := i+1 == len(cells) || cells[i+1].hour() != c.hour()
		if endsHour || cells[i+1].position != c.position {
			p.body = p.hour.Finish(p.body[:0])
			p.row = p.row.Append(slot, p.body)
		}
		if endsHour {
			page.Hours, p.row = append(page.Hours, &pb.ClickHour{Hour: c.hour(), Row: slices.Clone(p.row)}), p.row[:0]
		}
	}
	count := 0
	for slot, total := range totals {
		if total != (clickrows.Totals{}) {
			p.body = total.Append(p.body[:0])
			p.row, owners[count], count = p.row.Append(byte(slot), p.body), owners[slot], count+1
		}
	}
	page.Totals, page.Owners = slices.Clone(p.row), slices.Clone(owners[:count])
	return page
}

func (p *packer) describe(c *counted) {
	if p.hour.AddMinute(uint8(c.minute%60), uint64(c.count)); c.kind == undetailedCell || !p.detailed {
		return
	}
	visit := clickrows.Visit{NoReferrer: c.referrer == unnamed, Country: c.country, Device: c.platform & 0xf, Browser: uint8(c.browser)}
	if !visit.NoReferrer {
		visit.Referrer = p.hosts[c.sheet][c.referrer]
	}
	p.hour.AddVisit(visit, uint64(c.count))
	if !p.described {
		return
	}
	p.hour.AddOS(c.platform>>4, uint64(c.count))
	if c.route != 0 {
		p.hour.AddRule(c.route-1, uint64(c.count))
	}
}

func weightOf(page *pb.ClickPage) int {
	weight := rowWeight + len(page.Totals) + 4*len(page.Owners)
	for _, hour := range page.Hours {
		weight += rowWeight + len(hour.Row)
	}
	return weight
}
