package grpcapi

import (
	"cmp"
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

func (s *linkServer) ImportLinks(ctx context.Context, request *skiffv1.ImportLinksRequest) (*skiffv1.ImportLinksResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.ImportLinksResponse, error) {
		records := each(request.Records, recordOf)
		for i := range records {
			records[i].Domain = cmp.Or(records[i].Domain, request.Domain)
		}
		options := link.ImportOptions{DryRun: request.DryRun, Update: request.Update, EarlierAliases: int(request.EarlierAliases)}
		results, unconfirmed, err := s.service.Import(ctx, caller, records, options)
		return &skiffv1.ImportLinksResponse{Results: each(results, importResultMessage), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *linkServer) ExportLinks(ctx context.Context, request *skiffv1.ExportLinksRequest) (*skiffv1.ExportLinksResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.ExportLinksResponse, error) {
		page, err := s.service.Export(ctx, caller, queryOf(request))
		return &skiffv1.ExportLinksResponse{Records: each(page.Records, recordMessage), NextCursor: page.NextCursor}, err
	})
}

func importResultMessage(result link.ImportResult) *skiffv1.ImportResult {
	message := &skiffv1.ImportResult{Outcome: string(result.Outcome), Code: result.Code, ShortUrl: result.ShortURL}
	if result.Error != nil {
		message.Error, message.Message = string(result.Reason), result.Message
	}
	return message
}

func recordOf(r *skiffv1.Record) link.Record {
	return link.Record{
		Code: r.Code, Domain: r.Domain, ShortURL: r.ShortUrl, LongURL: r.LongUrl, AnyCase: r.AnyCase, Deleted: r.Deleted,
		Account: r.Account, CreatedBy: r.CreatedBy, CreatedAt: timeOrZero(r.CreatedAt), StartsAt: timeOrZero(r.StartsAt), ExpiresAt: timeOrZero(r.ExpiresAt),
		Disabled: r.Disabled, Moderation: link.Status(r.Moderation), Title: r.Title, Tags: r.Tags, RedirectStatus: int(r.RedirectStatus),
		ForwardQuery: r.ForwardQuery, PasswordHash: r.PasswordHash, MaxClicks: r.MaxClicks, ClicksUsed: r.ClicksUsed,
		ClicksTotal: r.ClicksTotal, BotClicksTotal: r.BotClicksTotal, ImportID: r.ImportId,
		Editable: r.Editable, ForwardPath: r.ForwardPath, Rules: each(r.Rules, ruleOf), HasRedirectRules: r.HasRedirectRules,
	}
}

func recordMessage(r link.Record) *skiffv1.Record {
	return &skiffv1.Record{
		Code: r.Code, Domain: r.Domain, ShortUrl: r.ShortURL, LongUrl: r.LongURL, AnyCase: r.AnyCase, Deleted: r.Deleted,
		Account: r.Account, CreatedBy: r.CreatedBy, CreatedAt: timestampOrNil(r.CreatedAt), StartsAt: timestampOrNil(r.StartsAt), ExpiresAt: timestampOrNil(r.ExpiresAt),
		Disabled: r.Disabled, Moderation: string(r.Moderation), Title: r.Title, Tags: r.Tags, RedirectStatus: int32(r.RedirectStatus),
		ForwardQuery: r.ForwardQuery, PasswordHash: r.PasswordHash, MaxClicks: r.MaxClicks, ClicksUsed: r.ClicksUsed,
		ClicksTotal: r.ClicksTotal, BotClicksTotal: r.BotClicksTotal, ImportId: r.ImportID,
		Editable: r.Editable, ForwardPath: r.ForwardPath, Rules: each(r.Rules, ruleMessage), HasRedirectRules: r.HasRedirectRules,
	}
}

// timeOrZero differs from AsTime, which gives 1970 for a field that is not set.
func timeOrZero(t *timestamppb.Timestamp) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.AsTime()
}

func timestampOrNil(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}
