package redirect

import (
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/visit/routing"
	"github.com/skifflinks/skiff/link"
)

// direct works out where a visit leads, but for the visitor's query. It reports false if the path must not be forwarded.
func (h *Handler) direct(ctx *fasthttp.RequestCtx, v *visit) bool {
	v.destination = v.target.Location
	if len(v.target.Rules) > 0 {
		h.learn(ctx, &v.facts, routing.Needs(v.target.Rules))
		rule, destination := routing.Match(v.target.Rules, &v.facts)
		v.target.Rule = uint8(rule)
		if rule != 0 {
			v.destination = destination
		}
	}
	if v.target.CodeSegments == 0 {
		return true
	}
	rest, isSafe := routing.Rest(v.raw, int(v.target.CodeSegments))
	v.joined = routing.AppendJoined(v.joined[:0], v.destination, rest)
	v.destination = v.joined
	return isSafe
}

// learn fills in the facts that rules need, and leaves the others as an earlier visit had them.
func (h *Handler) learn(ctx *fasthttp.RequestCtx, facts *routing.Visit, needs routing.Facts) {
	if needs&(routing.OS|routing.Device) != 0 {
		facts.OS, facts.Device = h.config.Platform(ctx)
	}
	if needs&routing.Country != 0 {
		facts.Country = h.config.Country(ctx)
	}
	if needs&routing.Language != 0 {
		facts.Language = routing.PreferredLanguage(ctx.Request.Header.PeekCanonical([]byte(fasthttp.HeaderAcceptLanguage)))
	}
	if needs&routing.Query != 0 {
		facts.Query = ctx.QueryArgs()
	}
	if needs&(routing.After|routing.Before) != 0 {
		facts.Now = h.config.Now().UnixMilli()
	}
}

// location returns where the visitor is to go. It is valid until v.header is used again.
func (v *visit) location(ctx *fasthttp.RequestCtx) []byte { return v.withQuery(ctx, v.destination) }

func (v *visit) withQuery(ctx *fasthttp.RequestCtx, destination []byte) []byte {
	if v.target.Marks&link.MarkForwardQuery == 0 || len(ctx.URI().QueryString()) == 0 {
		return destination
	}
	v.header = appendMerged(v.header[:0], destination, ctx.URI().QueryString())
	return v.header
}

// isSlow reports whether following a link takes more than a moment: it has a guard, two long queries to merge or to
// compare, or a page with many destinations.
func (v *visit) isSlow(ctx *fasthttp.RequestCtx) bool {
	const longMerge = 1 << 18
	hasRules := len(v.target.Rules) > 0
	readsQuery := v.target.Marks&link.MarkForwardQuery != 0 || hasRules
	isLong := readsQuery && (len(v.target.Location)+len(v.target.Rules))*len(ctx.URI().QueryString()) > longMerge
	return v.target.Marks.Guarded() || isLong || hasRules && v.target.Preview
}

// isTooLong reports whether the visitor's path and query take the destination past what proxies pass on.
func (v *visit) isTooLong(ctx *fasthttp.RequestCtx) bool {
	if v.target.Marks&link.MarkForwardQuery == 0 {
		return len(v.destination) > link.MaxLocationBytes
	}
	const escapedByte = len("%FF")
	most := len(v.destination) + len("?&") + escapedByte*len(ctx.URI().QueryString())
	return most > link.MaxLocationBytes && len(v.location(ctx)) > link.MaxLocationBytes
}

// choices returns every destination of a link with rules, in the order in which they are tried, and else nil.
func (v *visit) choices() (choices []choice) {
	if len(v.target.Rules) == 0 {
		return nil
	}
	for _, rule := range routing.Decode(v.target.Rules) {
		choices = append(choices, choice{When: describe(rule.When), Destination: checked(rule.LongURL)})
	}
	return append(choices, choice{When: "Otherwise", Destination: checked(string(v.target.Location))})
}

// describe words conditions for a visitor, such as "System: ios or android. Country: DE".
func describe(when link.When) string {
	labels := []string{"System", "Device", "Country", "Language", "Query", "From", "Until"}
	var parts []string
	for i, condition := range when.Conditions() {
		if len(*condition.Values) > 0 {
			parts = append(parts, labels[i]+": "+strings.Join(*condition.Values, " or "))
		}
	}
	return strings.Join(parts, ". ")
}
