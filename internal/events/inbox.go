package events

import (
	"sync"

	"github.com/skifflinks/skiff/fsm"
	"github.com/skifflinks/skiff/internal/analytics/clickrows"
	"github.com/skifflinks/skiff/internal/analytics/clicks"
	"github.com/skifflinks/skiff/link"
)

// maxWaiting bounds the clicks, and the changes, that wait for the hub: over a second of what a core can redirect.
const maxWaiting = 1 << 17

type click = clicks.Click

// inbox is where redirects and the state machine leave events, without waiting for more than its lock.
type inbox struct {
	mu sync.Mutex
	post
}

// post is what an inbox holds.
type post struct {
	clicks  []click
	notices []fsm.Notice
	// refused counts those for which there was no room.
	refused map[refusal]int64
}

type refusal struct {
	owner     uint32
	eventType string
}

func (i *inbox) addClick(clicked *click) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if len(i.clicks) < maxWaiting {
		i.clicks = append(i.clicks, *clicked)
	} else {
		i.refuse(refusal{clicked.Owner, link.EventClicked})
	}
}

func (i *inbox) addNotice(notice fsm.Notice) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if len(i.notices) < maxWaiting {
		i.notices = append(i.notices, notice)
	} else {
		i.refuse(refusal{clickrows.Owner(notice.Link.Account), notice.Type})
	}
}

func (p *post) refuse(what refusal) {
	if p.refused == nil {
		p.refused = map[refusal]int64{}
	}
	p.refused[what]++
}

// take empties the inbox, which goes on in the memory of clicks that were taken before.
func (i *inbox) take(spent []click) post {
	i.mu.Lock()
	defer i.mu.Unlock()
	taken := i.post
	i.post = post{clicks: spent[:0]}
	return taken
}
