package events

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"code.dny.dev/ssrf"

	"github.com/skifflinks/skiff/internal/events/spool"
	"github.com/skifflinks/skiff/internal/pb"
)

const (
	// postTimeout is the least that Standard Webhooks recommends.
	postTimeout = 15 * time.Second
	// maxReply is how much of an answer is read, so that its connection can be used again. Nothing of it is kept.
	maxReply = 4 << 10
)

var errGuarded = errors.New("the address is not a public one; a node reaches such an address only if --webhook-networks has it")

// guard says which addresses a webhook may reach: public ones, and those that the operator lists.
type guard struct {
	public *ssrf.Guardian
	listed []netip.Prefix
}

func (g guard) check(address netip.Addr) error {
	address = address.Unmap().WithZone("")
	isListed := slices.ContainsFunc(g.listed, func(network netip.Prefix) bool { return network.Contains(address) })
	if !isListed && g.public.SafeAddr(address) != nil {
		return errGuarded
	}
	return nil
}

// control sees the address that is about to be connected to, so a name cannot be made to resolve past it.
func (g guard) control(_, address string, _ syscall.RawConn) error {
	parsed, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	return g.check(parsed.Addr())
}

// poster signs and posts. Its transport uses no proxy, which would hide the address from the guard, and follows no redirect.
type poster struct {
	guard     guard
	transport *http.Transport
	now       func() time.Time
}

func newPoster(listed []netip.Prefix, now func() time.Time) poster {
	p := poster{guard: guard{public: ssrf.New(), listed: listed}, now: now}
	p.transport = &http.Transport{
		DialContext:     (&net.Dialer{Control: p.guard.control}).DialContext,
		IdleConnTimeout: 30 * time.Second, MaxIdleConns: 64, MaxIdleConnsPerHost: 16,
		MaxResponseHeaderBytes: 64 << 10, DisableCompression: true,
	}
	return p
}

// post makes one attempt. The target is nil if it could not be opened.
func (p poster) post(ctx context.Context, target *pb.WebhookTarget, batch spool.Batch) *pb.Delivery {
	delivery := &pb.Delivery{Time: p.now().UnixMilli()}
	status, err := p.send(ctx, target, batch)
	delivery.Status = int32(status)
	_, isUnresolved := errors.AsType[*net.DNSError](err)
	switch {
	case isUnresolved:
		delivery.Error = "no address was found for the host" // without the operator's name server
	case errors.Is(err, errGuarded):
		delivery.Error = errGuarded.Error() // without the address, which would tell of the operator's network
	case errors.Is(err, context.DeadlineExceeded):
		delivery.Error = "the receiver did not answer in time"
	case err != nil:
		delivery.Error = fmt.Sprintf("%.200s", strings.ToValidUTF8(err.Error(), "?"))
	case status/100 == 3:
		delivery.Error = fmt.Sprintf("the receiver answered %d, and no redirect is followed", status)
	case status/100 != 2:
		delivery.Error = fmt.Sprintf("the receiver answered %d", status)
	}
	return delivery
}

func (p poster) send(ctx context.Context, target *pb.WebhookTarget, batch spool.Batch) (status int, err error) {
	if target == nil {
		return 0, errors.New("the webhook was sealed with a cluster secret that this node lacks; add that secret, or make the webhook again")
	}
	id, now := "msg_"+batch.ID, strconv.FormatInt(p.now().Unix(), 10)
	signature, err := sign(target.Secret, id, now, batch.Body)
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.Url, bytes.NewReader(batch.Body))
	if err != nil {
		return 0, errors.Unwrap(err) // without the URL, which may hold a token
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Skiff-Webhooks")
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", now)
	request.Header.Set("Webhook-Signature", signature)
	response, err := p.transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	_, _ = io.CopyN(io.Discard, response.Body, maxReply) // the status has decided
	_ = response.Body.Close()
	return response.StatusCode, nil
}

// sign follows Standard Webhooks. That project's library would copy the body three times, so only the tests use it.
func sign(secret, id, timestamp string, body []byte) (string, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(id + "." + timestamp + "."))
	mac.Write(body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)), err
}
