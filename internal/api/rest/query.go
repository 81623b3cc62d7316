package rest

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/skifflinks/skiff/link"
)

// maxIgnored bounds the names in Skiff-Ignored, and maxIgnoredBytes each of them, so that the header passes any proxy.
const maxIgnored, maxIgnoredBytes = 16, 64

// readParameters has, by name, whether a handler has read all the values of a query parameter, or only the first.
// It is nil for a call without a query.
type readParameters map[string]bool

func (r readParameters) note(name string, all bool) {
	if r != nil {
		r[name] = all
	}
}

// noteIgnored names the parameters that had no effect, wholly or in part. They are no error, since programs may
// have come to send them.
func (c call) noteIgnored() {
	var ignored []string
	seen := map[string]bool{}
	for key := range c.http.QueryArgs().All() {
		all, isRead := c.read[string(key)]
		name := url.QueryEscape(string(key[:min(len(key), maxIgnoredBytes)]))
		if (!isRead || seen[name] && !all) && !slices.Contains(ignored, name) && len(ignored) < maxIgnored {
			ignored = append(ignored, name)
		}
		seen[name] = true
	}
	if ignored != nil {
		c.http.Response.Header.Set("Skiff-Ignored", strings.Join(ignored, ", "))
	}
}

// query returns the first value of a parameter.
func (c call) query(name string) string {
	c.read.note(name, false)
	return string(c.http.QueryArgs().Peek(name))
}

func (c call) queries(name string) (values []string) {
	c.read.note(name, true)
	for _, value := range c.http.QueryArgs().PeekMulti(name) {
		if len(value) > 0 {
			values = append(values, string(value))
		}
	}
	return values
}

// number is nil if the call gives none.
func (c call) number(name string) (*int, error) {
	text := c.query(name)
	if text == "" {
		return nil, nil
	}
	number, err := strconv.Atoi(text)
	if err != nil {
		return nil, link.Errorf(link.InvalidRequest, "%s is %.20q; use a whole number, or leave it out", name, text)
	}
	return &number, nil
}

// yesOrNo takes a parameter without a value for yes.
func (c call) yesOrNo(name string) (bool, error) {
	switch value := c.query(name); value {
	case "":
		return c.http.QueryArgs().Has(name), nil
	case "true", "1":
		return true, nil
	case "false", "0":
		return false, nil
	default:
		return false, link.Errorf(link.InvalidRequest, "%s is %.20q; use true or false", name, value)
	}
}

// limit is 0 if the call gives none.
func (c call) limit() (int, error) {
	text := c.query("limit")
	if text == "" {
		return 0, nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit == 0 {
		return 0, link.Errorf(link.InvalidRequest, "limit is %.20q; use a whole number from 1 up, or leave it out", text)
	}
	return limit, nil
}

func (c call) paging() (link.Paging, error) {
	limit, err := c.limit()
	return link.Paging{Cursor: c.query("cursor"), Limit: limit}, err
}

// selection reads the filters that lists and exports share.
func (c call) selection() (link.Query, error) {
	paging, err := c.paging()
	return link.Query{
		Account: c.query("account"), Tag: c.query("tag"), Text: c.query("q"), LongURL: c.query("long_url"),
		Domain: c.query("domain"), Status: link.Status(c.query("status")), CreatedBy: c.query("created_by"), Paging: paging,
	}, err
}
