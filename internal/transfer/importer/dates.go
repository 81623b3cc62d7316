package importer

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// dateOrder settles a date such as 03/04/2027.
type dateOrder string

const (
	dayFirst   dateOrder = "dmy"
	monthFirst dateOrder = "mdy"
)

var (
	// clock matches the time of day, with its zone, at the end of a date.
	clock       = regexp.MustCompile(`(?i)(?:T|,?\s+(?:at\s+)?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?\s*(?:([ap])\.?m\.?)?\s*(?:Z|UTC|GMT)?\s*(?:([+-])(\d\d?):?(\d\d)?)?(?:\s+UTC)?$`)
	zoneOfClock = regexp.MustCompile(`(?i)Z|UTC|GMT|[+-]`)
	// yearLast matches the dates whose first two numbers could be either way round.
	yearLast = regexp.MustCompile(`^(\d\d?)([/.-]) ?(\d\d?)[/.-] ?(\d{4}|\d\d)$`)
	weekday  = regexp.MustCompile(`(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\s+`)
	ordinal  = regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b`)

	dateLayouts = []string{"2006 1 2", "20060102", "Jan 2 2006", "January 2 2006", "2 Jan 2006", "2 January 2006", "2 Jan 06", "2006 Jan 2"}
	// spreadsheetEpoch is day zero of the numbers that spreadsheets keep dates as.
	spreadsheetEpoch = time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
)

// calendar reads dates, and notes what they tell about the order of day and month.
type calendar struct {
	// order is "" while it is not known. An ambiguous date is then read day first.
	order dateOrder
	// zone is that of the times without an offset, and epoch is day zero of the file's day numbers.
	zone  *time.Location
	epoch time.Time
	// The first date of each kind, with its line, or "". A local one is a link's start or end, and has no offset.
	onlyDayFirst, onlyMonthFirst, ambiguous, local string
}

func example(cell string, line int) string { return fmt.Sprintf("%.40q on line %d", cell, line) }

// parse reads a time, and reports whether it had no offset. Zero, as products write "never", gives the zero time.
func (c *calendar) parse(cell string, line int) (_ time.Time, isLocal, ok bool) {
	if isAbsent(cell) || cell == "0" || strings.HasPrefix(cell, "0000-00-00") || strings.HasPrefix(cell, "0001-01-01") {
		return time.Time{}, false, true
	}
	parsed, isLocal, ok := parseISO(cell)
	if !ok {
		parsed, isLocal, ok = c.parseNumber(cell)
	}
	if !ok {
		parsed, ok = c.parseWritten(cell, line)
		isLocal = !zoneOfClock.MatchString(clock.FindString(strings.Join(strings.Fields(cell), " ")))
	}
	if isLocal {
		hour, minute, second := parsed.Clock()
		parsed = time.Date(parsed.Year(), parsed.Month(), parsed.Day(), hour, minute, second, parsed.Nanosecond(), c.zone)
	}
	return parsed.UTC(), isLocal, ok && inRange(parsed)
}

// parseISO spares the dates that products write the search for their spelling.
func parseISO(cell string) (_ time.Time, isLocal, ok bool) {
	layout := time.RFC3339
	switch {
	case len(cell) == len(time.DateOnly):
		layout = time.DateOnly
	case len(cell) == len(time.DateTime):
		layout = time.DateTime
	case strings.HasSuffix(cell, "+0000"):
		layout = "2006-01-02T15:04:05-0700"
	}
	parsed, err := time.Parse(layout, cell)
	return parsed, layout == time.DateOnly || layout == time.DateTime, err == nil
}

// inRange reports whether a link can hold a time.
func inRange(t time.Time) bool { return t.Unix() >= 0 && t.UTC().Year() <= 9999 }

// parseNumber tells a spreadsheet's days, Unix seconds and Unix milliseconds apart by their size.
func (c *calendar) parseNumber(cell string) (_ time.Time, isLocal, ok bool) {
	number, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	switch {
	case err != nil:
		return time.Time{}, false, false
	case number >= 3e4 && number < 1e5:
		return c.epoch.Add(time.Duration(math.Round(number*86400)) * time.Second), true, true
	case number >= 1e8 && number < 1e11:
		return time.UnixMilli(int64(math.Round(number * 1000))), false, true
	default:
		return time.UnixMilli(int64(number)), false, number >= 1e11 && number < 1e13
	}
}

func (c *calendar) parseWritten(cell string, line int) (time.Time, bool) {
	date := strings.Join(strings.Fields(cell), " ")
	var sinceMidnight time.Duration
	if match := clock.FindStringSubmatch(date); match != nil {
		var ok bool
		if sinceMidnight, ok = parseClock(match); !ok {
			return time.Time{}, false
		}
		date = strings.TrimSuffix(date, match[0])
	}
	if match := yearLast.FindStringSubmatch(date); match != nil {
		day, month := c.dayAndMonth(match, cell, line)
		parsed, err := time.Parse("2 1 "+"2006"[4-len(match[4]):], day+" "+month+" "+match[4])
		return parsed.Add(sinceMidnight), err == nil
	}
	date = ordinal.ReplaceAllString(weekday.ReplaceAllString(date, ""), "$1")
	date = strings.Join(strings.FieldsFunc(date, func(r rune) bool { return strings.ContainsRune(" ,./-", r) }), " ")
	for _, layout := range dateLayouts {
		if parsed, err := time.Parse(layout, strings.Replace(date, "Sept ", "Sep ", 1)); err == nil {
			return parsed.Add(sinceMidnight), true
		}
	}
	return time.Time{}, false
}

// parseClock returns how long after the date's midnight in UTC a match of clock is.
func parseClock(match []string) (time.Duration, bool) {
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // zero for a part that is left out
		return n
	}
	hour, minute, second := number(match[1]), number(match[2]), number(match[3])
	valid := hour < 24 && minute < 60 && second < 60 && number(match[7]) < 24 && number(match[8]) < 60
	if half := strings.ToLower(match[5]); half != "" {
		valid, hour = valid && hour <= 12, hour%12
		if half == "p" {
			hour += 12
		}
	}
	offset := number(match[7])*60 + number(match[8])
	if match[6] == "-" {
		offset = -offset
	}
	return time.Duration((hour*60+minute-offset)*60+second)*time.Second + time.Duration(number((match[4] + "000000000")[:9])), valid
}

// dayAndMonth orders a match of yearLast. No country writes the month first with dots.
func (c *calendar) dayAndMonth(match []string, cell string, line int) (day, month string) {
	first, _ := strconv.Atoi(match[1])
	second, _ := strconv.Atoi(match[3])
	note := func(first *string) {
		if *first == "" {
			*first = example(cell, line)
		}
	}
	order := c.order
	switch {
	case first > 12 && first <= 31 && second <= 12:
		note(&c.onlyDayFirst)
	case second > 12 && second <= 31 && first <= 12:
		if note(&c.onlyMonthFirst); order == "" {
			order = monthFirst
		}
	case first != second && first <= 12 && second <= 12 && match[2] != ".":
		note(&c.ambiguous)
	}
	if order == monthFirst {
		return match[3], match[1]
	}
	return match[1], match[3]
}

// settle fixes the order from the dates that were read, or refuses a file in which it matters and cannot be told.
func (c *calendar) settle(options *Options, warn *warnings) error {
	if c.local != "" && options.TZ == "" {
		warn.addf("Times without an offset, such as %s, are read as UTC. If they are local, give %s or the like.",
			c.local, options.spell("tz", "Europe/Berlin"))
	}
	switch {
	case c.order != "" || c.ambiguous == "":
	case c.onlyDayFirst != "" && c.onlyMonthFirst == "":
		c.order = dayFirst
		warn.addf("Dates are read with the day first, because of %s.", c.onlyDayFirst)
	case c.onlyMonthFirst != "" && c.onlyDayFirst == "":
		c.order = monthFirst
		warn.addf("Dates are read with the month first, because of %s.", c.onlyMonthFirst)
	default:
		return invalid("the date %s is ambiguous; give %s if the day comes first, or %s if the month does",
			c.ambiguous, options.spell("date-order", string(dayFirst)), options.spell("date-order", string(monthFirst)))
	}
	return nil
}
