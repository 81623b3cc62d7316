package rest

import (
	"bytes"
	"errors"
	"io"
	"os"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/server/httpserver"
	"github.com/skifflinks/skiff/link"
)

// statusError is a refusal with a more exact status than its reason has.
type statusError struct {
	refusal *link.Error
	status  int
}

func (e statusError) Error() string { return e.refusal.Error() }
func (e statusError) Unwrap() error { return e.refusal }

// ReadBody reads a request's body, or returns a refusal for SendError.
func ReadBody(http *fasthttp.RequestCtx, limit int) error {
	if err := httpserver.ReadBody(http, limit); err != nil {
		return Unreadable(err)
	}
	return nil
}

// Unreadable returns the refusal for a request that the server could not read.
func Unreadable(cause error) error {
	switch {
	case errors.Is(cause, httpserver.ErrBodyTooLarge):
		return link.Errorf(link.TooLarge, "the body is larger than the limit of %d bytes, or of %d for a batch or the blocklist, "+
			"or of %d for a domain's file", link.MaxBodyBytes, link.MaxBulkBodyBytes, link.MaxDomainFileBytes)
	case errors.Is(cause, httpserver.ErrHeaderTooLarge):
		refusal := link.Errorf(link.TooLarge, "the address and headers are larger than the limit of %d bytes; clear this site's cookies",
			link.MaxHeaderBytes)
		return statusError{refusal, fasthttp.StatusRequestHeaderFieldsTooLarge}
	case errors.Is(cause, os.ErrDeadlineExceeded) || errors.Is(cause, io.ErrUnexpectedEOF):
		refusal := link.Errorf(link.InvalidRequest, "the request did not arrive within %s", link.ReadTimeout)
		return statusError{refusal, fasthttp.StatusRequestTimeout}
	case errors.Is(cause, httpserver.ErrNotTLS):
		return link.Errorf(link.InvalidRequest, "this port speaks TLS; use https://")
	case errors.Is(cause, httpserver.ErrTooManyActive):
		return link.Errorf(link.Unavailable, "this node has too many requests under way; nothing was done, try again")
	default:
		return link.Errorf(link.InvalidRequest, "this is not a valid HTTP/1.1 request")
	}
}

// announcedSize returns the most bytes that a body can have, or refuses one that is known to be too large.
func announcedSize(http *fasthttp.RequestCtx, limit int) (int, error) {
	const chunked = -1
	switch length := http.Request.Header.ContentLength(); {
	case length > limit:
		return 0, Unreadable(httpserver.ErrBodyTooLarge)
	case length == chunked:
		return limit, nil
	default:
		return max(length, 0), nil
	}
}

// checkItems refuses a JSON body at the first item that is too many, since
// decoding makes hundreds of bytes of each "{}". The limit is for each array
// that is a field of the body. What is not JSON is left for the decoder to explain.
func checkItems(body []byte, limit int) error {
	if len(body) <= limit {
		return nil
	}
	const fieldDepth = 2
	var depth, inField, inAll int
	var fieldIsArray bool
	for i := 0; i < len(body); i++ {
		switch body[i] {
		case '"':
			i += stringLength(body[i:]) - 1
		case '{', '[':
			depth++
			if depth == fieldDepth {
				fieldIsArray, inField = body[i] == '[', 1
			}
		case '}', ']':
			depth--
		case ',':
			inAll++
			if depth == fieldDepth && fieldIsArray {
				inField++
			}
		}
		if inField > limit {
			return link.Errorf(link.TooLarge, "the body has a list of more than %d items; the limit is %[1]d, so send them in parts", limit)
		}
		if inAll >= link.MaxBodyItems {
			return link.Errorf(link.TooLarge, "the body has more than %d items and fields in all; send them in parts", link.MaxBodyItems)
		}
	}
	return nil
}

// stringLength returns the length of the JSON string that text starts with, quotes included.
func stringLength(text []byte) int {
	for end := 1; ; end++ {
		next := bytes.IndexByte(text[end:], '"')
		if next < 0 {
			return len(text)
		}
		end += next
		backslashes := end - len(bytes.TrimRight(text[:end], `\`))
		if backslashes%2 == 0 {
			return end + 1
		}
	}
}
