package events

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"testing"
	"time"

	"github.com/skifflinks/skiff/internal/events/spool"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

func TestAReceiverWithASmallLimitGetsARushInParts(t *testing.T) {
	const events = 5000
	ids, failed := make(chan string, events), false
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body link.WebhookBody
		switch {
		case r.ContentLength > 100_000:
			_, _ = io.Copy(io.Discard, r.Body)
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		case json.NewDecoder(r.Body).Decode(&body) != nil:
			t.Error("a part is not JSON")
		case body.Events[0].ID != "0" && !failed:
			failed = true
			w.WriteHeader(http.StatusBadGateway)
		default:
			for _, event := range body.Events {
				ids <- event.ID
			}
		}
	}))
	defer receiver.Close()
	spooled, err := spool.Open(t.TempDir(), spool.Bounds{Bytes: 8 << 20})
	if err != nil {
		t.Fatal(err)
	}
	o := &outlet{
		webhook: &pb.Webhook{}, target: &pb.WebhookTarget{Url: receiver.URL}, queue: spooled.Queue("one"), log: slog.New(slog.DiscardHandler),
	}
	for i := range events {
		o.add(fmt.Appendf(nil, `{"id":"%d","long_url":"%0200d"}`, i, 0))
	}
	o.flush()
	o.start(newPoster([]netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, time.Now))
	defer o.stop()
	for i := range events {
		if id := <-ids; id != strconv.Itoa(i) {
			t.Fatalf("got the event %s in place %d", id, i)
		}
	}
}
