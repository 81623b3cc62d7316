package redirect

import (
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

// serveGuarded shows the destination only to a visitor whom the gate has admitted. All others get a form.
func (h *Handler) serveGuarded(ctx *fasthttp.RequestCtx, v *visit) {
	target, gate := &v.target, h.config.Gate
	locked, flagged := target.Marks&link.MarkPassword != 0, target.Marks&link.MarkFlagged != 0
	if !ctx.IsPost() {
		crawler := gate.IsCrawler(ctx)
		if crawler && !target.Preview {
			h.count(ctx, v)
		}
		if crawler || locked || flagged || target.Preview || !ctx.IsGet() {
			h.pages.form(fasthttp.StatusOK, locked, flagged, "").send(ctx)
			return
		}
	}
	err := gate.Admit(ctx, &v.path, string(ctx.PostArgs().Peek("password")))
	switch link.ReasonOf(err) {
	case "":
		h.letThrough(ctx, v, locked, flagged)
	case link.Forbidden:
		h.pages.form(fasthttp.StatusForbidden, true, flagged, "That password is not right.").send(ctx)
	case link.RateLimited:
		askToWait(ctx, link.Public(err).RetryAfter)
		h.pages.form(fasthttp.StatusTooManyRequests, true, flagged, "Too many wrong passwords were tried. Wait a minute, and try again.").send(ctx)
	case link.Conflict:
		h.pages.exhausted.send(ctx)
	default:
		h.sendUnavailable(ctx)
	}
}

func (h *Handler) letThrough(ctx *fasthttp.RequestCtx, v *visit, locked, flagged bool) {
	if v.site.Counting {
		h.config.Counter.Count(ctx, &v.target)
	}
	if flagged {
		h.pages.warning(v.location(ctx)).send(ctx)
		return
	}
	status := int(v.target.RedirectStatus)
	// After a form, a 307 would post the password to the destination.
	if ctx.IsPost() && (locked || status == fasthttp.StatusFound || len(ctx.PostBody()) == 0 || ctx.PostArgs().Has("password")) {
		status = fasthttp.StatusSeeOther
	}
	sendUncached(ctx, status, v.location(ctx))
}
