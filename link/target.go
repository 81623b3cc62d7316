package link

import "time"

// Target is all that is needed to answer a visitor. A Target is meant to be
// reused between requests, so that its Location keeps its capacity.
type Target struct {
	// Location is the destination, exactly as it goes into the header.
	Location []byte
	// Position identifies the link: its place in the order of creation.
	Position uint64
	// StartsAt and ExpiresAt are in Unix milliseconds, or zero for none.
	StartsAt, ExpiresAt int64
	// Owner stands for the link's account in the counts of clicks.
	Owner          uint32
	RedirectStatus uint16
	Marks          Marks
	// Preview is set when the path asked to see the destination and not to go there.
	Preview bool
	// Editable says that the destinations may change.
	Editable bool
	// CodeSegments is zero unless the path goes on after the code, and is to be forwarded. It then says how many of
	// the path's segments are the code.
	CodeSegments uint8
	// Rule is set once a visit has been matched against Rules: the one that won, from 1, or zero for none.
	Rule uint8
	// Rules are empty, or in the form that the Resolver's side compiled. They may share Location's memory.
	Rules []byte
}

// Marks are the reasons, other than time, why a link does not simply redirect.
type Marks uint8

// The marks that a link can carry.
const (
	MarkDeleted Marks = 1 << iota
	MarkBlocked
	MarkDisabled
	MarkFlagged
	MarkExhausted
	MarkLimited
	MarkPassword
	MarkForwardQuery
)

// Guarded reports whether the destination is only for those who get past a password or a click limit.
func (m Marks) Guarded() bool { return m&(MarkLimited|MarkPassword) != 0 }

// Status reports the status of a target that is not deleted. It reads the
// clock only for a link that has a start or an end.
func (t *Target) Status(now func() time.Time) Status {
	switch {
	case t.Marks&MarkBlocked != 0:
		return StatusBlocked
	case t.Marks&MarkDisabled != 0:
		return StatusDisabled
	case t.ExpiresAt != 0 && now().UnixMilli() >= t.ExpiresAt:
		return StatusExpired
	case t.Marks&MarkExhausted != 0:
		return StatusExhausted
	case t.StartsAt != 0 && now().UnixMilli() < t.StartsAt:
		return StatusScheduled
	case t.Marks&MarkFlagged != 0:
		return StatusFlagged
	default:
		return StatusActive
	}
}
