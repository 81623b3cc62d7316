package pb

import "github.com/skifflinks/skiff/link"

// NoSuchFeed is the answer for a name that no feed has.
func NoSuchFeed(name string) *link.Error {
	return link.Errorf(link.NotFound, "the cluster follows no feed named %.64q", name)
}

// Sources say who has put an entry on the blocklist. It stays there while any of them has it.
type Sources uint64

// ByHand is the source of what an admin adds. Each feed has a higher bit.
const ByHand Sources = 1

// Source returns the feed's own bit.
func (f *Feed) Source() Sources { return ByHand << f.Slot }
