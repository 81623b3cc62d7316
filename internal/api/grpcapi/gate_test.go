package grpcapi

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

func TestEveryMethodHasAPolicy(t *testing.T) {
	server := NewServer(nil, admission.New(budget), nil, slog.New(slog.DiscardHandler))
	defer server.Stop()
	methods := 0
	for serviceName, info := range server.GetServiceInfo() {
		for _, method := range info.Methods {
			name := "/" + serviceName + "/" + method.Name
			policy, listed := policies[name]
			expect(t, name+" is listed", listed, true)
			expect(t, name+" is public", policy.public, !strings.HasPrefix(serviceName, "skiff."))
			methods++
		}
	}
	expect(t, "policies", len(policies), methods)
}

func TestACallWithoutAKeyIsRefusedBeforeItsMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		conn := r.dial()
		for name, policy := range policies {
			if !policy.public {
				err := open(t.Context(), conn, name).RecvMsg(&emptypb.Empty{})
				expect(t, name, reasonOf(err), link.Unauthenticated)
			}
		}
	})
}

func TestPublicMethodsTakeOnlySmallMessages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn := newRig(t).dial()
		large := &health.HealthCheckRequest{Service: strings.Repeat("x", maxPublicMessage)}
		for name, policy := range policies {
			if policy.public {
				expect(t, name, status.Code(conn.Invoke(t.Context(), name, large, &emptypb.Empty{})), codes.ResourceExhausted)
			}
		}
	})
}

func TestAMessageOverTheLimitIsRefusedAsGRPCWould(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		_, err := r.links().CreateLink(r.as(goodKey), &skiffv1.CreateLinkRequest{Title: strings.Repeat("x", link.MaxBulkBodyBytes)})
		expect(t, "code", status.Code(err), codes.ResourceExhausted)
	})
}

func TestACallNeedsExactlyOneMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		for _, messages := range []int{0, 2} {
			stream := open(r.as(goodKey), r.dial(), skiffv1.LinkService_CreateLink_FullMethodName)
			for range messages {
				check(t, stream.SendMsg(&emptypb.Empty{}))
			}
			check(t, stream.CloseSend())
			expect(t, "code", status.Code(stream.RecvMsg(&emptypb.Empty{})), codes.Internal)
		}
	})
}

func TestStalledCallsLockNobodyOut(t *testing.T) {
	for method, key := range map[string]string{
		health.Health_Check_FullMethodName:            "",
		skiffv1.LinkService_DeleteLink_FullMethodName: goodKey,
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t)
			r.anonymous.limit = 20 * streamOverhead
			r.requests.limit = r.anonymous.limit
			var stalled []grpc.ClientStream
			for range 50 {
				stalled = append(stalled, open(r.as(key), r.dial(), method))
				synctest.Wait()
			}
			if held := r.anonymous.bytesHeld() + r.requests.bytesHeld(); held > r.anonymous.limit {
				t.Errorf("%s: stalled calls hold %d bytes", method, held)
			}
			check(t, r.dial().Invoke(r.as(key), method, &emptypb.Empty{}, &emptypb.Empty{}))

			oldest := status.Convert(stalled[0].RecvMsg(&emptypb.Empty{}))
			expect(t, "the oldest stalled call", oldest.Message(), errEvicted.Message)
			newest := status.Convert(stalled[len(stalled)-1].RecvMsg(&emptypb.Empty{}))
			expect(t, "the newest stalled call", newest.Message(), errSlowRequest.Message)
		})
	}
}

func TestAWatchOutlastsTheTimeoutsAndACrowd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.anonymous.limit = 20 * streamOverhead
		watch := must(health.NewHealthClient(r.dial()).Watch(t.Context(), &health.HealthCheckRequest{}))
		must(watch.Recv())
		for range 3 {
			crowd := r.dial()
			for range 30 {
				open(t.Context(), crowd, health.Health_Check_FullMethodName)
			}
		}
		ended := make(chan error, 1)
		go func() { ended <- watch.RecvMsg(&emptypb.Empty{}) }()
		select {
		case err := <-ended:
			t.Errorf("the watch ended with %v", err)
		case <-time.After(2 * link.WriteTimeout):
		}
	})
}

func TestOneConnectionGetsHalfOfARoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		conn := r.dial()
		for range maxStreamsPerConnection {
			open(r.as(newKey), conn, skiffv1.LinkService_CreateLink_FullMethodName)
		}
		synctest.Wait()
		if held := r.anonymous.bytesHeld(); held > anonymousRoomBytes/2 || held < anonymousRoomBytes/4 {
			t.Errorf("calls that wait for their key hold %d bytes", held)
		}
		time.Sleep(newKeyDelay)
	})
}

func TestAConnectionFullOfCreatesIsServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		conn := r.dial()
		var streams []grpc.ClientStream
		for range maxStreamsPerConnection {
			streams = append(streams, open(r.as(goodKey), conn, skiffv1.LinkService_CreateLink_FullMethodName))
		}
		synctest.Wait()
		for _, stream := range streams {
			check(t, stream.SendMsg(&emptypb.Empty{}))
			check(t, stream.CloseSend())
			check(t, stream.RecvMsg(&emptypb.Empty{}))
		}
		synctest.Wait()
		expect(t, "bytes of requests", r.requests.bytesHeld(), 0)
		expect(t, "bytes of answers", r.answers.bytesHeld(), 0)
	})
}

func TestTheDeadlineLeavesOutTheTimeToSend(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const sending, admitting = 7 * time.Second, 500 * time.Millisecond
		r := newRig(t)
		ticket := r.fillBudget()
		time.AfterFunc(newKeyDelay+sending+admitting, func() { _ = ticket.Close() })
		stream := open(r.as(newKey), r.dial(), skiffv1.LinkService_CreateLink_FullMethodName)
		time.Sleep(newKeyDelay + sending)
		check(t, stream.SendMsg(&skiffv1.CreateLinkRequest{Title: strings.Repeat("x", 1<<20)}))
		check(t, stream.CloseSend())
		var reply skiffv1.CreateLinkResponse
		check(t, stream.RecvMsg(&reply))
		expect(t, "time left", reply.Link.Code, (link.RequestTimeout - newKeyDelay - admitting).String())
	})
}

func TestOnlyLargeWorkWaitsForMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.fillBudget()
		_, err := r.links().ExportLinks(r.as(goodKey), &skiffv1.ExportLinksRequest{})
		expect(t, "an export", reasonOf(err), link.Unavailable)
		_, err = r.links().DeleteLink(r.as(goodKey), &skiffv1.DeleteLinkRequest{})
		expect(t, "a takedown", err, nil)
	})
}

func TestAPageIsAdmittedByItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		for limit, class := range map[int32]admission.Class{0: admission.Read, link.MaxPageSize: admission.BulkRead} {
			page := must(r.links().ListLinks(r.as(goodKey), &skiffv1.ListLinksRequest{Limit: limit}))
			expect(t, "class", page.NextCursor, class.String())
		}
	})
}

func TestATicketIsHeldUntilItsAnswerIsGone(t *testing.T) {
	for name, end := range map[string]func(*testing.T, grpc.ClientStream, context.CancelFunc){
		"read": func(t *testing.T, stream grpc.ClientStream, _ context.CancelFunc) {
			check(t, stream.RecvMsg(&emptypb.Empty{}))
		},
		"cancelled": func(_ *testing.T, _ grpc.ClientStream, cancel context.CancelFunc) { cancel() },
		"never read": func(t *testing.T, stream grpc.ClientStream, _ context.CancelFunc) {
			time.Sleep(link.WriteTimeout + time.Second)
			expect(t, "the answer is lost", stream.RecvMsg(&emptypb.Empty{}) != nil, true)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t)
				ctx, cancel := context.WithCancel(r.as(goodKey))
				defer cancel()
				stream := open(ctx, r.dial(), skiffv1.LinkService_ExportLinks_FullMethodName)
				check(t, stream.SendMsg(&emptypb.Empty{}))
				check(t, stream.CloseSend())
				synctest.Wait()
				expect(t, "MiB held for an unread answer of one", r.memoryHeld()>>20, 2)
				end(t, stream, cancel)
				synctest.Wait()
				expect(t, "memory held afterwards", r.memoryHeld(), 0)
			})
		})
	}
}
