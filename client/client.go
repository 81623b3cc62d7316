// Package client calls a Skiff cluster over REST. When a node is down, hangs
// or cannot serve a call, it tries the next.
package client

import (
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
	// defaultTimeout is well past the five seconds within which a node answers.
	defaultTimeout = 10 * time.Second
	dialTimeout    = 2 * time.Second
)

// Client is safe for concurrent use. A refusal by the cluster is a *link.Error.
type Client struct {
	servers []string
	key     string
	http    *http.Client
	timeout time.Duration
	// preferred is the node that the next call tries first. The views that In returns share it.
	preferred *atomic.Int64
	domain    string
}

// Options adjust a client. The zero value gives the client of New.
type Options struct {
	// Timeout bounds one attempt on one node, and is ten seconds if zero. The context bounds the whole call.
	// Backup, VerifyCluster, MoveLinks and changes to tags take as long as their data needs, so only the context bounds them.
	Timeout time.Duration
	// Transport makes the requests, for instance with a private certificate authority or with tracing.
	// The default takes its proxy from the environment, and keeps connections open between calls.
	Transport http.RoundTripper
}

// New returns a client for the nodes at the given URLs, such as http://127.0.0.1:8080.
func New(servers []string, key string) (*Client, error) {
	return NewWithOptions(servers, key, Options{})
}

// NewWithOptions is New with another timeout or transport.
func NewWithOptions(servers []string, key string, options Options) (*Client, error) {
	if len(servers) == 0 {
		return nil, errors.New("no server was given")
	}
	if options.Timeout < 0 {
		return nil, fmt.Errorf("the timeout %s is negative; use 0 for the default", options.Timeout)
	}
	timeout := cmp.Or(options.Timeout, defaultTimeout)
	if options.Transport == nil {
		options.Transport = &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: dialTimeout}).DialContext,
			MaxIdleConnsPerHost: 256, IdleConnTimeout: link.IdleTimeout / 2, TLSHandshakeTimeout: timeout,
		}
	}
	c := &Client{key: strings.TrimSpace(key), timeout: timeout, preferred: new(atomic.Int64), http: &http.Client{
		Transport: options.Transport,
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
// then on the account's default domain, and a list has every domain. Views share their connections.
func (c *Client) In(domain string) *Client {
	view := *c
	view.domain = domain
	return &view
}

// Server returns the URL of the node that the next call tries first. After a success, that is the one that answered.
func (c *Client) Server() string { return c.servers[c.preferred.Load()] }

// Close closes the connections that are idle.
func (c *Client) Close() { c.http.CloseIdleConnections() }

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
		"account": {query.Account}, "tag": {query.Tag}, "q": {query.Text}, "long_url": {query.LongURL},
		"domain": {cmp.Or(query.Domain, c.domain)}, "status": {string(query.Status)}, "created_by": {query.CreatedBy},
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
