package redirect

import (
	"crypto/rand"
	"errors"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/link"
)

// Gate decides who gets past a password or a click limit.
type Gate interface {
	// IsCrawler reports whether a request comes from a crawler, a link preview or a prefetch.
	IsCrawler(*fasthttp.RequestCtx) bool
	// Admit checks the password, and uses up a click. It refuses with link.Forbidden for a wrong
	// password, link.RateLimited after too many, and link.Conflict if the link is used up or gone.
	Admit(ctx *fasthttp.RequestCtx, path *link.Path, password string) error
}

// FormField is the hidden field that tells one showing of a form from every other.
const FormField = "form"

// ErrResent is what a Gate returns in place of nil for a form that it has just admitted, as after a double click.
// The visitor is let through again, and is not counted again.
var ErrResent = errors.New("the form was sent twice")

// serveGuarded shows the destination only to a visitor whom the gate has admitted. All others get a form.
func (h *Handler) serveGuarded(ctx *fasthttp.RequestCtx, v *visit) {
	target, gate := &v.target, h.config.Gate
	if target.Marks&link.MarkPassword != 0 && h.config.Insist != nil && h.config.Insist(ctx) {
		return
	}
	if !ctx.IsPost() {
		crawler := gate.IsCrawler(ctx)
		if crawler && !target.Preview {
			h.count(ctx, v)
		}
		if crawler || target.Marks&(link.MarkPassword|link.MarkFlagged) != 0 || target.Preview || !ctx.IsGet() {
			h.sendForm(ctx, v, fasthttp.StatusOK, "")
			return
		}
	}
	err := gate.Admit(ctx, &v.path, string(ctx.PostArgs().Peek("password")))
	if err == nil && v.site.Counting {
		h.config.Counter.Count(ctx, target)
	}
	switch reason := link.ReasonOf(err); {
	case err == nil || errors.Is(err, ErrResent):
		h.letThrough(ctx, v)
	case reason == link.Forbidden:
		h.sendForm(ctx, v, fasthttp.StatusForbidden, "That password is not right.")
	case reason == link.RateLimited:
		askToWait(ctx, link.Public(err).RetryAfter)
		h.sendForm(ctx, v, fasthttp.StatusTooManyRequests, "Too many wrong passwords were tried. Wait a minute, and try again.")
	case reason == link.Conflict:
		sendInstead(ctx, v.domain.GoneURL, h.pagesOf(v.domain).exhausted)
	default:
		h.pagesOf(v.domain).sendUnavailable(ctx)
	}
}

// sendForm stands before a destination that it must not show. A problem is always one with a password.
func (h *Handler) sendForm(ctx *fasthttp.RequestCtx, v *visit, status int, problem string) {
	text := continueText
	if v.target.Marks&link.MarkPassword != 0 || problem != "" {
		text = passwordText
	}
	if v.target.Marks&link.MarkFlagged != 0 {
		text.Tone = "warning"
		text.Text += " The link has been flagged as suspicious."
	}
	if v.target.Marks&link.MarkLimited != 0 {
		text.FormID = rand.Text()
	}
	if v.target.Preview {
		text.Kind = kindText(v.target.Editable)
	}
	text.Problem = problem
	h.pagesOf(v.domain).render(status, text).send(ctx)
	if ctx.IsPost() {
		// A browser does not post again on Back. If it may not store this page, it has only an error to show.
		ctx.Response.Header.Set(fasthttp.HeaderCacheControl, "private, no-cache")
	}
}

func (h *Handler) letThrough(ctx *fasthttp.RequestCtx, v *visit) {
	if v.target.Marks&link.MarkFlagged != 0 {
		h.sendDestination(ctx, v)
		return
	}
	status := int(v.target.RedirectStatus)
	form := ctx.PostArgs()
	isOwnForm := v.target.Marks&link.MarkPassword != 0 || len(ctx.PostBody()) == 0 || form.Has("password") || form.Has(FormField)
	// After a form, a 307 would post the password to the destination.
	if ctx.IsPost() && (isOwnForm || status == fasthttp.StatusFound) {
		status = fasthttp.StatusSeeOther
	}
	sendUncached(ctx, status, v.location(ctx))
}
