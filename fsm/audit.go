package fsm

import (
	"fmt"
	"strings"
	"time"

	"github.com/skifflinks/skiff/internal/pb"
)

// audit adds to the trail. An event's wording is state, so it changes only with the format level.
func (a *applier) audit(event *pb.Event) {
	a.progress.LastEvent++
	event.Id = a.progress.LastEvent
	event.Time = a.progress.Time
	event.Actor = a.actor
	a.tx.PutEvent(event)
	if a.settings.PurgeUrl == "" {
		a.progress.LastPurged = event.Id
	}
}

// changes describes a change for the audit trail.
type changes []string

// note quotes with fixed rules, since strconv's depend on the Unicode version of the build.
func (c *changes) note(field, value string) {
	if value == "" || strings.ContainsAny(value, ` "`) {
		value = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
	}
	*c = append(*c, field+"="+value)
}

func (c changes) String() string { return strings.Join(c, " ") }

// assign sets a field to a value if there is one, and notes that.
func assign[T bool | uint32 | int64 | string](c *changes, name string, field, value *T) {
	if value != nil {
		*field = *value
		c.note(name, fmt.Sprint(*value))
	}
}

// assignTime is assign for a time, of which zero is never.
func assignTime(c *changes, name string, field, value *int64) {
	if value == nil {
		return
	}
	*field = *value
	text := "never"
	if *value != 0 {
		text = time.UnixMilli(*value).UTC().Format(time.RFC3339)
	}
	c.note(name, text)
}
