package redirect

import (
	"bytes"
	_ "embed"
	"html/template"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/valyala/fasthttp"
)

//go:embed page.html
var pageSource string

var pageLayout = sync.OnceValue(func() *template.Template { return template.Must(template.New("page").Parse(pageSource)) })

// uncached is for an answer that must not be shared. Some CDNs ignore no-store alone.
const uncached = "private, no-store"

// pages are rendered once for each brand, since a flood of unknown codes must be cheap.
type pages struct {
	layout *template.Template
	brand  *Brand

	home, notFound, expired, exhausted, gone, blocked    page
	limited, unavailable, wrongMethod, tooLong, tooEarly page
}

type page struct {
	status  int
	html    []byte
	hasLogo bool
}

type content struct {
	Title, Text string
	Destination template.URL
	// Choices are all the destinations of a link with rules, and Kind says whether they can change.
	Choices []choice
	Kind    string
	// Tone is "" or "warning", and Form is "", "password" or "continue".
	Tone, Form string
	// Problem is shown beside the form, and FormID is sent with it.
	Problem, FormID string

	// render fills in the rest.
	Brand       *Brand
	OnBrandText string
}

type choice struct {
	When        string
	Destination template.URL
}

// checked marks a stored destination as fit for a page. The template itself would allow few schemes.
func checked(destination string) template.URL {
	return template.URL(destination) //nolint:gosec // No scheme that runs script is ever stored.
}

// The pages that are rendered for each visit start from these.
var (
	previewText = content{Title: "Where this link leads", Text: "The short link takes you to this address:"}
	warningText = content{
		Title: "This link may be unsafe", Tone: "warning",
		Text: "It has been flagged as suspicious. Do not enter passwords or payment details there. If you trust this address, follow it:",
	}
	continueText = content{Title: "Open this link?", Text: "It works a limited number of times, and going on uses one of them.", Form: "continue"}
	passwordText = content{Title: "This link needs a password", Text: "Enter the password that came with it.", Form: "password"}
)

func kindText(editable bool) string {
	if editable {
		return "This link is editable: its owner can change where it leads."
	}
	return "This link is fixed: nobody can change where it leads."
}

func renderPages(layout *template.Template, brand *Brand) *pages {
	p := &pages{layout: layout, brand: brand}
	plain := func(status int, title, text string) page { return p.render(status, content{Title: title, Text: text}) }
	const askAgain = " Ask whoever sent it for a new one."
	p.home = plain(fasthttp.StatusOK, "Short links", "This site serves short links. Add a link's code to the address to follow it.")
	// A link that has yet to start gets this too, and must not be told from one that does not exist.
	p.notFound = plain(fasthttp.StatusNotFound, "Link not found",
		"No link works at this address right now. It may not have opened yet, or the address may be incomplete; capital letters can matter.")
	p.expired = plain(fasthttp.StatusGone, "This link has expired", "It was made to work for a limited time."+askAgain)
	p.exhausted = plain(fasthttp.StatusGone, "This link has been used up", "It was made to work a limited number of times."+askAgain)
	p.gone = plain(fasthttp.StatusGone, "This link is no longer available", "It has been switched off or removed."+askAgain)
	p.blocked = plain(fasthttp.StatusGone, "This link has been blocked", "The operator of this service has taken it down.")
	p.limited = plain(fasthttp.StatusTooManyRequests, "Too many unknown links",
		"Many links that do not exist were tried from your network. Wait a moment and reload the page.")
	p.unavailable = plain(fasthttp.StatusServiceUnavailable, "Try again in a moment",
		"This link cannot be looked up right now. Reload the page in a few seconds.")
	p.wrongMethod = plain(fasthttp.StatusMethodNotAllowed, "Method not allowed", "This link can only be followed with GET.")
	p.tooLong = plain(fasthttp.StatusRequestURITooLong, "This address is too long", "Remove what follows the link's code, and try again.")
	// A browser drops a prefetch that fails. A 503 would also do, but a load balancer takes that for a failing node.
	p.tooEarly = plain(http.StatusTooEarly, "This link is not loaded in advance", "Reload the page to follow it.")
	return p
}

func (p *pages) render(status int, text content) page {
	text.Brand = p.brand
	text.OnBrandText = p.brand.textColor()
	var html bytes.Buffer
	if err := p.layout.Execute(&html, text); err != nil {
		panic(err) // the layout is fixed, and the pages rendered at start have run it
	}
	return page{status, html.Bytes(), p.brand.Logo != ""}
}

func (p *pages) sendUnavailable(ctx *fasthttp.RequestCtx) {
	askToWait(ctx, 0)
	p.unavailable.send(ctx)
}

func (p page) send(ctx *fasthttp.RequestCtx) {
	const strictPolicy = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
	policy := strictPolicy
	if p.hasLogo {
		policy = strictPolicy + "; img-src 'self'"
	}
	ctx.SetStatusCode(p.status)
	ctx.SetContentType("text/html; charset=utf-8")
	ctx.Response.Header.Set(fasthttp.HeaderCacheControl, uncached)
	ctx.Response.Header.Set(fasthttp.HeaderContentSecurityPolicy, policy)
	ctx.Response.SetBodyRaw(p.html)
}

func sendUncached(ctx *fasthttp.RequestCtx, status int, location []byte) {
	ctx.SetStatusCode(status)
	ctx.Response.Header.SetCanonical([]byte(fasthttp.HeaderLocation), location)
	ctx.Response.Header.Set(fasthttp.HeaderCacheControl, uncached)
}

func askToWait(ctx *fasthttp.RequestCtx, wait time.Duration) {
	ctx.Response.Header.Set(fasthttp.HeaderRetryAfter, strconv.Itoa(int(wait/time.Second)+1))
}

// SamplePage returns what a brand's visitors would see of "not-found", "expired", "password" or "preview", and nil for another name.
func SamplePage(brand *Brand, name string) []byte {
	all := renderPages(pageLayout(), brand)
	switch name {
	case "not-found":
		return all.notFound.html
	case "expired":
		return all.expired.html
	case "password":
		return all.render(fasthttp.StatusOK, passwordText).html
	case "preview":
		text := previewText
		text.Destination = "https://example.com/spring-sale"
		text.Kind = kindText(false)
		return all.render(fasthttp.StatusOK, text).html
	default:
		return nil
	}
}
