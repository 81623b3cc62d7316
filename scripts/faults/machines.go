package main

import (
	"errors"
	"fmt"
	"os"
)

// equip gives a new member a disk and a host of its own, as far as the run has the means.
func (r *run) equip(m *member) (err error) {
	if r.means.disks {
		if m.disk, err = newDisk(m.Dir); err != nil {
			return err
		}
	}
	if r.network == nil {
		return nil
	}
	h, err := r.network.addHost(m.Dir + ".net")
	m.Host = h.addr
	m.Wrapper = h.wrapper()
	return err
}

// discardData removes the data directory of a member that has no process, with its disk.
func (m *member) discardData() error {
	if m.disk != nil {
		if err := m.disk.unmount(); err != nil {
			return err
		}
		if err := os.Remove(m.disk.image); err != nil {
			return err
		}
	}
	return os.RemoveAll(m.Dir)
}

// dismantle frees the disks and the network, once no node runs. The images stay, as evidence of a failure.
func (r *run) dismantle() (err error) {
	for _, m := range r.members {
		if m.disk != nil {
			err = errors.Join(err, m.disk.unmount())
		}
	}
	if r.network == nil {
		return err
	}
	dropped, countErr := r.network.dropped()
	r.effects.dropped = dropped
	r.effects.filtered = r.network.armed
	return errors.Join(err, countErr, r.network.close())
}

// effects are what the faults really did to disks, files and packets.
type effects struct {
	// cuts counts the disks that lost power, and tornLogs those whose Raft log kept only some of its unsynced pages.
	cuts, tornLogs        int
	raftPages, otherPages pageCount
	// filtered is set if the firewall was ever told to drop packets.
	filtered bool
	dropped  packetCount
	// damages counts the files that were harmed, and mends those of them for which a node had to mend itself.
	damages, mends int
	// backups counts the scheduled ones that were checked.
	backups int
}

func (e *effects) addCut(files map[string]pageCount) {
	e.cuts++
	for name, pages := range files {
		if name != raftFile {
			e.otherPages.add(pages)
			continue
		}
		e.raftPages.add(pages)
		if pages.kept > 0 && pages.lost > 0 {
			e.tornLogs++
		}
	}
}

func (e *effects) add(other effects) {
	e.damages += other.damages
	e.mends += other.mends
	e.backups += other.backups
	e.cuts += other.cuts
	e.tornLogs += other.tornLogs
	e.raftPages.add(other.raftPages)
	e.otherPages.add(other.otherPages)
	e.filtered = e.filtered || other.filtered
	e.dropped.tcp += other.dropped.tcp
	e.dropped.udp += other.dropped.udp
}

func (e *effects) print() {
	if e.cuts > 0 {
		fmt.Printf("%d disks lost power. Raft logs lost %d unsynced pages and kept %d, which tore %d commits. "+
			"Other files lost %d and kept %d.\n",
			e.cuts, e.raftPages.lost, e.raftPages.kept, e.tornLogs, e.otherPages.lost, e.otherPages.kept)
	}
	if e.damages > 0 {
		fmt.Printf("%d files were damaged, and %d of those had to be mended.\n", e.damages, e.mends)
	}
	if e.backups > 0 {
		fmt.Printf("%d scheduled backups were left at the end, and passed the checks of a restore.\n", e.backups)
	}
	if e.filtered {
		fmt.Printf("The firewall dropped %d TCP and %d UDP packets between nodes.\n", e.dropped.tcp, e.dropped.udp)
	}
}

func (e *effects) check() (err error) {
	if e.filtered && e.dropped == (packetCount{}) {
		err = errors.New("the run proves nothing about packet drops: the firewall's rules met no packet")
	}
	if e.backups == 0 {
		err = errors.Join(err, errors.New("the run proves nothing about scheduled backups: none passed the checks of a restore"))
	}
	return err
}
