package testbed

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
)

const (
	// The range ends below the ports that the kernel gives to outgoing connections.
	firstPort, lastPort = 20000, 32000
	blockSize           = 16
)

// Ports is a block of loopback ports that no other user of the testbed will take.
type Ports struct {
	first int
	// claim listens on the block's last port, which tells other processes that the block is taken.
	claim net.Listener
}

// ReservePorts claims a block whose ports are all free.
func ReservePorts() (*Ports, error) {
	for range 1000 {
		p := &Ports{first: firstPort + blockSize*rand.IntN((lastPort-firstPort)/blockSize)}
		var err error
		if p.claim, err = net.Listen("tcp", p.Addr(blockSize-1)); err != nil {
			continue
		}
		for i := 0; i < blockSize-1 && err == nil; i++ {
			var probe net.Listener
			if probe, err = net.Listen("tcp", p.Addr(i)); err == nil {
				err = probe.Close()
			}
		}
		if err == nil {
			return p, nil
		}
		p.Release()
	}
	return nil, errors.New("found no free ports")
}

// Port returns one of the block's fifteen ports.
func (p *Ports) Port(i int) int { return p.first + i }

// Addr is Port with the loopback address.
func (p *Ports) Addr(i int) string { return fmt.Sprint("127.0.0.1:", p.Port(i)) }

// Release gives the block back.
func (p *Ports) Release() { _ = p.claim.Close() }
