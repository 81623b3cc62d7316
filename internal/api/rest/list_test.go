package rest

import (
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/link"
)

func TestAListIsEncodedInPiecesAsItIsWhole(t *testing.T) {
	tricky := link.Link{LongURL: "https://a.test/?a&b", Title: `"links":[`}
	for _, links := range [][]link.Link{nil, {}, {tricky}, {tricky, {}, tricky}} {
		page := link.Page{Links: links, NextCursor: "next"}
		whole := call{http: &fasthttp.RequestCtx{}}
		pieces := call{http: &fasthttp.RequestCtx{}, admission: admission.New(0)}
		pieces.admission.Visited(time.Second)
		if err := answer(whole, page, nil); err != nil {
			t.Fatal(err)
		}
		if err := answerList(pieces, &page, "links", &page.Links, nil); err != nil {
			t.Fatal(err)
		}
		if got, want := string(pieces.http.Response.Body()), string(whole.http.Response.Body()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
