package importer

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/skifflinks/skiff/link"
)

// Options say how a file is imported. The zero value imports it as the caller's.
type Options struct {
	DryRun bool
	// Account owns every link, whoever the file names.
	Account string
	// Domain takes the place of the default domain.
	Domain string
	// MapDomains are each OLD=NEW: the links of the host OLD go to the domain NEW.
	MapDomains []string
	// Tags are added to every link.
	Tags []string
	// DateOrder is "dmy" or "mdy", for dates such as 03/04/2027. With "" the file has to tell.
	DateOrder string
	// TZ is the IANA zone of the times that have no offset, by default UTC.
	TZ string
	// Format is one of Formats, or "" if the content is to tell.
	Format string
	// Columns are each FIELD=NAME: the column NAME holds the field. Without a name, no column does.
	Columns []string
	// Sheet names one of a workbook's, which is needed if several have rows.
	Sheet string
	// MaxUnpackedBytes bounds what a workbook may unpack to, all of which is held in memory.
	MaxUnpackedBytes int64
	// AnyCase makes every code match in any letter case.
	AnyCase bool
	// Editable and ForwardPath are given to every link that is made.
	Editable, ForwardPath bool
	// Update gives an editable link that exists its row's destination, and its rules if the row has any.
	Update bool
	// RateLimited, unless nil, is told each time that the import waits for the account's rate. Calls may overlap.
	RateLimited func(*link.Error)
	// Progress, unless nil, is told of each row that is done.
	Progress func()
	// AsParameters makes messages name query parameters, and not flags.
	AsParameters bool
}

// Check refuses options that no file or cluster could make right.
func (o *Options) Check() error {
	if order := dateOrder(o.DateOrder); order != "" && order != dayFirst && order != monthFirst {
		return invalid("%s is not a date order; use dmy or mdy", o.spell("date-order", o.DateOrder))
	}
	if o.Format != "" && !slices.Contains(Formats, strings.ToLower(o.Format)) {
		return invalid("%s is not a format; use one of %s", o.spell("format", o.Format), strings.Join(Formats, ", "))
	}
	_, domainsErr := o.mappings()
	_, zoneErr := o.zone()
	_, columnsErr := o.namedColumns()
	_, tagsErr := link.CleanTags(o.Tags)
	return cmp.Or(domainsErr, zoneErr, columnsErr, tagsErr)
}

func (o *Options) zone() (*time.Location, error) {
	zone, err := time.LoadLocation(o.TZ)
	if err != nil || zone == time.Local {
		return nil, invalid("%.80s is not a time zone; give one such as Europe/Berlin", o.spell("tz", o.TZ))
	}
	return zone, nil
}

// mappings returns the new host for each old one.
func (o *Options) mappings() (map[string]string, error) {
	hosts := map[string]string{}
	for _, mapping := range o.MapDomains {
		from, to, _ := strings.Cut(mapping, "=")
		if from, to = hostOf(from), hostOf(to); from == "" || to == "" {
			return nil, invalid("%s does not name two hosts; write %s", o.spell("map-domain", mapping), o.spell("map-domain", "old.example=new.example"))
		}
		if earlier, repeated := hosts[from]; repeated && earlier != to {
			return nil, invalid("%s is mapped to both %s and %s; keep one", from, earlier, to)
		}
		hosts[from] = to
	}
	return hosts, nil
}

// spell writes an option as the user would give it.
func (o *Options) spell(flag, value string) string {
	if o.AsParameters {
		return strings.ReplaceAll(flag, "-", "_") + "=" + value
	}
	return "--" + flag + " " + value
}

func invalid(format string, args ...any) *link.Error {
	return link.Errorf(link.InvalidRequest, format, args...)
}
