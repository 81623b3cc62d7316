package console

import (
	"bytes"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/link"
)

// scriptHeader marks a call by the console's script. No form can send it, and
// another site's script needs a preflight, which the console never grants.
const scriptHeader = "Skiff-Console"

// checkOrigin refuses what a page of another origin made a browser send.
// SameSite is not enough, since it trusts other ports and sibling hosts.
func checkOrigin(header *fasthttp.RequestHeader) error {
	// Images and downloads are reads, and cannot carry a header.
	isRead := header.IsGet() || header.IsHead()
	if !sameOrigin(header) || !isRead && len(header.Peek(scriptHeader)) == 0 {
		return link.Errorf(link.Forbidden, "only the console's own pages may call this; a program sends an API key to /v1/")
	}
	return nil
}

func sameOrigin(header *fasthttp.RequestHeader) bool {
	if site := string(header.Peek("Sec-Fetch-Site")); site != "" {
		return site == "same-origin" || site == "none"
	}
	// Browsers send Sec-Fetch-Site only to HTTPS and to localhost.
	origin := header.Peek(fasthttp.HeaderOrigin)
	if len(origin) == 0 {
		return true
	}
	_, host, _ := bytes.Cut(origin, []byte("://"))
	return len(host) > 0 && (bytes.EqualFold(host, header.Host()) || bytes.EqualFold(host, firstValue(header, fasthttp.HeaderXForwardedHost)))
}

// firstValue returns what the outermost proxy put in a header that each proxy adds to.
func firstValue(header *fasthttp.RequestHeader, name string) []byte {
	first, _, _ := bytes.Cut(header.Peek(name), []byte(","))
	return bytes.TrimSpace(first)
}
