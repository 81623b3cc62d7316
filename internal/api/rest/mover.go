package rest

import (
	"context"
	"time"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
)

// mover calls the service for a file, with the usual deadline for each call.
type mover struct {
	service *service.Service
	caller  service.Caller
	// admission paces the calls, as it would those of a client that moved the file itself.
	admission *admission.Controller
}

func (m mover) Me(context.Context) (link.Identity, error) { return m.caller.Identity(), nil }

func (m mover) ListDomains(ctx context.Context) ([]link.Domain, error) {
	ctx, cancel := context.WithTimeout(ctx, link.RequestTimeout)
	defer cancel()
	return m.service.ListDomains(ctx, m.caller)
}

func (m mover) ListAccounts(ctx context.Context) ([]link.Account, error) {
	ctx, cancel := context.WithTimeout(ctx, link.RequestTimeout)
	defer cancel()
	return m.service.ListAccounts(ctx, m.caller)
}

func (m mover) CreateAccount(ctx context.Context, name string, with link.AccountPatch) (link.Account, link.Unconfirmed, error) {
	ctx, cancel := context.WithTimeout(ctx, link.RequestTimeout)
	defer cancel()
	return m.service.CreateAccount(ctx, m.caller, name, with)
}

func (m mover) ImportWith(
	ctx context.Context, records []link.Record, options link.ImportOptions,
) ([]link.ImportResult, link.Unconfirmed, error) {
	if err := m.admission.Pace(ctx, admission.BulkWrite, time.Duration(len(records))*admission.CostOfLink); err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, link.RequestTimeout)
	defer cancel()
	return m.service.Import(ctx, m.caller, records, options)
}

// pager fetches the pages of an export, and holds the memory for one at a time.
type pager struct {
	mover
	// held is nil until the first page. That one may be refused, and later ones wait for as long as it takes.
	held *admission.Ticket
}

func (p *pager) Export(ctx context.Context, query link.Query) (link.RecordPage, error) {
	isFirst := p.held == nil
	p.release()
	ticket, err := p.admission.Admit(ctx, admission.Report())
	for err != nil && !isFirst && ctx.Err() == nil {
		ticket, err = p.admission.Admit(ctx, admission.Report())
	}
	if err != nil {
		return link.RecordPage{}, err
	}
	p.held = ticket
	ctx, cancel := context.WithTimeout(ctx, link.RequestTimeout)
	defer cancel()
	page, err := p.service.Export(ctx, p.caller, query)
	const otherFields = 400
	var size int
	for i := range page.Records {
		size += len(page.Records[i].LongURL) + len(page.Records[i].Title) + otherFields
		for _, rule := range page.Records[i].Rules {
			size += len(rule.LongURL) + len(rule.When.String())
		}
	}
	ticket.Answered(size)
	return page, err
}

func (p *pager) release() {
	if p.held != nil {
		_ = p.held.Close() // never fails
	}
}
