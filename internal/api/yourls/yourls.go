// Package yourls translates between the API of YOURLS and the service, for the clients that were written for that.
package yourls

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"mime/multipart"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/api/rest"
	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
)

// Path is the site that clients are given. Most add Script themselves.
const (
	Path   = "/-/yourls"
	Script = "/yourls-api.php"
)

// apiVersion is the release of YOURLS whose API this is.
const apiVersion = "1.10"

// API serves Script, under Path and at the root.
type API struct {
	Service *service.Service
	// REST admits the calls.
	REST *rest.API
}

// call is one authenticated request.
type call struct {
	ctx     context.Context
	service *service.Service
	caller  service.Caller
	form    url.Values
}

type action struct {
	needs service.Action
	work  admission.Work
	run   func(call) (reply, error)
}

var actions = map[string]action{
	"shorturl":  {service.WriteLinks, admission.Work{Class: admission.Write}, call.shorten},
	"expand":    {service.ReadLinks, admission.Work{Class: admission.Read}, call.expand},
	"url-stats": {service.ReadLinks, admission.Work{Class: admission.Read}, call.linkStats},
	"stats":     {service.ReadLinks, admission.Report(), call.stats},
	"db-stats":  {service.ReadLinks, admission.Report(), call.totals},
	"version":   {service.ReadLinks, admission.Work{Class: admission.Read}, call.version},
}

// Serve answers a request whose body has not been read.
func (a *API) Serve(http *fasthttp.RequestCtx) {
	form, err := readForm(http)
	format := cmp.Or(form.Get("format"), "xml")
	if err == nil {
		err = a.run(http, form, format)
	}
	if err != nil {
		refusal, status := rest.Refusal(http, err)
		// YOURLS has no 401.
		if refusal.Reason == link.Unauthenticated {
			status = fasthttp.StatusForbidden
		}
		failure(status, refusal.Message).send(http, format)
	}
}

func (a *API) run(http *fasthttp.RequestCtx, form url.Values, format string) error {
	asked, isKnown := actions[form.Get("action")]
	key := cmp.Or(form.Get("signature"), form.Get("password"))
	switch {
	case key == "":
		return link.Errorf(link.Unauthenticated, "send a Skiff API key as signature")
	case form.Has("timestamp") && isDigest(key):
		return link.Errorf(link.Unauthenticated,
			"Skiff keeps only the hashes of its keys, so it cannot check a signature with a timestamp; send the API key itself as signature")
	case !isKnown:
		return link.Errorf(link.InvalidRequest, "action is unknown or missing; use one of %s", strings.Join(slices.Sorted(maps.Keys(actions)), ", "))
	case format == "jsonp":
		return link.Errorf(link.InvalidRequest, "Skiff answers with no script; use the format json, xml or simple")
	}
	demand := rest.Demand{Authorization: "Bearer " + key, Action: asked.needs, BodyBytes: link.MaxBodyBytes, Work: asked.work}
	return a.REST.Admit(http, demand, func(ctx context.Context, caller service.Caller) error {
		answer, err := asked.run(call{ctx: ctx, service: a.Service, caller: caller, form: form})
		if err == nil {
			answer.send(http, format)
		}
		return err
	})
}

func isDigest(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }

// readForm reads the body before its sender is known, since the key may be in it. As in PHP, the last value of a name counts,
// and the body comes after the query. With an error it still returns what it has read.
func readForm(http *fasthttp.RequestCtx) (url.Values, error) {
	form := url.Values{}
	addAll := func(args *fasthttp.Args) {
		for name, value := range args.All() {
			form.Set(string(name), string(value))
		}
	}
	addAll(http.QueryArgs())
	if !http.IsGet() && !http.IsPost() {
		http.Response.Header.Set(fasthttp.HeaderAllow, "GET, POST")
		return form, link.Errorf(link.MethodNotAllowed, "this path takes GET or POST")
	}
	if err := rest.ReadBody(http, link.MaxBodyBytes); err != nil {
		return form, err
	}
	addAll(http.PostArgs())
	if boundary := http.Request.Header.MultipartFormBoundary(); len(boundary) > 0 {
		// The whole body fits in memory, so no part goes to a file.
		parts, err := multipart.NewReader(bytes.NewReader(http.PostBody()), string(boundary)).ReadForm(link.MaxBodyBytes)
		if err != nil {
			return form, link.Errorf(link.InvalidRequest, "the body is not the multipart form that its Content-Type announces")
		}
		for name, values := range parts.Value {
			form.Set(name, values[len(values)-1])
		}
	}
	for name := range form {
		if !utf8.ValidString(form.Get(name)) {
			return form, link.Errorf(link.InvalidRequest, "%.40q is not UTF-8; send the form in that encoding", name)
		}
	}
	return form, nil
}
