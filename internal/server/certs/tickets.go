package certs

import (
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/binary"
	"sync/atomic"
	"time"
)

const (
	secondsPerDay = 24 * 60 * 60
	// ticketDays is how long crypto/tls lets a session be resumed.
	ticketDays = 7
)

// Tickets encrypts TLS sessions with keys that every node derives alike, and that change each day.
type Tickets struct {
	// Secrets are the cluster's. The first encrypts, and all decrypt.
	Secrets [][]byte
	Now     func() time.Time

	latest atomic.Pointer[ticketKeys]
}

type ticketKeys struct {
	day int64
	// holder is not used for connections.
	holder tls.Config
}

// Share has a server's clients resume their sessions on any node.
func (t *Tickets) Share(config *tls.Config) {
	config.WrapSession = func(connection tls.ConnectionState, session *tls.SessionState) ([]byte, error) {
		return t.keys().EncryptTicket(connection, session)
	}
	config.UnwrapSession = func(ticket []byte, connection tls.ConnectionState) (*tls.SessionState, error) {
		return t.keys().DecryptTicket(ticket, connection)
	}
}

func (t *Tickets) keys() *tls.Config {
	today := t.Now().Unix() / secondsPerDay
	if known := t.latest.Load(); known != nil && known.day == today {
		return &known.holder
	}
	var keys [][32]byte
	for _, secret := range t.Secrets {
		for age := range int64(ticketDays + 1) {
			keys = append(keys, keyOf(secret, today-age))
		}
		// Another node's day may have begun already.
		keys = append(keys, keyOf(secret, today+1))
	}
	next := &ticketKeys{day: today}
	next.holder.SetSessionTicketKeys(keys)
	t.latest.Store(next)
	return &next.holder
}

func keyOf(secret []byte, day int64) [32]byte {
	mac := hmac.New(sha256.New, secret)
	mac.Write(binary.BigEndian.AppendUint64(nil, uint64(day)))
	return [32]byte(mac.Sum(nil))
}
