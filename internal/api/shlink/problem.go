package shlink

import (
	"errors"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/api/rest"
	"github.com/skifflinks/skiff/link"
)

// problem is an error as RFC 9457 and Shlink spell it.
type problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Detail string `json:"detail"`
	Status int    `json:"status"`
	// Each type has some of these.
	InvalidElements []string `json:"invalidElements,omitempty"`
	ShortCode       string   `json:"shortCode,omitempty"`
	CustomSlug      string   `json:"customSlug,omitempty"`
	Domain          string   `json:"domain,omitempty"`
	Tag             string   `json:"tag,omitempty"`
	OldName         string   `json:"oldName,omitempty"`
	NewName         string   `json:"newName,omitempty"`
}

func (p *problem) Error() string { return p.Detail }

// Unwrap marks a problem as a refusal, and no failure of the node's.
func (p *problem) Unwrap() error { return link.Errorf(link.InvalidRequest, "%s", p.Detail) }

// newProblem takes the end of one of Shlink's types.
func newProblem(status int, kind, title, detail string) *problem {
	return &problem{Type: "https://shlink.io/api/error/" + kind, Title: title, Detail: detail, Status: status}
}

// plainProblem is for what Shlink has no type for.
func plainProblem(status int, detail string) *problem {
	return &problem{Type: "about:blank", Title: fasthttp.StatusMessage(status), Detail: detail, Status: status}
}

// invalid names the fields at fault, if it can.
func invalid(detail string, fields ...string) *problem {
	p := newProblem(fasthttp.StatusBadRequest, "invalid-data", "Invalid data", detail)
	p.InvalidElements = fields
	return p
}

func sendProblem(http *fasthttp.RequestCtx, err error) {
	p, isProblem := errors.AsType[*problem](err)
	if !isProblem {
		p = problemOf(rest.Refusal(http, err))
	}
	_ = rest.SendJSON(http, p.Status, p) // strings always encode
	http.SetContentType("application/problem+json")
}

// problemOf keeps Skiff's message, which says what to do.
func problemOf(refusal *link.Error, status int) *problem {
	switch refusal.Reason {
	case link.Unauthenticated:
		return newProblem(status, "invalid-api-key", "Invalid API key", refusal.Message)
	case link.InvalidURL, link.BlockedDomain, link.ImmutableDestination:
		return invalid(refusal.Message, "longUrl")
	case link.InvalidAlias, link.ReservedAlias, link.AliasQuota:
		return invalid(refusal.Message, "customSlug")
	case link.InvalidExpiry:
		return invalid(refusal.Message, "validUntil")
	default:
		if status == fasthttp.StatusBadRequest {
			return invalid(refusal.Message)
		}
		return plainProblem(status, refusal.Message)
	}
}

func noSingleVisits(call) error {
	return plainProblem(fasthttp.StatusNotImplemented,
		"this server is Skiff, which counts visits and keeps no single ones; its console and GET /v1/stats have the statistics")
}

func noMercure(call) error {
	return newProblem(fasthttp.StatusNotImplemented, "mercure-not-configured", "Mercure integration not configured",
		"this server is Skiff, which has webhooks and no Mercure hub")
}
