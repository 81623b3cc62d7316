package importer

import (
	"context"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/link"
)

// rehearsal remembers for a dry run what its earlier calls would have stored, so that its numbers are those of the real run.
// The cluster forgets each call. So batches must be sent one at a time.
type rehearsal struct {
	claims *claims
	// aliases counts the codes that would have been made, if the account's quota applies to them.
	hasQuota bool
	aliases  int
	// forwarders has the line of each link that forwards paths, by its domain and code.
	forwarders map[uint64]int
}

func (i *Import) newRehearsal() *rehearsal {
	hasQuota := !i.caller.Admin || i.caller.Role == link.RoleContributor
	return &rehearsal{claims: i.newClaims(), hasQuota: hasQuota, forwarders: map[uint64]int{}}
}

func (r *rehearsal) send(ctx context.Context, b *batch, cluster Cluster, options *Options) error {
	b.waiting = slices.DeleteFunc(b.waiting, func(l *candidate) bool {
		l.result = r.answer(l)
		return !l.isWaiting()
	})
	sent := slices.Clone(b.waiting)
	b.earlierAliases = r.aliases
	if err := b.send(ctx, cluster, options); err != nil {
		return err
	}
	for _, l := range sent {
		// This names the line, where the cluster would speak of a link that does not exist.
		if l.result.Outcome == link.ImportCreated || l.result.Error != nil && l.result.Reason == link.AliasTaken {
			if own := r.answer(l); own != (link.ImportResult{}) {
				l.result = own
			}
		}
		r.note(l)
	}
	return nil
}

// answer returns the zero result for a link that no earlier one stands in the way of.
func (r *rehearsal) answer(l *candidate) link.ImportResult {
	code := l.record.Code
	for end := strings.LastIndexByte(code, '/'); end > 0; end = strings.LastIndexByte(code[:end], '/') {
		if line, isAbove := r.forwarders[r.forwarderKey(l, code[:end])]; isAbove {
			return link.ImportResult{Error: link.Errorf(link.AliasTaken, "the code is beneath that of line %d, which forwards paths", line)}
		}
	}
	return r.claims.answer(l)
}

func (r *rehearsal) note(l *candidate) {
	if l.result.Outcome != link.ImportCreated || l.record.Code == "" {
		return
	}
	r.claims.add(l)
	if r.hasQuota {
		r.aliases++
	}
	if l.record.ForwardPath {
		r.forwarders[r.forwarderKey(l, l.record.Code)] = l.line
	}
}

func (r *rehearsal) forwarderKey(l *candidate, code string) uint64 {
	return maphash.Comparable(r.claims.seed, [...]string{l.record.Domain, strings.ToLower(code)})
}
