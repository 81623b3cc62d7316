package rest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/link"
)

// readJSON decodes the body, whatever its Content-Type says.
func readJSON[T any](c call) (T, error) {
	var decoded T
	body := bytes.TrimPrefix(c.http.PostBody(), []byte("\ufeff"))
	// The decoder would put U+FFFD in place of each bad byte, and a link would lead elsewhere.
	if !utf8.Valid(body) {
		return decoded, link.Errorf(link.InvalidRequest, "the body is not UTF-8; send JSON in that encoding, uncompressed")
	}
	if err := checkItems(body, c.body.items); err != nil {
		return decoded, err
	}
	decoder := json.NewDecoder(yieldingReader{bytes.NewReader(body), c.admission})
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&decoded); err != nil {
		return decoded, explainJSON(err)
	}
	if len(bytes.TrimSpace(body[decoder.InputOffset():])) > 0 {
		return decoded, link.Errorf(link.InvalidRequest, "the body goes on after its JSON object; send one object")
	}
	return decoded, nil
}

// readOptionalJSON takes no body for an empty object.
func readOptionalJSON[T any](c call) (decoded T, err error) {
	if len(c.http.PostBody()) == 0 {
		return decoded, nil
	}
	return readJSON[T](c)
}

func explainJSON(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := "the body"
		if wrong.Field != "" {
			field = wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		}
		return link.Errorf(link.InvalidRequest, "%s has a JSON %.40s where %s belongs", field, wrong.Value, jsonKind(wrong.Type))
	}
	if wrong, ok := errors.AsType[*time.ParseError](err); ok {
		return link.Errorf(link.InvalidRequest, "%.40q is not an RFC 3339 time with an offset, such as 2031-03-01T12:00:00+05:30", wrong.Value)
	}
	if errors.Is(err, io.EOF) {
		return link.Errorf(link.InvalidRequest, "the body is empty; send a JSON object")
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok || errors.Is(err, io.ErrUnexpectedEOF) {
		return link.Errorf(link.InvalidRequest, "the body is not valid JSON: %v", err)
	}
	if field, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
		return link.Errorf(link.InvalidRequest, "the body has an unknown field %.200s; remove it, or check its spelling", field)
	}
	return link.Errorf(link.InvalidRequest, "the body has a value that does not suit its field (%.200s); see /-/openapi.json", err)
}

func jsonKind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct:
		return "an object"
	default:
		return "a whole number"
	}
}

// SendJSON answers with a body that must not be shared.
func SendJSON[T any](http *fasthttp.RequestCtx, status int, body T) error {
	http.SetStatusCode(status)
	http.SetContentType("application/json")
	http.Response.Header.Set(fasthttp.HeaderCacheControl, Uncached)
	http.Response.Header.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
	http.ResetBody()
	return newEncoder(http).Encode(body)
}

// answer sends what a service call returned.
func answer[T any](c call, body T, err error) error {
	if err != nil {
		return err
	}
	return SendJSON(c.http, fasthttp.StatusOK, body)
}

// answerFile is answer for bytes. They may be an SVG with script, which must not run on the console's origin.
func answerFile(c call, contentType string, content []byte, err error) error {
	if err != nil {
		return err
	}
	header := &c.http.Response.Header
	header.Set(fasthttp.HeaderCacheControl, Uncached)
	header.Set(fasthttp.HeaderContentSecurityPolicy, "default-src 'none'; style-src 'unsafe-inline'; sandbox")
	header.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
	c.http.Success(contentType, content)
	return nil
}

// answerChange is answer for a call that waits for every node.
func answerChange[T any](c call, status int, body T, unconfirmed link.Unconfirmed, err error) error {
	if err != nil {
		return err
	}
	NoteUnconfirmed(c.http, unconfirmed)
	if status == fasthttp.StatusNoContent {
		c.http.SetStatusCode(status)
		return nil
	}
	return SendJSON(c.http, status, body)
}

// NoteUnconfirmed names the nodes that may not have a change yet.
func NoteUnconfirmed(http *fasthttp.RequestCtx, unconfirmed link.Unconfirmed) {
	if len(unconfirmed) > 0 {
		http.Response.Header.Set("Skiff-Unconfirmed", strings.Join(unconfirmed, ", "))
	}
}

type changed struct {
	Changed int `json:"changed"`
}

// SendError answers with an error. One that is not a *link.Error is not shown to the caller.
func SendError(http *fasthttp.RequestCtx, err error) {
	refusal, status := Refusal(http, err)
	if refusal.Reason == link.Unauthenticated {
		http.Response.Header.Set(fasthttp.HeaderWWWAuthenticate, "Bearer")
	}
	_ = SendJSON(http, status, refusal) // strings always encode
}

// Refusal returns what a caller may be told of an error, with its status, and says in the answer when to try again.
func Refusal(http *fasthttp.RequestCtx, err error) (refusal *link.Error, status int) {
	refusal = link.Public(err)
	if refusal.RetryAfter > 0 {
		http.Response.Header.Set(fasthttp.HeaderRetryAfter, strconv.Itoa(int(math.Ceil(refusal.RetryAfter.Seconds()))))
	}
	if exact, ok := errors.AsType[statusError](err); ok {
		return refusal, exact.status
	}
	return refusal, refusal.Reason.HTTPStatus()
}
