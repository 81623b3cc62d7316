package load

import (
	"errors"
	"fmt"
	"net/netip"
	"time"
)

// sources is the number of loopback addresses that new connections come from. Each has all the ephemeral ports to
// itself, so those in TIME_WAIT never leave the generator short.
const sources = 250

// ErrGeneratorShort says that this process ran out of descriptors, ports or memory, and could not finish a run.
var ErrGeneratorShort = errors.New("the load generator ran short")

// CrowdPlan describes visitors who each open a connection, send one request, and never hang up first.
type CrowdPlan struct {
	// Visitors arrive at Rate a second, whatever the server does.
	Visitors int
	Rate     float64
	// Patience is how long after it was due an answer may come.
	Patience time.Duration
}

// Refusal is a way in which a visit failed.
type Refusal string

// A visitor has one of these at most. Only Disturbed follows a right answer.
const (
	NotConnected Refusal = "could not connect"
	Dropped      Refusal = "reset or closed without an answer"
	WrongAnswer  Refusal = "got a wrong answer"
	TimedOut     Refusal = "got no answer in time"
	Disturbed    Refusal = "reset or sent more after the answer"
)

// CrowdResult times each visit from when it was due, with its connect. A visitor who got no right answer counts as
// having waited for the whole Patience, so refusing never improves a percentile.
type CrowdResult struct {
	Result
	Refusals map[Refusal]int
	// FirstRefusal is nil if there was none.
	FirstRefusal error
	// MostOpen is the most connections that the crowd had at once.
	MostOpen int
	// Waiting counts the visitors who had no answer yet when an error ended the run.
	Waiting int
}

// Refused returns the number of visitors with any refusal.
func (r CrowdResult) Refused() (total int) {
	for _, count := range r.Refusals {
		total += count
	}
	return total
}

// source returns the address that a visitor comes from: 127.0.0.2 and up, in turn.
func source(serial int) netip.Addr {
	return netip.AddrFrom4([4]byte{127, 0, 0, byte(2 + serial%sources)})
}

// parseLoopback accepts only a server that the source addresses can reach.
func parseLoopback(serverURL string) (*server, netip.AddrPort, error) {
	to, err := parseServer(serverURL)
	if err != nil {
		return nil, netip.AddrPort{}, err
	}
	address, err := netip.ParseAddrPort(to.address)
	if err != nil || !address.Addr().Is4() || !address.Addr().IsLoopback() {
		return nil, netip.AddrPort{}, fmt.Errorf("new visitors need a server such as 127.0.0.1:8080, and not %s", to.host)
	}
	return to, address, nil
}
