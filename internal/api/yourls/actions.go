package yourls

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
)

// success starts the answer of an action that has nothing to say in the simple format.
func success() reply {
	return reply{simple: "Statistics need the format json or xml.", Message: "success", StatusCode: "200"}
}

// shorten gives a URL the link that it has already, as YOURLS does by default, but calls that a success.
func (c call) shorten() (reply, error) {
	draft := link.Draft{LongURL: c.form.Get("url"), Alias: c.form.Get("keyword"), Title: c.form.Get("title"), Reuse: true}
	// A title comes from the page that the user is on, and is no reason to fail.
	draft.Title = fmt.Sprintf("%.*s", link.MaxTitleLength, strings.Join(strings.Fields(draft.Title), " "))
	created, err := c.service.CreateLink(c.ctx, c.caller, draft, "")
	refuse := func(code string) (reply, error) {
		refusal := failure(fasthttp.StatusBadRequest, err.Error())
		refusal.Code = code
		return refusal, nil
	}
	switch link.ReasonOf(err) {
	case "":
	case link.InvalidURL, link.BlockedDomain:
		return refuse("error:nourl")
	case link.AliasTaken, link.InvalidAlias, link.ReservedAlias, link.AliasQuota:
		return refuse("error:keyword")
	default:
		return reply{}, err
	}
	made := created.Link
	message := made.LongURL + " was shortened"
	if created.Reused {
		message += " before"
	}
	return reply{
		simple: made.ShortURL, Status: "success", Message: message, StatusCode: "200", ShortURL: made.ShortURL, Title: &made.Title,
		URL: &newLink{Keyword: made.Code, URL: made.LongURL, Title: made.Title, Date: made.CreatedAt.Format(time.DateTime)},
	}, nil
}

// find takes a short URL or a code.
func (c call) find() (link.Link, error) {
	address := c.form.Get("shorturl")
	if strings.TrimSpace(address) == "" {
		return link.Link{}, link.Errorf(link.NotFound, "shorturl is missing; send a short URL or its keyword")
	}
	found, err := c.service.Resolve(c.ctx, c.caller, "", address, link.Visitor{})
	if err != nil {
		return link.Link{}, err
	}
	return c.service.GetLink(c.ctx, c.caller, found.Domain, found.Code)
}

func (c call) expand() (reply, error) {
	found, err := c.find()
	answer := success()
	answer.simple = found.LongURL
	answer.Keyword = found.Code
	answer.ShortURL = found.ShortURL
	answer.LongURL = found.LongURL
	answer.Title = &found.Title
	return answer, err
}

func statsOf(l link.Link) linkStats {
	return linkStats{ShortURL: l.ShortURL, URL: l.LongURL, Title: l.Title, Timestamp: l.CreatedAt.Format(time.DateTime), Clicks: l.ClicksTotal}
}

func (c call) linkStats() (reply, error) {
	found, err := c.find()
	answer := success()
	answer.Link = new(statsOf(found))
	return answer, err
}

func (c call) totals() (reply, error) {
	counted, err := c.service.AccountTotals(c.ctx, c.caller)
	answer := success()
	answer.DBStats = &totals{counted.Links, counted.Clicks}
	return answer, err
}

// stats has no links without a limit, and takes any filter that it does not know for top, as YOURLS does.
func (c call) stats() (reply, error) {
	answer, err := c.totals()
	answer.Stats, answer.DBStats = answer.DBStats, nil
	limit, _ := strconv.ParseInt(c.form.Get("limit"), 10, 32)
	start, _ := strconv.ParseInt(c.form.Get("start"), 10, 32)
	if err != nil || limit <= 0 {
		return answer, err
	}
	query := service.Browsing{Order: service.ByClicks, Descending: true, Offset: int(max(start, 0)), Limit: int(limit)}
	switch c.form.Get("filter") {
	case "bottom":
		query.Descending = false
	case "last":
		query.Order = service.ByCreation
	case "rand", "random":
		query.Order = service.AtRandom
	}
	links, _, err := c.service.Browse(c.ctx, c.caller, query)
	for _, listed := range links {
		answer.Links = append(answer.Links, statsOf(listed.Link))
	}
	return answer, err
}

// version asks the cluster something, since clients call it to test their key.
func (c call) version() (reply, error) {
	_, err := c.service.ListDomains(c.ctx, c.caller)
	return reply{simple: apiVersion, Version: apiVersion}, err
}
