package load

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"
)

// Handshakes makes first visits over TLS, and requires the same work of every server that it visits: a full TLS 1.3
// handshake with X25519, one certificate, and one cipher suite. One run at a time may use it.
type Handshakes struct {
	// ServerName is sent in the ClientHello.
	ServerName string
	// Certificate is the only one that a server may present, in DER.
	Certificate []byte

	// suite is that of the first handshake.
	suite uint16
}

// noSessions makes a client ask for tickets, as a browser does, and never use one. A Go server would otherwise skip
// the work of issuing them.
type noSessions struct{}

func (noSessions) Get(string) (*tls.ClientSessionState, bool) { return nil, false }
func (noSessions) Put(string, *tls.ClientSessionState)        {}

func (h *Handshakes) check(state tls.ConnectionState) error {
	h.suite = cmp.Or(h.suite, state.CipherSuite)
	switch {
	case state.Version != tls.VersionTLS13:
		return fmt.Errorf("the handshake was %s, and should be TLS 1.3", tls.VersionName(state.Version))
	case state.CurveID != tls.X25519:
		return fmt.Errorf("the key exchange was %s, and should be X25519", state.CurveID)
	case state.DidResume:
		return errors.New("the session was resumed")
	case !bytes.Equal(state.PeerCertificates[0].Raw, h.Certificate):
		return errors.New("the server has another certificate")
	case state.CipherSuite != h.suite:
		return fmt.Errorf("the cipher suite was %s, and before that %s",
			tls.CipherSuiteName(state.CipherSuite), tls.CipherSuiteName(h.suite))
	}
	return nil
}

// FirstVisits is the function of that name for a server with TLS.
func (h *Handshakes) FirstVisits(ctx context.Context, serverURL string, work Work, plan Plan) (Result, error) {
	to, _, err := parseLoopback(serverURL)
	if err != nil {
		return Result{}, err
	}
	r := &handshakeRun{rules: h, to: to, work: work, began: time.Now(), config: &tls.Config{
		ServerName:         h.ServerName,
		CurvePreferences:   []tls.CurveID{tls.X25519},
		NextProtos:         []string{"http/1.1"},
		ClientSessionCache: noSessions{},
		InsecureSkipVerify: true, //nolint:gosec // check compares the certificate itself, which is cheaper than a chain.
	}}
	var clients sync.WaitGroup
	for client := range plan.Clients {
		clients.Go(func() {
			buffer := make([]byte, readSize)
			for ctx.Err() == nil && (plan.Duration == 0 || time.Since(r.began) < plan.Duration) {
				request, serial := r.next(client)
				if request == nil {
					return
				}
				r.visit(client, serial, request, buffer)
			}
		})
	}
	clients.Wait()
	return r.latencies.Result(r.served, time.Since(r.began)), r.failure
}

type handshakeRun struct {
	to     *server
	config *tls.Config
	began  time.Time

	// mu guards the rest.
	mu              sync.Mutex
	rules           *Handshakes
	work            Work
	arrived, served int
	latencies       Latencies
	failure         error
}

// next returns a nil request when the run is over.
func (r *handshakeRun) next(client int) (request []byte, serial int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.failure != nil {
		return nil, 0
	}
	r.arrived++
	return r.work.request(nil, r.to, client), r.arrived
}

func (r *handshakeRun) visit(client, serial int, request, buffer []byte) {
	began := time.Now()
	state, got, err := r.exchange(serial, request, buffer)
	waited := time.Since(began)

	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		err = cmp.Or(r.rules.check(state), r.work.check(client, got))
	}
	if err != nil {
		r.failure = cmp.Or(r.failure, fmt.Errorf("%s: %w", r.to.host, err))
		return
	}
	r.latencies.Add(waited)
	r.served++
}

// exchange sends one request on a new connection. The answer lies in the buffer.
func (r *handshakeRun) exchange(serial int, request, buffer []byte) (tls.ConnectionState, answer, error) {
	from := &net.TCPAddr{IP: source(serial).AsSlice()}
	dialer := net.Dialer{Timeout: patience, LocalAddr: from, KeepAlive: -1, Control: deferPortChoice}
	plain, err := dialer.Dial("tcp", r.to.address)
	if err != nil {
		return tls.ConnectionState{}, answer{}, err
	}
	conn := tls.Client(plain, r.config)
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(patience)) // fails only where Write does
	if _, err := conn.Write(request); err != nil {
		return tls.ConnectionState{}, answer{}, err
	}
	for filled := 0; filled < len(buffer); {
		size, readErr := conn.Read(buffer[filled:])
		filled += size
		if got, err := parseAnswer(buffer[:filled]); !errors.Is(err, errIncomplete) {
			return conn.ConnectionState(), got, err
		}
		if readErr != nil {
			return tls.ConnectionState{}, answer{}, errLost(readErr)
		}
	}
	return tls.ConnectionState{}, answer{}, fmt.Errorf("the answer has more than %d bytes", len(buffer))
}
