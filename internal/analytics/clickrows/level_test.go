package clickrows

import (
	"slices"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/link"
)

func TestTheLevelOfARow(t *testing.T) {
	var builder HourBuilder
	builder.AddMinute(0, 1)
	builder.AddMinute(59, 300)
	builder.AddVisit(Visit{}, 1)
	builder.AddVisit(Visit{
		Referrer: strings.Repeat("a", MaxReferrerBytes), Country: [2]byte{'N', 'Z'}, Device: 15, Browser: 54,
	}, 300)
	hour := builder.Finish(nil)
	totals := Totals{Clicks: 301, Bots: 2}.Append(nil)
	row := func(body []byte, more ...byte) Row {
		return Row(nil).Append(3, slices.Concat(body, more))
	}
	for name, test := range map[string]struct{ got, want uint32 }{
		"no entries":               {Row(nil).HoursLevel(), 1},
		"every facet":              {row(hour).HoursLevel(), 1},
		"totals":                   {row(totals).TotalsLevel(), 1},
		"a rule":                   {row(hour, firstBrowser+browsers, 1).HoursLevel(), 2},
		"the last rule":            {row(hour, firstRule+link.MaxRules, 1).HoursLevel(), 2},
		"a system":                 {row(nil, firstDevice+devices, 1).HoursLevel(), 2},
		"the latest click":         {row(totals, 7).TotalsLevel(), 2},
		"a facet after rules":      {row(hour, firstRule+rules+1, 1).HoursLevel(), Undefined},
		"a facet after systems":    {row(nil, firstOS+systems, 1).HoursLevel(), Undefined},
		"a facet after minutes":    {row(nil, minutes, 1).HoursLevel(), Undefined},
		"an item without a count":  {row(hour, firstBrowser).HoursLevel(), Undefined},
		"a fourth total":           {row(totals, 7, 7).TotalsLevel(), Undefined},
		"a slot beyond the page":   {row(totals).Append(PageLinks, totals).TotalsLevel(), Undefined},
		"a body that is cut short": {row(totals)[:3].TotalsLevel(), Undefined},
	} {
		if test.got != test.want {
			t.Errorf("%s: the level is %d, want %d", name, test.got, test.want)
		}
	}
}
