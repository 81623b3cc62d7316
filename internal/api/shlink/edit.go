package shlink

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/api/rest"
	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
)

// edition has the fields that a create and an update share. Shlink clears those that are null.
type edition struct {
	LongURL      link.Change[string]   `json:"longUrl"`
	ValidSince   link.Change[string]   `json:"validSince"`
	ValidUntil   link.Change[string]   `json:"validUntil"`
	MaxVisits    link.Change[*count]   `json:"maxVisits"`
	Tags         link.Change[[]string] `json:"tags"`
	Title        link.Change[string]   `json:"title"`
	ForwardQuery *bool                 `json:"forwardQuery"`
}

// count is a number, which forms also send as a string.
type count = json.Number

// patch returns what the edition changes of a link. Clients send back all that they were given, and a fixed destination or a
// past expiry must not fail for that.
func (e edition) patch(current link.Link) (patch link.Patch, err error) {
	var startErr, expiryErr error
	patch.StartsAt, startErr = timeChange("validSince", e.ValidSince, current.StartsAt)
	patch.ExpiresAt, expiryErr = timeChange("validUntil", e.ValidUntil, current.ExpiresAt)
	patch.Tags = e.Tags
	patch.Title = e.Title
	if e.LongURL.Value != "" && !isSameURL(e.LongURL.Value, current.LongURL) {
		patch.LongURL = e.LongURL
	}
	if e.ForwardQuery != nil {
		patch.ForwardQuery = link.To(*e.ForwardQuery)
	}
	patch.MaxClicks.Set = e.MaxVisits.Set
	if e.MaxVisits.Value != nil {
		limit, err := strconv.ParseInt(e.MaxVisits.Value.String(), 10, 32)
		if err != nil || limit < 1 {
			return patch, invalid("maxVisits is not a whole number from 1 up; send null for no limit", "maxVisits")
		}
		patch.MaxClicks.Value = int32(limit)
	}
	return patch, cmp.Or(startErr, expiryErr)
}

// isSameURL holds a URL as it was typed against one as Skiff stores it.
func isSameURL(typed, stored string) bool {
	parsed, err := link.ParseDestination(typed)
	return typed == stored || err == nil && parsed.URL == stored
}

func timeChange(field string, sent link.Change[string], current *time.Time) (link.Change[string], error) {
	parsed, err := parseTime(field, sent.Value)
	switch {
	case err != nil || parsed.IsZero():
		return link.Change[string]{Set: sent.Set}, err
	case current != nil && current.Truncate(time.Second).Equal(parsed):
		return link.Change[string]{}, nil
	default:
		return link.To(parsed.Format(time.RFC3339)), nil
	}
}

func (c call) createShortURL() error {
	body, err := readJSON[struct {
		edition
		CustomSlug      string `json:"customSlug"`
		PathPrefix      string `json:"pathPrefix"`
		FindIfExists    bool   `json:"findIfExists"`
		Domain          string `json:"domain"`
		ShortCodeLength *count `json:"shortCodeLength"`
	}](c)
	if err != nil {
		return err
	}
	wanted, err := body.patch(link.Link{})
	switch {
	case err != nil:
		return err
	case body.CustomSlug == "" && body.PathPrefix != "":
		return invalid("a code that Skiff generates has no prefix; leave out pathPrefix, or send a customSlug too", "pathPrefix")
	case body.CustomSlug == "" && body.ShortCodeLength != nil:
		return invalid("the codes that Skiff generates all have one length; leave out shortCodeLength", "shortCodeLength")
	}
	created, err := c.create(link.Draft{
		LongURL: body.LongURL.Value, Alias: body.PathPrefix + body.CustomSlug, Domain: body.Domain, Reuse: body.FindIfExists,
		StartsAt: wanted.StartsAt.Value, ExpiresAt: wanted.ExpiresAt.Value, MaxClicks: wanted.MaxClicks.Value,
		Title: wanted.Title.Value, Tags: wanted.Tags.Value, ForwardQuery: *cmp.Or(body.ForwardQuery, new(true)),
	})
	return answer(c, created, err)
}

func (c call) create(draft link.Draft) (shortURL, error) {
	created, err := c.service.CreateLink(c.ctx, c.caller, draft, "")
	if link.ReasonOf(err) == link.AliasTaken {
		p := newProblem(fasthttp.StatusBadRequest, "non-unique-slug", "Invalid custom slug", err.Error())
		p.CustomSlug = draft.Alias
		p.Domain = draft.Domain
		return shortURL{}, p
	}
	counted := service.CountedLink{Link: created.Link}
	if created.Reused {
		counted, err = c.service.GetCountedLink(c.ctx, c.caller, created.Link.Domain, created.Link.Code)
	}
	return c.present(counted), err
}

// shorten is the create for clients that can only follow a URL.
func (c call) shorten() error {
	created, err := c.create(link.Draft{LongURL: c.query("longUrl"), ForwardQuery: true})
	format := c.query("format")
	wantsText := format == "txt" || format == "" && bytes.Contains(c.http.Request.Header.Peek(fasthttp.HeaderAccept), []byte("text/plain"))
	if err = answer(c, created, err); err == nil && wantsText {
		c.http.SetContentType("text/plain; charset=utf-8")
		c.http.SetBodyString(created.ShortURL)
	}
	return err
}

func (c call) updateShortURL() error {
	body, bodyErr := readJSON[edition](c)
	current, err := c.find()
	if err := cmp.Or(err, bodyErr); err != nil {
		return err
	}
	patch, err := body.patch(current.Link)
	if err == nil {
		current.Link, err = c.update(patch)
	}
	return answer(c, c.present(current), err)
}

func (c call) update(patch link.Patch) (link.Link, error) {
	updated, unconfirmed, err := c.service.UpdateLink(c.ctx, c.caller, c.domain(), c.code, patch)
	rest.NoteUnconfirmed(c.http, unconfirmed)
	return updated, err
}
