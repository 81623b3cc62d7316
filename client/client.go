// Package client calls a Skiff cluster over REST. When a node is down or
// cannot serve a call, it tries the next.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/skifflinks/skiff/link"
)

const (
	// rounds is how often each node is tried.
	rounds     = 3
	roundPause = 250 * time.Millisecond
	// attemptTimeout is well past the five seconds within which a node answers.
	attemptTimeout = 10 * time.Second
	dialTimeout    = 2 * time.Second
	maxErrorBytes  = 64 << 10
)

// Client is safe for concurrent use. A refusal by the cluster is a *link.Error.
type Client struct {
	servers []string
	key     string
	http    *http.Client
	// preferred is the node that answered last. The views that In returns share it.
	preferred *atomic.Int64
	domain    string
}

// New returns a client for the nodes at the given URLs, such as http://127.0.0.1:8080.
func New(servers []string, key string) (*Client, error) {
	if len(servers) == 0 {
		return nil, errors.New("no server was given")
	}
	c := &Client{key: strings.TrimSpace(key), preferred: new(atomic.Int64), http: &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext,
			MaxIdleConnsPerHost: 256, IdleConnTimeout: link.IdleTimeout / 2, TLSHandshakeTimeout: attemptTimeout,
		},
		// A redirect would turn a POST into a GET, and take the key along.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	for _, server := range servers {
		server = strings.TrimRight(strings.TrimSpace(server), "/")
		if parsed, err := url.Parse(server); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return nil, fmt.Errorf("the server %q is not a URL such as http://127.0.0.1:8080", server)
		}
		c.servers = append(c.servers, server)
	}
	return c, nil
}

// In returns a view of the client whose calls on links name a domain, unless a
// draft, a record or a query names its own. With "" they name none: a code is
// then the default domain's, and a list has every domain. Views share their connections.
func (c *Client) In(domain string) *Client {
	view := *c
	view.domain = domain
	return &view
}

// Server returns the URL of the node that answered last, or of the first if none has.
func (c *Client) Server() string { return c.servers[c.preferred.Load()] }

// Close closes the connections that are idle.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// request is one call.
type request struct {
	method, path   string
	body           []byte
	idempotencyKey string
	// long lifts the timeout of an attempt.
	long bool
	// once marks a call that must not be repeated after it may have arrived.
	once bool
}

// send tries the nodes in turn, and hands the first success to read.
func (c *Client) send(ctx context.Context, r request, read func(*http.Response) error) error {
	first := int(c.preferred.Load())
	var failure error
	for attempt := range rounds * len(c.servers) {
		if attempt > 0 && attempt%len(c.servers) == 0 {
			select {
			case <-time.After(roundPause):
			case <-ctx.Done():
			}
		}
		server := (first + attempt) % len(c.servers)
		again, err := c.attempt(ctx, c.servers[server], r, read)
		if dial, ok := errors.AsType[*net.OpError](err); !again || r.once && (!ok || dial.Op != "dial") {
			c.preferred.Store(int64(server))
			return err
		}
		// What a node said is more use than that another did not answer.
		if link.ReasonOf(failure) != link.Unavailable || link.ReasonOf(err) == link.Unavailable {
			failure = err
		}
		if ctx.Err() != nil {
			break
		}
	}
	return failure
}

func (c *Client) attempt(ctx context.Context, server string, r request, read func(*http.Response) error) (again bool, err error) {
	if !r.long {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
	}
	outgoing, err := http.NewRequestWithContext(ctx, r.method, server+"/v1/"+r.path, bytes.NewReader(r.body))
	if err != nil {
		return false, err
	}
	outgoing.Header.Set("Authorization", "Bearer "+c.key)
	outgoing.Header.Set("Content-Type", "application/json")
	if r.idempotencyKey != "" {
		outgoing.Header.Set("Idempotency-Key", r.idempotencyKey)
	}
	response, err := c.http.Do(outgoing)
	if err != nil {
		return true, fmt.Errorf("no answer from %s: %w", server, errors.Unwrap(err))
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusMultipleChoices {
		return response.StatusCode >= http.StatusInternalServerError, refusalIn(server, response)
	}
	err = read(response)
	return err != nil && !r.long, err
}

func refusalIn(server string, response *http.Response) error {
	var refusal link.Error
	if json.NewDecoder(io.LimitReader(response.Body, maxErrorBytes)).Decode(&refusal) != nil || refusal.Reason == "" {
		return fmt.Errorf("%s answered with status %d, and not as Skiff's API does; check the address", server, response.StatusCode)
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		refusal.RetryAfter = time.Duration(seconds) * time.Second
	}
	return &refusal
}

// fetch sends a request and decodes its JSON answer.
func fetch[Reply any](ctx context.Context, c *Client, r request) (Reply, error) {
	reply, _, err := change[Reply](ctx, c, r)
	return reply, err
}

// change is fetch for a call that waits for every node.
func change[Reply any](ctx context.Context, c *Client, r request) (reply Reply, unconfirmed link.Unconfirmed, err error) {
	err = c.send(ctx, r, func(response *http.Response) error {
		unconfirmed = strings.Fields(strings.ReplaceAll(response.Header.Get("Skiff-Unconfirmed"), ",", " "))
		body, err := io.ReadAll(response.Body)
		if err == nil && response.StatusCode != http.StatusNoContent {
			err = json.Unmarshal(body, &reply)
		}
		if err != nil {
			return fmt.Errorf("read the answer of %s: %w", response.Request.URL.Host, err)
		}
		return nil
	})
	return reply, unconfirmed, err
}

// remove deletes what is at a path. If an attempt's answer is lost, the next may say NotFound.
func (c *Client) remove(ctx context.Context, path string) (link.Unconfirmed, error) {
	_, unconfirmed, err := change[struct{}](ctx, c, request{method: http.MethodDelete, path: path})
	return unconfirmed, err
}

func paged(path string, paging link.Paging, values url.Values) request {
	if values.Set("cursor", paging.Cursor); paging.Limit != 0 {
		values.Set("limit", strconv.Itoa(paging.Limit))
	}
	return request{method: http.MethodGet, path: withQuery(path, values)}
}

// withQuery leaves out the values that are empty.
func withQuery(path string, values url.Values) string {
	maps.DeleteFunc(values, func(name string, _ []string) bool { return values.Get(name) == "" })
	if len(values) == 0 {
		return path
	}
	return path + "?" + values.Encode()
}

// inDomain is withQuery for a call that acts in the client's domain.
func (c *Client) inDomain(path string, values url.Values) string {
	values.Set("domain", c.domain)
	return withQuery(path, values)
}

// selecting asks for a page of a list or of an export.
func (c *Client) selecting(path string, query link.Query) request {
	return paged(path, query.Paging, url.Values{
		"account": {query.Account}, "tag": {query.Tag}, "q": {query.Text},
		"domain": {cmp.Or(query.Domain, c.domain)}, "status": {string(query.Status)},
	})
}

// download returns the body of a GET as it is.
func (c *Client) download(ctx context.Context, path string) (body []byte, err error) {
	err = c.send(ctx, request{method: http.MethodGet, path: path}, func(response *http.Response) (err error) {
		body, err = io.ReadAll(response.Body)
		return err
	})
	return body, err
}

type counted struct {
	Changed int `json:"changed"`
}

// encode is for the API's own types, which hold nothing that JSON cannot.
func encode[Body any](body Body) []byte {
	encoded, _ := json.Marshal(body)
	return encoded
}
