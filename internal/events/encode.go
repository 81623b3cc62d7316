package events

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/skifflinks/skiff/fsm"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/visit/visitor"
	"github.com/skifflinks/skiff/link"
)

const timeLayout = "2006-01-02T15:04:05.000Z"

// encoder writes clicks as link.WebhookEvent, by hand: encoding/json would cost a sixth of a redirect for each.
type encoder struct {
	// run is random, and count numbers the clicks within it.
	run   string
	count uint64
	// timeText is that of the latest click's time, which the next one often shares.
	time     int64
	timeText []byte
	event    []byte
}

// linkFields returns the fields that all of a link's clicks share. They alone can hold what needs escaping.
func linkFields(settings *pb.Settings, clicked *pb.Link) []byte {
	object, _ := json.Marshal(struct { // strings always encode
		Account string   `json:"account"`
		Code    string   `json:"code"`
		Domain  string   `json:"domain"`
		Tags    []string `json:"tags"`
	}{clicked.Account, clicked.Code, pb.HostOf(settings.BaseOf(clicked.Domain)), append([]string{}, clicked.Tags...)})
	return object[1 : len(object)-1]
}

// click returns an event with a new id. It is valid until the next.
func (e *encoder) click(c *click, linkFields []byte) []byte {
	if c.Time != e.time || e.timeText == nil {
		e.time = c.Time
		e.timeText = time.UnixMilli(c.Time).UTC().AppendFormat(e.timeText[:0], timeLayout)
	}
	e.count++
	event := append(append(e.event[:0], `{"id":"evt_`...), e.run...)
	event = strconv.AppendUint(append(event, '_'), e.count, 36)
	event = append(append(event, `","type":"`+link.EventClicked+`","time":"`...), e.timeText...)
	event = append(append(event, `",`...), linkFields...)
	event = strconv.AppendBool(append(event, `,"bot":`...), c.Traits.Kind != visitor.Person)
	event = append(append(event, `,"referrer":"`...), c.Referrer[:c.ReferrerSize]...)
	event = append(event, `","country":"`...)
	if c.Traits.Country != [2]byte{} {
		event = append(event, c.Traits.Country[:]...)
	}
	event = append(append(event, `","device":"`...), c.Traits.Device.String()...)
	event = append(append(event, `","os":"`...), c.Traits.OS.String()...)
	event = append(append(event, `","browser":"`...), c.Traits.Browser.String()...)
	event = append(event, '"')
	if c.Rule != 0 {
		event = strconv.AppendUint(append(event, `,"rule":`...), uint64(c.Rule), 10)
	}
	event = append(event, '}')
	e.event = event
	return event
}

// encodeNotice takes the id from the change's place in the log, so that it is the same if the entry is applied again.
// The time keeps it apart from those of a cluster that was restored, whose log starts over.
func encodeNotice(settings *pb.Settings, notice fsm.Notice) []byte {
	event := link.WebhookEvent{
		ID:   fmt.Sprintf("evt_%x_%x_%x", notice.Time, notice.Index, notice.Ordinal),
		Type: notice.Type, Time: time.UnixMilli(notice.Time).UTC(), Account: notice.Link.Account,
		Code: notice.Link.Code, Domain: pb.HostOf(settings.BaseOf(notice.Link.Domain)),
		Tags: append([]string{}, notice.Link.Tags...), LongURL: notice.Link.LongUrl,
	}
	for _, field := range notice.Fields {
		event.Fields = append(event.Fields, strings.TrimSuffix(field, "_hash"))
	}
	encoded, _ := json.Marshal(event) // the leader's clock is within the years that JSON has
	return encoded
}
