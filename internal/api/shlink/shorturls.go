package shlink

import (
	"cmp"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
)

// timeLayout is PHP's ATOM.
const timeLayout = "2006-01-02T15:04:05-07:00"

type shortURL struct {
	ShortCode     string        `json:"shortCode"`
	ShortURL      string        `json:"shortUrl"`
	LongURL       string        `json:"longUrl"`
	DateCreated   string        `json:"dateCreated"`
	VisitsSummary visitsSummary `json:"visitsSummary"`
	Tags          []string      `json:"tags"`
	Meta          meta          `json:"meta"`
	// Domain is nil for the one that calls mean when they name none.
	Domain *string `json:"domain"`
	Title  *string `json:"title"`
	// Crawlable is always true, since Skiff's robots.txt keeps nobody from a link.
	Crawlable        bool `json:"crawlable"`
	ForwardQuery     bool `json:"forwardQuery"`
	HasRedirectRules bool `json:"hasRedirectRules"`
}

type meta struct {
	ValidSince *string `json:"validSince"`
	ValidUntil *string `json:"validUntil"`
	MaxVisits  *int32  `json:"maxVisits"`
}

func nullIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func optionalTime(t *time.Time) *string {
	if t == nil {
		return nil
	}
	return new(t.Format(timeLayout))
}

func (c call) present(l service.CountedLink) shortURL {
	if l.Domain == c.service.DefaultDomain(c.caller) {
		l.Domain = ""
	}
	return shortURL{
		ShortCode: l.Code, ShortURL: l.ShortURL, LongURL: l.LongURL, DateCreated: l.CreatedAt.Format(timeLayout),
		VisitsSummary: summaryOf(l.ClicksTotal, l.BotClicks), Tags: l.Tags,
		Meta:   meta{ValidSince: optionalTime(l.StartsAt), ValidUntil: optionalTime(l.ExpiresAt), MaxVisits: l.MaxClicks},
		Domain: nullIfEmpty(l.Domain), Title: nullIfEmpty(l.Title),
		Crawlable: true, ForwardQuery: l.ForwardQuery, HasRedirectRules: len(l.Rules) > 0,
	}
}

// domain returns the one that the query names, or "". Shlink calls the default one DEFAULT.
func (c call) domain() string {
	if name := c.query("domain"); name != "DEFAULT" {
		return name
	}
	return c.service.DefaultDomain(c.caller)
}

// find returns the link that the path and the query name.
func (c call) find() (service.CountedLink, error) {
	found, err := c.service.GetCountedLink(c.ctx, c.caller, c.domain(), c.code)
	return found, c.explainMissing(err)
}

// explainMissing is for a call that can be wrong in nothing but the link or the domain that it names.
func (c call) explainMissing(err error) error {
	if reason := link.ReasonOf(err); reason != link.NotFound && reason != link.InvalidRequest {
		return err
	}
	p := newProblem(fasthttp.StatusNotFound, "short-url-not-found", "Short URL not found", err.Error())
	p.ShortCode = c.code
	p.Domain = c.query("domain")
	return p
}

func (c call) getShortURL() error {
	found, err := c.find()
	if err != nil {
		return err
	}
	return answer(c, c.present(found), nil)
}

func (c call) deleteShortURL() error {
	unconfirmed, err := c.service.DeleteLink(c.ctx, c.caller, c.domain(), c.code, false)
	return c.answerDone(unconfirmed, c.explainMissing(err))
}

var linkOrders = map[string]service.Order{
	"dateCreated": service.ByCreation, "shortCode": service.ByCode, "longUrl": service.ByLongURL, "title": service.ByTitle,
	"visits": service.ByClicksWithBots, "nonBotVisits": service.ByClicks,
}

func (c call) listShortURLs() error {
	const usualSize = 10
	asked, pagingErr := c.paging(usualSize)
	query := service.Browsing{
		Text: c.query("searchTerm"), Domain: c.domain(), CreatedBy: c.query("apiKeyName"),
		WithoutExhausted: c.query("excludeMaxVisitsReached") == "true", WithoutExpired: c.query("excludePastValidUntil") == "true",
		Offset: asked.offset(), Limit: asked.ItemsPerPage,
	}
	var orderErr, fromErr, toErr, withErr, withoutErr error
	query.Order, query.Descending, orderErr = orderBy(c, linkOrders, "dateCreated-DESC")
	query.CreatedFrom, fromErr = parseTime("startDate", c.query("startDate"))
	query.CreatedTo, toErr = parseTime("endDate", c.query("endDate"))
	query.With, withErr = c.tagSet("tags")
	query.Without, withoutErr = c.tagSet("excludeTags")
	if err := cmp.Or(pagingErr, orderErr, fromErr, toErr, withErr, withoutErr); err != nil {
		return err
	}
	links, total, err := c.service.Browse(c.ctx, c.caller, query)
	return answer(c, struct {
		ShortURLs page[shortURL] `json:"shortUrls"`
	}{newPage(asked, links, total, c.present)}, err)
}

func (c call) tagSet(name string) (service.TagSet, error) {
	mode := c.query(name + "Mode")
	if mode != "" && mode != "any" && mode != "all" {
		return service.TagSet{}, invalid(name+"Mode is neither any nor all", name+"Mode")
	}
	return service.TagSet{Tags: c.queryList(name), All: mode == "all"}, nil
}
