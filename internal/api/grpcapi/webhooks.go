package grpcapi

import (
	"context"

	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

type webhookServer struct {
	skiffv1.UnimplementedWebhookServiceServer
	front
}

func (s *webhookServer) CreateWebhook(ctx context.Context, request *skiffv1.CreateWebhookRequest) (*skiffv1.CreateWebhookResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.CreateWebhookResponse, error) {
		wanted := link.NewWebhook{URL: request.Url, Tag: request.Tag, Types: request.Types}
		created, unconfirmed, err := s.service.CreateWebhook(ctx, caller, request.Account, wanted)
		return &skiffv1.CreateWebhookResponse{Webhook: webhookMessage(created), UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *webhookServer) ListWebhooks(ctx context.Context, request *skiffv1.ListWebhooksRequest) (*skiffv1.ListWebhooksResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.ListWebhooksResponse, error) {
		webhooks, err := s.service.ListWebhooks(ctx, caller, request.Account)
		return &skiffv1.ListWebhooksResponse{Webhooks: each(webhooks, webhookMessage)}, err
	})
}

func (s *webhookServer) GetWebhook(ctx context.Context, request *skiffv1.GetWebhookRequest) (*skiffv1.GetWebhookResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.GetWebhookResponse, error) {
		webhook, err := s.service.GetWebhook(ctx, caller, request.Account, request.Id)
		return &skiffv1.GetWebhookResponse{Webhook: webhookMessage(webhook)}, err
	})
}

func (s *webhookServer) DeleteWebhook(ctx context.Context, request *skiffv1.DeleteWebhookRequest) (*skiffv1.DeleteWebhookResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.DeleteWebhookResponse, error) {
		unconfirmed, err := s.service.DeleteWebhook(ctx, caller, request.Account, request.Id)
		return &skiffv1.DeleteWebhookResponse{UnconfirmedNodes: unconfirmed}, err
	})
}

func (s *webhookServer) TestWebhook(ctx context.Context, request *skiffv1.TestWebhookRequest) (*skiffv1.TestWebhookResponse, error) {
	return serve(ctx, s.front, func(ctx context.Context, caller service.Caller) (*skiffv1.TestWebhookResponse, error) {
		delivery, err := s.service.TestWebhook(ctx, caller, request.Account, request.Id)
		return &skiffv1.TestWebhookResponse{Delivery: deliveryMessage(&delivery)}, err
	})
}

func webhookMessage(w link.Webhook) *skiffv1.Webhook {
	return &skiffv1.Webhook{
		Id: w.ID, Account: w.Account, Url: w.URL, Tag: w.Tag, Types: w.Types, CreatedAt: timestampOf(&w.CreatedAt), Secret: w.Secret,
		Backlog: w.Backlog, Dropped: w.Dropped, LastDelivery: deliveryMessage(w.LastDelivery), SilentNodes: w.SilentNodes,
	}
}

func deliveryMessage(d *link.Delivery) *skiffv1.Delivery {
	if d == nil {
		return nil
	}
	return &skiffv1.Delivery{Time: timestampOf(&d.Time), Status: int32(d.Status), Problem: d.Problem}
}
