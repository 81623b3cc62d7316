package grpcapi

import (
	"context"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

type linkServer struct {
	skiffv1.UnimplementedLinkServiceServer
	front
}

func (s *linkServer) CreateLink(ctx context.Context, request *skiffv1.CreateLinkRequest) (*skiffv1.CreateLinkResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.CreateLinkResponse, error) {
		created, err := s.service.CreateLink(ctx, caller, draftOf(request), header(ctx, "idempotency-key"))
		return &skiffv1.CreateLinkResponse{Link: linkMessage(created.Link), Replayed: created.Replayed, Reused: created.Reused}, err
	})
}

func (s *linkServer) GetLink(ctx context.Context, request *skiffv1.GetLinkRequest) (*skiffv1.GetLinkResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.GetLinkResponse, error) {
		found, err := s.service.GetLink(ctx, caller, request.Domain, request.Code)
		return &skiffv1.GetLinkResponse{Link: linkMessage(found)}, err
	})
}

func (s *linkServer) BatchCreateLinks(ctx context.Context, request *skiffv1.BatchCreateLinksRequest) (*skiffv1.BatchCreateLinksResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.BatchCreateLinksResponse, error) {
		results, replayed, err := s.service.CreateLinks(ctx, caller, each(request.Links, draftOf), header(ctx, "idempotency-key"))
		return &skiffv1.BatchCreateLinksResponse{Results: each(results, resultMessage), Replayed: replayed}, err
	})
}

func (s *linkServer) ListLinks(ctx context.Context, request *skiffv1.ListLinksRequest) (*skiffv1.ListLinksResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.ListLinksResponse, error) {
		page, err := s.service.ListLinks(ctx, caller, queryOf(request))
		return &skiffv1.ListLinksResponse{Links: each(page.Links, linkMessage), NextCursor: page.NextCursor}, err
	})
}

func (s *linkServer) UpdateLink(ctx context.Context, request *skiffv1.UpdateLinkRequest) (*skiffv1.UpdateLinkResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.UpdateLinkResponse, error) {
		fields := maskOf(request.UpdateMask)
		patch := link.Patch{
			LongURL: change(fields, "long_url", request.LongUrl), Rules: change(fields, "rules", each(request.Rules, ruleOf)),
			ExpiresAt: change(fields, "expires_at", timeText(request.ExpiresAt)), Disabled: change(fields, "disabled", request.Disabled),
			Title: change(fields, "title", request.Title), Tags: change(fields, "tags", request.Tags),
			Moderation: change(fields, "moderation", link.Status(request.Moderation)), ForwardQuery: change(fields, "forward_query", request.ForwardQuery),
			StartsAt: change(fields, "starts_at", timeText(request.StartsAt)), Password: change(fields, "password", request.Password),
			MaxClicks: change(fields, "max_clicks", request.MaxClicks), Account: change(fields, "account", request.Account),
		}
		if err := fields.check(); err != nil {
			return nil, err
		}
		updated, unconfirmed, err := s.service.UpdateLink(ctx, caller, request.Domain, request.Code, patch)
		return &skiffv1.UpdateLinkResponse{Link: linkMessage(updated), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *linkServer) DeleteLink(ctx context.Context, request *skiffv1.DeleteLinkRequest) (*skiffv1.DeleteLinkResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.DeleteLinkResponse, error) {
		unconfirmed, err := s.service.DeleteLink(ctx, caller, request.Domain, request.Code, request.Permanent)
		return &skiffv1.DeleteLinkResponse{UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *linkServer) UpdateTag(ctx context.Context, request *skiffv1.UpdateTagRequest) (*skiffv1.UpdateTagResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.UpdateTagResponse, error) {
		patch := link.TagPatch{
			Disabled: link.Change[bool]{Set: request.Disabled != nil, Value: request.GetDisabled()},
			Name:     link.Change[string]{Set: request.Name != nil, Value: request.GetName()},
		}
		done, unconfirmed, err := s.service.UpdateTag(ctx, caller, request.Account, request.Tag, patch, pagingOf(request))
		return &skiffv1.UpdateTagResponse{
			Changed: int32(done.Changed), Remaining: done.Remaining, NextCursor: done.NextCursor, UnconfirmedNodes: unconfirmed,
		}, err
	})
}

func (s *linkServer) ResolveLink(ctx context.Context, request *skiffv1.ResolveLinkRequest) (*skiffv1.ResolveLinkResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.ResolveLinkResponse, error) {
		found, err := s.service.Resolve(ctx, caller, request.Domain, request.Url, link.Visitor{
			UserAgent: request.UserAgent, OS: request.Os, Device: request.Device, Country: request.Country,
			Language: request.Language, Query: request.Query, At: timeText(request.At),
		})
		return &skiffv1.ResolveLinkResponse{
			Code: found.Code, Domain: found.Domain, LongUrl: found.LongURL, Status: string(found.Status),
			Rule: int32(found.Rule), Editable: found.Editable, ForwardedPath: found.ForwardedPath,
		}, err
	})
}

func (s *linkServer) GetQRCode(ctx context.Context, request *skiffv1.GetQRCodeRequest) (*skiffv1.GetQRCodeResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.GetQRCodeResponse, error) {
		options := link.QROptions{
			Format: request.Format, Size: int(request.Size), Color: request.Color, Background: request.Background, Level: request.Level,
		}
		if request.Margin != nil {
			options.Margin = new(int(*request.Margin))
		}
		image, contentType, err := s.service.QRCode(ctx, caller, request.Domain, request.Code, options)
		return &skiffv1.GetQRCodeResponse{Image: image, ContentType: contentType}, err
	})
}

func resultMessage(result link.BatchResult) *skiffv1.BatchResult {
	if result.Error != nil {
		return &skiffv1.BatchResult{Error: string(result.Reason), Message: result.Message}
	}
	return &skiffv1.BatchResult{Link: linkMessage(*result.Link), Reused: result.Reused}
}

func draftOf(request *skiffv1.CreateLinkRequest) link.Draft {
	return link.Draft{
		LongURL: request.GetLongUrl(), Alias: request.GetAlias(), ExpiresAt: timeText(request.GetExpiresAt()), Title: request.GetTitle(),
		Tags: request.GetTags(), RedirectStatus: int(request.GetRedirectStatus()), Domain: request.GetDomain(),
		ForwardQuery: request.GetForwardQuery(), StartsAt: timeText(request.GetStartsAt()), Password: request.GetPassword(), MaxClicks: request.GetMaxClicks(),
		Reuse: request.GetReuse(), ExpiresIn: request.GetExpiresIn(),
		Editable: request.Editable, Rules: each(request.GetRules(), ruleOf), ForwardPath: request.GetForwardPath(),
	}
}

func timeText(t *timestamppb.Timestamp) string {
	if t == nil {
		return ""
	}
	return t.AsTime().Format(time.RFC3339Nano)
}

func linkMessage(l link.Link) *skiffv1.Link {
	return &skiffv1.Link{
		Code: l.Code, Domain: l.Domain, ShortUrl: l.ShortURL, LongUrl: l.LongURL, Status: string(l.Status),
		Account: l.Account, CreatedBy: l.CreatedBy, CreatedAt: timestampOf(&l.CreatedAt), ExpiresAt: timestampOf(l.ExpiresAt),
		Disabled: l.Disabled, Title: l.Title, Tags: l.Tags, RedirectStatus: int32(l.RedirectStatus), Moderation: string(l.Moderation),
		ForwardQuery: l.ForwardQuery, StartsAt: timestampOf(l.StartsAt), HasPassword: l.HasPassword, MaxClicks: l.MaxClicks,
		ClicksUsed: l.ClicksUsed, ClicksTotal: l.ClicksTotal, Clicks_24H: l.Clicks24h, CreatedById: l.CreatedByID,
		Editable: l.Editable, Rules: each(l.Rules, ruleMessage), ForwardPath: l.ForwardPath,
		LastClickedAt: timestampOf(l.LastClickedAt), ClicksInSpan: l.ClicksInSpan,
	}
}

func ruleOf(rule *skiffv1.Rule) link.Rule {
	when := rule.GetWhen()
	return link.Rule{LongURL: rule.GetLongUrl(), When: link.When{
		OS: when.GetOs(), Device: when.GetDevice(), Country: when.GetCountry(), Language: when.GetLanguage(),
		Query: when.GetQuery(), After: when.GetAfter(), Before: when.GetBefore(),
	}}
}

func ruleMessage(rule link.Rule) *skiffv1.Rule {
	when := rule.When
	return &skiffv1.Rule{LongUrl: rule.LongURL, When: &skiffv1.When{
		Os: when.OS, Device: when.Device, Country: when.Country, Language: when.Language,
		Query: when.Query, After: when.After, Before: when.Before,
	}}
}
