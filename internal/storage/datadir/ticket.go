package datadir

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"os"
	"path/filepath"
	"time"
)

const (
	ticketFile     = "recovery.ticket"
	ticketLifetime = time.Minute
)

// IssueTicket proves to the node that runs in a directory that the caller can
// write there, and so could read or change all that the node holds anyway.
func IssueTicket(path string) (ticket string, withdraw func(), err error) {
	ticket, path = rand.Text(), filepath.Join(path, ticketFile)
	hash := sha256.Sum256([]byte(ticket))
	withdraw = func() { _ = os.Remove(path) }
	if err = os.WriteFile(path, hash[:], 0o600); err == nil {
		err = os.Chmod(path, 0o644) //nolint:gosec // It is only a hash, and root may write it for a node that is not root.
	}
	return ticket, withdraw, err
}

// RedeemTicket reports whether a ticket was issued in the last minute, and works once.
func (d *Dir) RedeemTicket(ticket string) bool {
	info, statErr := os.Stat(d.Path(ticketFile))
	issued, readErr := os.ReadFile(d.Path(ticketFile))
	hash := sha256.Sum256([]byte(ticket))
	return statErr == nil && readErr == nil && time.Since(info.ModTime()) < ticketLifetime &&
		subtle.ConstantTimeCompare(issued, hash[:]) == 1 && os.Remove(d.Path(ticketFile)) == nil
}
