package importer

import (
	"strings"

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
	// AnyCase makes every code match in any letter case.
	AnyCase bool
	// Editable and ForwardPath are given to every link that is made.
	Editable, ForwardPath bool
	// Update gives an editable link that exists its row's destination, and its rules if the row has any.
	Update bool
	// RateLimited, unless nil, is told each time that the import waits for the account's rate. Calls may overlap.
	RateLimited func(*link.Error)
	// AsParameters makes messages name query parameters, and not flags.
	AsParameters bool
}

// Check refuses options that no file or cluster could make right.
func (o *Options) Check() error {
	if order := dateOrder(o.DateOrder); order != "" && order != dayFirst && order != monthFirst {
		return invalid("%s is not a date order; use dmy or mdy", o.spell("date-order", o.DateOrder))
	}
	if _, err := o.mappings(); err != nil {
		return err
	}
	_, err := link.CleanTags(o.Tags)
	return err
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
