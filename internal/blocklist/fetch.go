package blocklist

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
	"time"

	"github.com/skifflinks/skiff/link"
)

const fetchTimeout = 2 * time.Minute

// Fetched is a published list.
type Fetched struct {
	Entries         map[string]bool
	UnreadableLines int64
}

// An admin may follow a list on the company's own network, but none is ever where a cloud keeps a machine's credentials.
func refuseLinkLocal(_, address string, _ syscall.RawConn) error {
	if parsed, err := netip.ParseAddrPort(address); err != nil || parsed.Addr().Unmap().IsLinkLocalUnicast() {
		return errors.New("a feed cannot be at a link-local address")
	}
	return nil
}

// Fetch reads a list from a URL, and calls yield between its lines. It returns the whole list or an error: a part, or an
// error page, would unblock all that it lacks. No error has the URL, which may hold a key.
func Fetch(ctx context.Context, address string, yield func()) (Fetched, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	response, err := get(ctx, address)
	if withURL, hasURL := errors.AsType[*url.Error](err); hasURL {
		return Fetched{}, fmt.Errorf("it cannot be fetched: %w", withURL.Err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return Fetched{}, fmt.Errorf("its server answered %d", response.StatusCode)
	}
	list := Fetched{Entries: map[string]bool{}}
	var readable int64
	err = Read(http.MaxBytesReader(nil, response.Body, link.MaxFeedBytes), func(entry string) error {
		yield()
		readable++
		list.Entries[entry] = true
		if len(list.Entries) > link.MaxFeedEntries {
			return fmt.Errorf("it has over %d entries, which is the limit", link.MaxFeedEntries)
		}
		return nil
	}, func(_ int, err error) {
		if !errors.Is(err, ErrNoBlock) {
			list.UnreadableLines++
		}
	})
	switch _, isTooLarge := errors.AsType[*http.MaxBytesError](err); {
	case isTooLarge:
		return Fetched{}, fmt.Errorf("it is larger than the limit of %d bytes", link.MaxFeedBytes)
	case err != nil:
		return Fetched{}, fmt.Errorf("it cannot be read: %w", err)
	case readable <= list.UnreadableLines:
		return Fetched{}, fmt.Errorf("it has %d entries and %d lines that cannot be read, so it does not seem to be a blocklist; "+
			"give the URL of the list itself, not of a page or an archive", readable, list.UnreadableLines)
	default:
		return list, nil
	}
}

// get returns only errors of the type *url.Error.
func get(ctx context.Context, address string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, &url.Error{Err: errors.New("its URL is not valid")}
	}
	request.Header.Set("User-Agent", "Skiff-Blocklist")
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Control: refuseLinkLocal}).DialContext, DisableKeepAlives: true,
	}
	const maxRedirects = 5
	client := http.Client{Transport: transport, CheckRedirect: func(next *http.Request, before []*http.Request) error {
		next.Header.Del("Referer")
		if len(before) > maxRedirects {
			return errors.New("it redirects too often")
		}
		return nil
	}}
	return client.Do(request)
}
