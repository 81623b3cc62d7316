package importer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skifflinks/skiff/link"
)

const (
	// patience is how often in a row a cluster may be unavailable: enough for an election or a restart.
	patience   = 5
	retryPause = time.Second
)

// batch is consecutive rows, whose links fit one call.
type batch struct {
	rows []*row
	// waiting are the links without a result.
	waiting []*candidate
	bytes   int
	// dependent makes the batch wait for all before it.
	dependent bool
	// earlierAliases is as in link.ImportOptions.
	earlierAliases int
	done           chan error
}

// sizeOf is at least the size of a record in JSON, where a byte can take six.
func sizeOf(r *link.Record) int {
	const namesAndNumbers = 1024
	size := len(r.Code) + len(r.Domain) + len(r.LongURL) + len(r.Account) + len(r.CreatedBy) + len(r.Moderation) + len(r.Title) + len(r.PasswordHash) + len(r.ImportID)
	for _, tag := range r.Tags {
		size += len(tag) + 1
	}
	for _, rule := range r.Rules {
		size += len(rule.LongURL) + len(rule.When.String()) + len("when long_url")
	}
	return 6*size + namesAndNumbers
}

// add takes a row unless the batch is full. Cells count too, which bounds the memory of a batch.
func (b *batch) add(next *row) bool {
	size := 0
	for _, cell := range next.cells {
		size += len(cell) + 16
	}
	for i := range next.links {
		size += sizeOf(&next.links[i].record)
	}
	if len(b.rows) > 0 && (max(len(b.rows), len(b.waiting))+len(next.links) > link.MaxBatchLinks || b.bytes+size > link.MaxBulkBodyBytes) {
		return false
	}
	b.rows = append(b.rows, next)
	b.bytes += size
	b.dependent = b.dependent || next.dependent
	for i := range next.links {
		if l := &next.links[i]; l.isWaiting() {
			b.waiting = append(b.waiting, l)
		}
	}
	return true
}

// send gives every link its result. It waits out a rate limit for as long as that takes.
func (b *batch) send(ctx context.Context, cluster Cluster, options *Options) error {
	for failures := 0; len(b.waiting) > 0; {
		before := len(b.waiting)
		err := b.attempt(ctx, cluster, link.ImportOptions{DryRun: options.DryRun, Update: options.Update, EarlierAliases: b.earlierAliases})
		if err == nil {
			continue
		}
		pause := retryPause
		refusal, refused := errors.AsType[*link.Error](err)
		switch {
		case refused && refusal.Reason == link.RateLimited:
			failures, pause = 0, max(refusal.RetryAfter, retryPause)
			if options.RateLimited != nil {
				options.RateLimited(refusal)
			}
		case len(b.waiting) < before:
			failures = 0
		case refused && refusal.Reason != link.Unavailable, failures == patience:
			return err
		default:
			failures++
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// attempt makes one call. It returns why links are still waiting, if the call left any without a result.
func (b *batch) attempt(ctx context.Context, cluster Cluster, options link.ImportOptions) (err error) {
	var records []link.Record
	// The links of one row can be more than a call takes.
	for i, size := 0, 0; i < len(b.waiting); i++ {
		if size += sizeOf(&b.waiting[i].record); size > link.MaxBulkBodyBytes && i > 0 {
			break
		}
		records = append(records, b.waiting[i].record)
	}
	results, unconfirmed, err := cluster.ImportWith(ctx, records, options)
	if err != nil {
		return err
	}
	if len(results) != len(records) {
		return fmt.Errorf("the cluster answered for %d of %d links", len(results), len(records))
	}
	var again []*candidate
	for i, result := range results {
		if result.Error != nil && (result.Reason == link.RateLimited || result.Reason == link.Unavailable) {
			again, err = append(again, b.waiting[i]), result.Error
		} else {
			b.waiting[i].result = result
			b.waiting[i].unconfirmed = unconfirmed
		}
	}
	b.waiting = append(again, b.waiting[len(results):]...)
	return err
}

// pipeline keeps some batches in flight, and hands on their rows in the order of the file.
type pipeline struct {
	send    func(*batch) error
	deliver func(*row) error
	width   int
	flying  []*batch
}

func (p *pipeline) launch(next *batch) error {
	room := p.width - 1
	if next.dependent {
		room = 0
	}
	if err := p.land(room); err != nil {
		return err
	}
	next.done = make(chan error, 1)
	p.flying = append(p.flying, next)
	go func() { next.done <- p.send(next) }()
	return nil
}

// land waits until only so many batches are in flight.
func (p *pipeline) land(left int) error {
	for len(p.flying) > left {
		oldest := p.flying[0]
		p.flying = p.flying[1:]
		if err := <-oldest.done; err != nil {
			return err
		}
		for _, done := range oldest.rows {
			if err := p.deliver(done); err != nil {
				return err
			}
		}
	}
	return nil
}

// abandon waits for the batches in flight, whose context must have ended.
func (p *pipeline) abandon() {
	for _, b := range p.flying {
		<-b.done // an earlier error is what stopped the import
	}
}
