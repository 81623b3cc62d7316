package jobs

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/internal/storage/store"
	"github.com/skifflinks/skiff/link"
)

const (
	// A call ends after the event that brings it to this many links.
	linksPerCall  = 256
	eventsPerCall = 1000
	callTimeout   = 10 * time.Second
)

// notice is the body of a call to the purge webhook.
type notice struct {
	// ID rises from call to call, and a repeated call has at least the same links.
	ID        uint64   `json:"id"`
	All       bool     `json:"all"`
	ShortURLs []string `json:"short_urls"`
	CacheTags []string `json:"cache_tags"`
}

// purge tells the webhook of the changes that it has not acknowledged.
func (j Jobs) purge(ctx context.Context) (more bool, err error) {
	progress, settings := j.Machine.Progress(), j.Machine.Settings()
	if progress.LastPurged >= progress.LastEvent {
		return false, nil
	}
	news := notice{ID: progress.LastPurged, ShortURLs: []string{}, CacheTags: []string{}}
	err = j.Machine.Read(func(view *store.View) {
		var path link.Path
		for news.ID < min(progress.LastEvent, progress.LastPurged+eventsPerCall) && len(news.ShortURLs) < linksPerCall {
			news.ID++
			event := view.Event(news.ID)
			news.All = news.All || event.GetPurgeAll()
			for _, changed := range event.GetLinks() {
				path.Set(changed.Code)
				news.ShortURLs = append(news.ShortURLs, link.ShortURL(settings.BaseOf(changed.Domain), changed.Code))
				news.CacheTags = append(news.CacheTags, string(path.AppendCacheTag(nil)))
			}
		}
	})
	if err == nil && settings.PurgeUrl != "" && (news.All || len(news.ShortURLs) > 0) {
		// Or the CDN could fetch the old answer again from a node that is a moment behind.
		j.Cluster.Confirm(ctx, progress.Index)
		err = j.post(ctx, settings, news)
	}
	if err == nil {
		_, err = j.Cluster.Propose(ctx, &pb.Command{Kind: &pb.Command_MarkPurged{MarkPurged: news.ID}})
	}
	return true, err
}

func (j Jobs) post(ctx context.Context, settings *pb.Settings, news notice) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	body, err := json.Marshal(news)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, settings.PurgeUrl, bytes.NewReader(body))
	if err != nil {
		return errors.Unwrap(err) // without the URL, which may hold a token
	}
	now, mac := j.Now().Unix(), hmac.New(sha256.New, []byte(settings.PurgeSecret))
	mac.Write(fmt.Appendf(nil, "%d.%s", now, body))
	request.Header.Set("Skiff-Signature", fmt.Sprintf("t=%d,v1=%x", now, mac.Sum(nil)))
	request.Header.Set("Content-Type", "application/json")
	request.Close = true
	// The transport itself follows no redirect.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return err
	}
	if _ = response.Body.Close(); response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d", response.StatusCode)
	}
	return nil
}
