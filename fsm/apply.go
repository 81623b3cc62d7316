package fsm

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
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
	// session belongs to the proposal at hand, and importedClicks are the totals that it has brought so far.
	session        *pb.Session
	importedClicks []*pb.ClickPage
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
// disk failed, or ErrNewerFormat. The state is then that of an earlier entry.
func (m *Machine) Apply(entries []Entry) ([][]*pb.Outcome, error) {
	outcomes := make([][]*pb.Outcome, len(entries))
	next := slices.IndexFunc(entries, func(entry Entry) bool { return entry.Index > m.Applied() })
	for next >= 0 && next < len(entries) {
		a := m.newApplier()
		err := m.store.Update(func(tx *store.Tx) error {
			a.tx = tx
			for ; next < len(entries) && a.halt == nil && !a.pin; next++ {
				outcomes[next] = a.applyEntry(entries[next])
			}
			tx.PutProgress(a.progress)
			return a.halt
		})
		if err == nil && a.pin {
			err = m.pins.add(a.progress.Index, m.store)
		}
		if err != nil {
			return nil, err
		}
		m.advance(a.state, a.changed, a.changedAll)
	}
	return outcomes, nil
}

func (m *Machine) newApplier() *applier {
	a := &applier{state: *m.state.Load(), recent: m.recent, accounts: map[string]*pb.Account{}}
	a.progress = proto.CloneOf(a.progress)
	return a
}

func (a *applier) applyEntry(entry Entry) []*pb.Outcome {
	a.progress.Index, a.progress.Term = entry.Index, entry.Term
	if entry.Membership {
		a.progress.Membership, a.progress.MembershipIndex = entry.Data, entry.Index
		return nil
	}
	var decoded pb.Entry
	if proto.Unmarshal(entry.Data, &decoded) != nil {
		return nil
	}
	a.progress.Time, a.progress.LatestTime = decoded.Time, max(a.progress.LatestTime, decoded.Time)
	outcomes := make([]*pb.Outcome, len(decoded.Proposals))
	for i, proposal := range decoded.Proposals {
		outcomes[i] = a.applyProposal(proposal)
	}
	return outcomes
}

// applyProposal applies each request id at most once. A repeat gets the first
// outcome for as long as its node may still be waiting for it.
func (a *applier) applyProposal(encoded []byte) *pb.Outcome {
	var proposal pb.Proposal
	if proto.Unmarshal(encoded, &proposal) != nil {
		return &pb.Outcome{}
	}
	session := a.tx.Session(proposal.Node)
	if session == nil || proposal.Boot > session.Boot {
		session = &pb.Session{Boot: proposal.Boot, ClickStream: session.GetClickStream(), ClickSequence: session.GetClickSequence()}
	}
	if proposal.Boot < session.Boot || proposal.Sequence < session.Floor {
		return &pb.Outcome{}
	}
	if i := slices.IndexFunc(session.Outcomes, func(o *pb.Outcome) bool { return o.Sequence == proposal.Sequence }); i >= 0 {
		return session.Outcomes[i]
	}

	outcome := &pb.Outcome{Sequence: proposal.Sequence, Index: a.progress.Index, Results: make([]*pb.Result, len(proposal.Commands))}
	a.session, a.importedClicks = session, nil
	for i, command := range proposal.Commands {
		outcome.Results[i] = a.applyCommand(command)
	}
	if a.importedClicks != nil {
		a.addClicks(a.importedClicks)
	}
	session.Floor = max(session.Floor, proposal.Floor)
	session.Outcomes = append(slices.DeleteFunc(session.Outcomes, func(o *pb.Outcome) bool { return o.Sequence < session.Floor }), outcome)
	a.tx.PutSession(proposal.Node, session)
	return outcome
}

func (a *applier) applyCommand(command *pb.Command) *pb.Result {
	if initialize := command.GetInitialize(); initialize != nil {
		return a.initialize(initialize)
	}
	if a.settings == nil {
		return refuse(link.Unavailable, "the cluster is still starting; nothing was written, try again")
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
	default:
		return refuse(link.InvalidRequest, "the command is unknown at format level %d", a.settings.FormatLevel)
	}
}

func refuse(reason link.Reason, format string, args ...any) *pb.Result {
	return &pb.Result{Refusal: pb.RefusalOf(link.Errorf(reason, format, args...))}
}
