// Package format is the gate between releases. It says which format level a
// proposal needs, from the options in the .proto files, and which behaviour
// belongs to which level. A release may differ from the one before it only
// in what a higher level allows.
package format

import (
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// First is the level of all that has no option.
const First = 1

// Level returns the level in force under some settings, which may be nil.
func Level(settings *pb.Settings) uint32 { return max(settings.GetFormatLevel(), First) }

// Feature is behaviour that starts at a level. Every new effect of an old command must depend on one.
type Feature uint32

const (
	// CredentialsInLog has commands carry their credential, which the state machine checks.
	CredentialsInLog Feature = 2
	// OperationsAudited adds changes of membership, backups and exports to the audit trail.
	OperationsAudited Feature = 2
	// LinksByNumber stores a link with a generated code under that code's number.
	LinksByNumber Feature = 2
	// LinksReused lets a create ask for an existing link.
	LinksReused Feature = 2
	// SearchIndexed lets a node keep a search index beside its state.
	SearchIndexed Feature = 2
	// AccountsAudited notes in an event which accounts it concerns.
	AccountsAudited Feature = 2
	// KeyUseRecorded has nodes report which keys are used.
	KeyUseRecorded Feature = 2
	// People lets people be members of accounts.
	People Feature = 2
	// LinksBinned keeps a deleted link for a while, so that it can be restored.
	LinksBinned Feature = 2
	// HistoryKept notes each change to a link beside it.
	HistoryKept Feature = 2
	// BasePaths lets a base URL have a path.
	BasePaths Feature = 2
	// ClicksUsedOnce lets a form be sent twice for one click.
	ClicksUsedOnce Feature = 2
	// ClicksDescribed adds the system and the rule to an hour of clicks, and the latest click to a link's totals.
	ClicksDescribed Feature = 2
	// ClicksSummed keeps a sum of each account's clicks.
	ClicksSummed Feature = 2
	// ClashesExplained has the refusal of an imported code say how the link that has it differs.
	ClashesExplained Feature = 2
	// EntriesNamed has the audit trail name every entry that an admin blocks or unblocks.
	EntriesNamed Feature = 2
	// CertificatesKept lets the cluster order certificates.
	CertificatesKept Feature = 2
)

// In reports whether a cluster with these settings has the feature.
func (f Feature) In(settings *pb.Settings) bool { return Level(settings) >= uint32(f) }

// Check returns nil if a cluster at one level may use what needs another, and else the answer to the call.
func Check(needed, level uint32) *link.Error {
	if needed <= level {
		return nil
	}
	return link.Errorf(link.Conflict, "this needs format level %d, and the cluster is at %d; "+
		"once every node runs the new release, run: skiff cluster finalize-upgrade", needed, level)
}
