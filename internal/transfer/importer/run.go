package importer

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/skifflinks/skiff/link"
)

const (
	// batchesInFlight hides the time that a batch spends being replicated.
	batchesInFlight = 4
	// maxOrderedRows is the size up to which links are made strictly in order, and maxSortedBytes that of a file which is
	// held in memory to be put in order.
	maxOrderedRows = 50_000
	maxSortedBytes = 64 << 20
)

// Run imports the file, and calls each for every row in order. With an error
// it returns the report so far; running the import again finishes it.
func (i *Import) Run(ctx context.Context, each func(Outcome) error) (Report, error) {
	report := Report{Format: i.file.format(), DryRun: i.options.DryRun, Warnings: i.warnings, Problems: []Problem{}}
	if i.survey.product != nil {
		report.Format = i.survey.product.name
	}
	if i.options.DryRun {
		report.Columns = i.survey.columns
	}
	if err := i.makeAccounts(ctx); err != nil {
		return report, err
	}
	rows := preparer{Import: i, repeats: map[uint64]int{}, claims: i.newClaims()}
	inFileOrder := func(visit func(*row) error) error {
		return i.file.each(func(e *entry) error {
			next := understand(e, &i.dates)
			rows.prepare(next)
			report.sample(next)
			return visit(next)
		})
	}
	deliver := func(done *row) error { return each(report.count(done)) }
	send := i.send
	if i.sorts() {
		send = i.sendByCreation
	}
	err := send(ctx, inFileOrder, deliver)
	return report, err
}

// rowSource visits rows until visit fails.
type rowSource func(visit func(*row) error) error

// send hands on each row once its links have their results.
func (i *Import) send(ctx context.Context, rows rowSource, deliver func(*row) error) error {
	ctx, cancel := context.WithCancel(ctx)
	line := pipeline{width: 1, send: func(b *batch) error { return b.send(ctx, i.cluster, &i.options) }}
	line.deliver = func(done *row) error {
		if i.options.Progress != nil {
			i.options.Progress()
		}
		return deliver(done)
	}
	defer line.abandon()
	defer cancel()
	switch {
	case i.options.DryRun:
		earlier := i.newRehearsal()
		line.send = func(b *batch) error { return earlier.send(ctx, b, i.cluster, &i.options) }
	// An export lists links in the order of their making, and Skiff's own should come out again as it went in.
	case i.survey.rows > maxOrderedRows && i.survey.product != skiff:
		line.width = batchesInFlight
	}
	filling := &batch{}
	err := rows(func(next *row) error {
		if !filling.add(next) {
			if err := line.launch(filling); err != nil {
				return err
			}
			filling = &batch{}
			filling.add(next)
		}
		return ctx.Err()
	})
	if err == nil {
		err = line.launch(filling)
	}
	if err == nil {
		err = line.land(0)
	}
	return err
}

// sorts reports whether links are made in the order of their dates, which lists then show. Where links forward paths, the
// order decides which are made, and stays the file's.
func (i *Import) sorts() bool {
	found := i.survey
	fits := found.rows <= maxOrderedRows && i.size <= maxSortedBytes
	return found.isOutOfOrder && found.product != skiff && fits && !found.forwardsPaths && !i.options.ForwardPath
}

// sendByCreation is send with the oldest link first. Of two rows that want one code, the first in the file still has it.
func (i *Import) sendByCreation(ctx context.Context, rows rowSource, deliver func(*row) error) error {
	var all []*row
	turns, twinsTurns := map[*row]int64{}, map[uint64]int64{}
	err := rows(func(next *row) error {
		turn := int64(math.MaxInt64) // a link without a date is created now
		if created := next.links[0].record.CreatedAt; !created.IsZero() {
			turn = created.UnixMilli()
		}
		for _, l := range next.links {
			turn = max(turn, twinsTurns[l.twins])
		}
		for _, l := range next.links {
			if l.twins != 0 {
				twinsTurns[l.twins] = turn
			}
		}
		turns[next] = turn
		all = append(all, next)
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	oldestFirst := func(visit func(*row) error) error {
		for _, next := range slices.SortedStableFunc(slices.Values(all), func(a, b *row) int { return cmp.Compare(turns[a], turns[b]) }) {
			if err := visit(next); err != nil {
				return err
			}
		}
		return nil
	}
	isDone := map[*row]bool{}
	err = i.send(ctx, oldestFirst, func(done *row) error {
		isDone[done] = true
		return nil
	})
	for _, next := range all {
		if isDone[next] {
			if err := deliver(next); err != nil {
				return err
			}
		}
	}
	return err
}

func (i *Import) makeAccounts(ctx context.Context) error {
	if i.options.DryRun {
		return nil
	}
	for _, name := range i.newAccounts {
		// The rows of an account with an impossible name fail by themselves.
		_, _, err := i.cluster.CreateAccount(ctx, name, link.AccountPatch{})
		if reason := link.ReasonOf(err); err != nil && reason != link.Conflict && reason != link.InvalidRequest {
			return fmt.Errorf("make the account %s: %w", name, err)
		}
	}
	return nil
}
