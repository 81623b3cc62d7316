package admission

import (
	"cmp"
	"time"

	"github.com/skifflinks/skiff/link"
)

// Nominal costs, in the CPU time of an ordinary core. Only their proportions
// matter, since the meter scales them all by what the process really uses.
const (
	costOfRequest     = 40 * time.Microsecond
	costOfBulkRequest = time.Millisecond
	costOfBodyByte    = 100 * time.Nanosecond
	costOfAnswerByte  = 10 * time.Nanosecond
	costOfEntry       = 300 * time.Microsecond
	costOfAppliedByte = 80 * time.Nanosecond

	// CostOfLink is for a link that is read from a file or written to one.
	CostOfLink = 15 * time.Microsecond
	// CostOfCopiedByte is for a byte of a snapshot, which is copied as it is.
	CostOfCopiedByte = 3 * time.Nanosecond
	// CostOfRecord is for a record of the state that is hashed or backed up.
	CostOfRecord = 500 * time.Nanosecond
)

// What requests hold in memory at their peak.
const (
	// A body is there as it came, decoded, as commands, as a proposal, and again in the answer.
	bodyCopies = 8
	// An answer is there as records, as the API's types, and encoded in a buffer that grows by doubling.
	answerCopies = 4
	// batchMemory is for a full batch of the shortest links, whose body says little about it.
	batchMemory = 4 << 20
	// smallMemory is not counted. The limit on connections bounds it.
	smallMemory = 128 << 10

	// largestItem is about the largest link in an answer.
	largestItem = link.MaxURLBytes + 2<<10
	// smallPage is the most items of a page that is not bulk work.
	smallPage = 100
)

// Work describes a request by what is known before it is read.
type Work struct {
	Class Class
	// Body and Answer are the most bytes that each can have. Answer is zero where it is small, or follows from the body.
	Body, Answer int
}

// Page is the work of listing up to so many items, or with zero the default number.
func Page(limit int) Work {
	limit = min(max(cmp.Or(limit, smallPage/2), 1), link.MaxPageSize)
	work := Work{Class: Read, Answer: min(limit*largestItem, link.MaxBulkBodyBytes)}
	if limit > smallPage {
		work.Class = BulkRead
	}
	return work
}

// Report is the work of a read that may fill the largest answer, such as statistics.
func Report() Work { return Work{Class: BulkRead, Answer: link.MaxBulkBodyBytes} }

func (w Work) cost() time.Duration {
	cost := costOfRequest
	if w.Class.isBulk() {
		cost = costOfBulkRequest
	}
	return cost + time.Duration(w.Body)*costOfBodyByte
}

func (w Work) memory() int64 {
	memory := int64(w.Body)*bodyCopies + int64(w.Answer)*answerCopies
	if w.Class == BulkWrite {
		memory += batchMemory
	}
	// A takedown must not wait behind a flood of batches.
	isTakedown := w.Class == Urgent && w.Body <= link.MaxBodyBytes && w.Answer == 0
	if memory <= smallMemory || isTakedown {
		return 0
	}
	return memory
}

// Picture is the work of drawing a QR code, or of sending a small file. The largest code takes 16 MiB to draw, but only for
// as long as it has a core.
func Picture() Work { return Work{Class: BulkRead, Answer: 512 << 10} }
