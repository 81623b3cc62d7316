package redirect

import (
	"bytes"
	_ "embed"
	"html/template"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"
)

//go:embed page.html
var pageSource string

// uncached is for an answer that must not be shared. Some CDNs ignore no-store alone.
const uncached = "private, no-store"

// pages are rendered once, since a flood of unknown codes must be cheap.
type pages struct {
	layout                                                                                        *template.Template
	home, notFound, expired, exhausted, gone, blocked, limited, unavailable, wrongMethod, tooLong page
}

type page struct {
	status int
	html   []byte
}

type content struct {
	Title, Text, Destination string
	// Tone is "" or "warning", and Form is "", "password" or "continue".
	Tone, Form string
	// Problem is shown beside the form.
	Problem string
}

func renderPages() pages {
	p := pages{layout: template.Must(template.New("page").Parse(pageSource))}
	p.home = p.render(fasthttp.StatusOK, content{Title: "Short links", Text: "This site serves short links. Add a link's code to the address to follow it."})
	p.notFound = p.render(fasthttp.StatusNotFound, content{Title: "Link not found", Text: "No link has this address. Check it for typing errors; capital letters can matter."})
	p.expired = p.render(fasthttp.StatusGone, content{Title: "This link has expired", Text: "It was made to work for a limited time. Ask whoever sent it for a new one."})
	p.exhausted = p.render(fasthttp.StatusGone, content{Title: "This link has been used up", Text: "It was made to work a limited number of times. Ask whoever sent it for a new one."})
	p.gone = p.render(fasthttp.StatusGone, content{Title: "This link is no longer available", Text: "It has been switched off or removed. Ask whoever sent it for a new one."})
	p.blocked = p.render(fasthttp.StatusGone, content{Title: "This link has been blocked", Text: "The operator of this service has taken it down."})
	p.limited = p.render(fasthttp.StatusTooManyRequests, content{Title: "Too many unknown links", Text: "Many links that do not exist were tried from your network. Wait a moment and reload the page."})
	p.unavailable = p.render(fasthttp.StatusServiceUnavailable, content{Title: "Try again in a moment", Text: "This link cannot be looked up right now. Reload the page in a few seconds."})
	p.wrongMethod = p.render(fasthttp.StatusMethodNotAllowed, content{Title: "Method not allowed", Text: "This link can only be followed with GET."})
	p.tooLong = p.render(fasthttp.StatusRequestURITooLong, content{Title: "This address is too long", Text: "Remove what follows the question mark, and try again."})
	return p
}

func (p *pages) preview(destination []byte) page {
	return p.render(fasthttp.StatusOK, content{Title: "Where this link leads", Text: "The short link goes to this address:", Destination: string(destination)})
}

func (p *pages) warning(destination []byte) page {
	return p.render(fasthttp.StatusOK, content{
		Title: "This link may be unsafe", Tone: "warning", Destination: string(destination),
		Text: "It has been flagged as suspicious. Do not enter passwords or payment details there. If you trust this address, follow it:",
	})
}

// form stands before a destination that it must not show.
func (p *pages) form(status int, password, flagged bool, problem string) page {
	text := content{Title: "Open this link?", Text: "It works a limited number of times, and going on uses one of them.", Form: "continue", Problem: problem}
	if password {
		text.Title, text.Text, text.Form = "This link needs a password", "Enter the password that came with it.", "password"
	}
	if flagged {
		text.Tone, text.Text = "warning", text.Text+" The link has been flagged as suspicious."
	}
	return p.render(status, text)
}

func (p *pages) render(status int, text content) page {
	var html bytes.Buffer
	if err := p.layout.Execute(&html, text); err != nil {
		panic(err) // the layout is fixed, and the pages rendered at start have run it
	}
	return page{status, html.Bytes()}
}

func (p page) send(ctx *fasthttp.RequestCtx) {
	ctx.SetStatusCode(p.status)
	ctx.SetContentType("text/html; charset=utf-8")
	ctx.Response.Header.Set(fasthttp.HeaderCacheControl, uncached)
	ctx.Response.Header.Set(fasthttp.HeaderContentSecurityPolicy, "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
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
