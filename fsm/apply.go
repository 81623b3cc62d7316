package fsm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/format"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

// Entry is one committed entry of the log.
type Entry struct {
	Index, Term uint64
	// Data is an encoded pb.Entry, unless Membership is set.
	Data []byte
	// Membership marks an entry of the consensus layer, which is stored unread.
	Membership bool
}

// applier is one store transaction, and the state as it has changed so far.
type applier struct {
	state
	tx       *store.Tx
	recent   *recentLinks
	path     link.Path
	accounts map[string]*pb.Account
	// authorized holds the credentials that have been checked since the last command other than a create.
	authorized map[credentialKey]bool
	// lastAuthorized is the latest of them, which the creates of a batch share.
	lastAuthorized *pb.Credential
	// clientSession belongs to the proposal at hand, and importedClicks are the totals that it has brought so far.
	clientSession  *pb.Session
	importedClicks []*pb.ClickPage
	// proposer is the node that it came from.
	proposer string
	notices  []Notice
	// actor asked for the command at hand.
	actor *pb.Actor
	// changed holds the skeletons whose cached links are now wrong.
	changed    []string
	changedAll bool
	// halt is why this node must not apply the entry at hand.
	halt error
	// pin asks for the state to be kept as it is after the entry at hand.
	pin bool
}

// Apply applies entries in order, skipping those that it has applied before,
// and returns for each the outcomes of its proposals. A bad command is a
// refusal in its result. An error means that this node can go no further: its
// disk failed, and the state is that of an earlier entry; or it is a *HaltError,
// such as one for ErrNewerFormat, and the state is that of the entry before.
func (m *Machine) Apply(entries []Entry) ([][]*pb.Outcome, error) {
	outcomes := make([][]*pb.Outcome, len(entries))
	next := slices.IndexFunc(entries, func(entry Entry) bool { return entry.Index > m.Applied() })
	for next >= 0 && next < len(entries) {
		count, err := m.transact(entries[next:], outcomes[next:])
		if _, halted := errors.AsType[*HaltError](err); halted {
			// The entries before it were discarded with the transaction. Their links must still be served.
			_, earlier := m.Apply(entries[next : next+count])
			return nil, cmp.Or(earlier, err)
		}
		if err != nil {
			return nil, err
		}
		next += count
	}
	return outcomes, nil
}

// transact applies the first entries in one transaction, and fills in their
// outcomes. It returns how many: with a *HaltError, how many of those that it discarded are sound.
func (m *Machine) transact(entries []Entry, outcomes [][]*pb.Outcome) (count int, err error) {
	a := m.newApplier()
	err = m.store.Update(func(tx *store.Tx) (err error) {
		defer a.haltOnPanic(&err)
		a.tx = tx
		for ; count < len(entries) && !a.pin; count++ {
			outcomes[count] = a.applyEntry(entries[count])
			if a.halt != nil {
				return &HaltError{Index: entries[count].Index, Cause: a.halt}
			}
		}
		tx.PutProgress(a.progress)
		return nil
	})
	if err != nil {
		return count, err
	}
	if err := m.markApplied(a); err != nil {
		return 0, err
	}
	return count, nil
}

// markApplied makes a committed transaction count as applied.
func (m *Machine) markApplied(a *applier) (err error) {
	defer a.haltOnPanic(&err)
	if a.pin {
		if err := m.pins.add(a.progress.Index, m.store); err != nil {
			return err
		}
	}
	m.advance(a.state, a.changed, a.changedAll)
	if listen := m.listener.Load(); listen != nil && a.notices != nil {
		(*listen)(a.notices)
	}
	return nil
}

func (m *Machine) newApplier() *applier {
	a := &applier{
		state: *m.state.Load(), recent: m.recent,
		accounts: map[string]*pb.Account{}, authorized: map[credentialKey]bool{},
	}
	a.progress = proto.CloneOf(a.progress)
	return a
}

func (a *applier) applyEntry(entry Entry) []*pb.Outcome {
	a.progress.Index = entry.Index
	a.progress.Term = entry.Term
	if entry.Membership {
		a.progress.Membership = entry.Data
		a.progress.MembershipIndex = entry.Index
		return nil
	}
	var decoded pb.Entry
	a.halt = cmp.Or(decode(entry.Data, &decoded), format.CheckEntry(entry.Data))
	if a.halt != nil {
		return nil
	}
	a.progress.Time = decoded.Time
	a.progress.LatestTime = max(a.progress.LatestTime, decoded.Time)
	outcomes := make([]*pb.Outcome, len(decoded.Proposals))
	for i, proposal := range decoded.Proposals {
		outcomes[i] = a.applyProposal(proposal)
		if a.halt != nil {
			return nil
		}
	}
	return outcomes
}

func decode(encoded []byte, into proto.Message) error {
	if err := proto.Unmarshal(encoded, into); err != nil {
		return fmt.Errorf("it does not decode (%w)", err)
	}
	return nil
}

// applyProposal applies each request id at most once. A repeat gets the first
// outcome for as long as its node may still be waiting for it.
//
// A pb.Session is a client session as in the Raft dissertation, with a node as
// the client; it has nothing to do with a session of the console. A request id is
// (node, boot, sequence), and each proposal also carries a floor: the lowest
// sequence that its node still waits for. Say 41 and 42 are in flight when the
// leader dies, and 41 was committed. The node repeats both. 41 gets its stored
// outcome, and 42 is applied. Then 43 comes with the floor 43, and the two outcomes
// are dropped. A late copy of 41, or of anything from an earlier boot, now gets an
// empty outcome and has no effect.
func (a *applier) applyProposal(encoded []byte) *pb.Outcome {
	var proposal pb.Proposal
	needed, unknown := format.NeededBy(encoded)
	a.halt = cmp.Or(decode(encoded, &proposal), unknown)
	if a.halt != nil {
		return nil
	}
	session := a.tx.Session(proposal.Node)
	if session == nil {
		session = &store.Session{Head: &pb.Session{Boot: proposal.Boot}}
	} else if head := session.Head; proposal.Boot > head.Boot {
		session = &store.Session{
			Head: &pb.Session{Boot: proposal.Boot, ClickStream: head.ClickStream, ClickSequence: head.ClickSequence},
		}
	}
	if proposal.Boot < session.Head.Boot || proposal.Sequence < session.Head.Floor {
		return &pb.Outcome{}
	}
	if repeated := a.tx.Outcome(session, proposal.Sequence); repeated != nil {
		return repeated
	}

	outcome := &pb.Outcome{
		Sequence: proposal.Sequence, Index: a.progress.Index, Results: make([]*pb.Result, len(proposal.Commands)),
	}
	a.clientSession = session.Head
	a.proposer = proposal.Node
	a.importedClicks = nil
	shareCredentials(proposal.Commands)
	for i, command := range proposal.Commands {
		result := a.checkFormat(command, needed)
		if result == nil {
			result = a.applyCommand(command)
		}
		outcome.Results[i] = result
	}
	if a.importedClicks != nil {
		a.addClicks(a.importedClicks)
	}
	session.Head.Floor = max(session.Head.Floor, proposal.Floor)
	a.tx.PutSession(proposal.Node, session, outcome)
	return outcome
}

func (a *applier) applyCommand(command *pb.Command) *pb.Result {
	if initialize := command.GetInitialize(); initialize != nil {
		return a.initialize(initialize)
	}
	if a.settings == nil {
		return refuse(link.Unavailable, "the cluster is still starting; nothing was written, try again")
	}
	if denial := a.checkCredential(command); denial != nil {
		return denial
	}
	a.actor = command.Actor
	switch kind := command.Kind.(type) {
	case *pb.Command_BeginBatch:
		return a.beginBatch(kind.BeginBatch)
	case *pb.Command_ChangeLink:
		return a.changeLink(kind.ChangeLink)
	case *pb.Command_ChangeTag:
		return a.changeTag(kind.ChangeTag)
	case *pb.Command_ChangeAccount:
		return a.changeAccount(kind.ChangeAccount)
	case *pb.Command_CreateKey:
		return a.createKey(kind.CreateKey)
	case *pb.Command_RevokeKey:
		return a.revokeKey(kind.RevokeKey)
	case *pb.Command_RecoverAdmin:
		return a.recoverAdmin(kind.RecoverAdmin)
	case *pb.Command_ChangeBlocklist:
		return a.changeBlocklist(kind.ChangeBlocklist)
	case *pb.Command_ChangeSettings:
		return a.configure(kind.ChangeSettings)
	case *pb.Command_CountClicks:
		return a.countClicks(kind.CountClicks)
	case *pb.Command_UseClick:
		return a.useClick(kind.UseClick)
	case *pb.Command_ChangeDomain:
		return a.changeDomain(kind.ChangeDomain)
	case *pb.Command_ConfirmDomain:
		return a.confirmDomain(kind.ConfirmDomain)
	case *pb.Command_SpendToken:
		return a.spendToken(kind.SpendToken)
	case *pb.Command_Sweep:
		return a.sweep(kind.Sweep.Now)
	case *pb.Command_MarkPurged:
		a.progress.LastPurged = max(a.progress.LastPurged, kind.MarkPurged)
		return &pb.Result{}
	case *pb.Command_CreateLink:
		return a.createLink(kind.CreateLink)
	case *pb.Command_LeaseRange:
		return a.leaseRange(kind.LeaseRange.Count)
	case *pb.Command_PutMember:
		return a.putMember(kind.PutMember)
	case *pb.Command_RaiseLevel:
		return a.raiseLevel(kind.RaiseLevel.Level)
	case *pb.Command_UnfreezeAliases:
		a.audit(&pb.Event{Action: "aliases.unfreeze"})
		return a.changeSettings(func(settings *pb.Settings) { settings.AliasesFrozen = false })
	case *pb.Command_HashState:
		a.pin = true
		return &pb.Result{}
	case *pb.Command_Audit:
		a.audit(&pb.Event{Action: kind.Audit.Action, Target: kind.Audit.Target, Detail: kind.Audit.Detail})
		return &pb.Result{}
	case *pb.Command_ChangeMembership:
		return a.changeMembership(kind.ChangeMembership)
	case *pb.Command_ChangeGroup:
		return a.changeGroup(kind.ChangeGroup)
	case *pb.Command_SignOn:
		return a.signOn(kind.SignOn)
	case *pb.Command_ConfirmPerson:
		return a.confirmPerson(kind.ConfirmPerson)
	case *pb.Command_MarkKeysUsed:
		return a.markKeysUsed(kind.MarkKeysUsed)
	case *pb.Command_MoveLinks:
		return a.moveLinks(kind.MoveLinks)
	case *pb.Command_RemoveDomain:
		return a.removeDomain(kind.RemoveDomain)
	case *pb.Command_RestoreLink:
		return a.restoreLink(kind.RestoreLink)
	case *pb.Command_ChangeFile:
		return a.changeFile(kind.ChangeFile)
	case *pb.Command_UseClickOnce:
		return a.useClickOnce(kind.UseClickOnce)
	case *pb.Command_RenameTag:
		return a.renameTag(kind.RenameTag)
	case *pb.Command_CreateWebhook:
		return a.createWebhook(kind.CreateWebhook)
	case *pb.Command_ResealWebhook:
		return a.resealWebhook(kind.ResealWebhook)
	case *pb.Command_DeleteWebhook:
		return a.deleteWebhook(kind.DeleteWebhook)
	case *pb.Command_ChangeFeed:
		return a.changeFeed(kind.ChangeFeed)
	case *pb.Command_FollowFeed:
		return a.followFeed(kind.FollowFeed)
	case *pb.Command_PutCertificate:
		return a.changeCertificate(kind.PutCertificate, false)
	case *pb.Command_DeleteCertificate:
		return a.changeCertificate(kind.DeleteCertificate, true)
	case nil:
		return refuse(link.InvalidRequest, "the command is empty")
	default:
		a.halt = fmt.Errorf("the command %T is %w", kind, format.ErrUnknown)
		return &pb.Result{}
	}
}

func refuse(reason link.Reason, format string, args ...any) *pb.Result {
	return refuseWith(link.Errorf(reason, format, args...))
}

func refuseWith(err *link.Error) *pb.Result { return &pb.Result{Refusal: pb.RefusalOf(err)} }
