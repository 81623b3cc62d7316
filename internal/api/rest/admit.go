package rest

import (
	"context"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
)

// Demand is what a call needs, as far as that is known before its body is read.
type Demand struct {
	// Authorization is as that header has it.
	Authorization string
	Action        service.Action
	BodyBytes     int
	Work          admission.Work
	// LeavesBody has the handler read the body itself.
	LeavesBody bool
}

// ticketKey names a request's ticket among its user values, which are closed once the answer has been sent.
type ticketKey struct{}

// Admit has handle answer a call of any API over HTTP, within the deadline that every answer is promised. It spends nothing
// on a body until its sender is known, and has been admitted. An error is left for the caller to send.
func (a *API) Admit(http *fasthttp.RequestCtx, demand Demand, handle func(context.Context, service.Caller) error) (err error) {
	defer func() {
		if link.ReasonOf(err) == link.Internal {
			a.log.Error("a request failed", "error", err)
		}
	}()
	if !demand.LeavesBody {
		if demand.Work.Body, err = announcedSize(http, demand.BodyBytes); err != nil {
			return err
		}
	}
	deadline := time.Now().Add(link.RequestTimeout)
	ctx, cancel := context.WithDeadline(context.Background(), deadline)
	defer cancel()
	caller, err := a.service.Authorize(ctx, demand.Authorization, demand.Action)
	if err != nil {
		return err
	}
	ticket, err := a.admission.Admit(ctx, demand.Work)
	if err != nil {
		return err
	}
	http.SetUserValue(ticketKey{}, ticket)
	if demand.LeavesBody {
		return handle(ctx, caller)
	}
	began := time.Now()
	if err := ReadBody(http, demand.BodyBytes); err != nil {
		return err
	}
	// A slow upload must not leave a batch too little time to finish.
	if sending := time.Since(began); sending > time.Millisecond {
		ctx, cancel = context.WithDeadline(context.Background(), deadline.Add(sending))
		defer cancel()
	}
	err = handle(ctx, caller)
	if !http.IsBodyStream() {
		http.Request.ReleaseBody(link.MaxBodyBytes)
		ticket.Answered(len(http.Response.Body()))
	}
	return err
}
