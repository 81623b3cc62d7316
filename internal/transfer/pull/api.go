package pull

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"
)

const (
	callTimeout = time.Minute
	// maxAnswerBytes is many times the largest page.
	maxAnswerBytes = 64 << 20
	// attempts, with a pause that doubles from firstPause, outlast a rate limit of a minute.
	attempts   = 8
	firstPause = 500 * time.Millisecond
)

// api is a JSON API that takes its key in X-Api-Key.
type api struct {
	base *url.URL
	key  string
}

// statusError is an answer other than 200.
type statusError struct {
	status        int
	url, location string
}

func (e *statusError) Error() string {
	switch {
	case e.status == http.StatusUnauthorized || e.status == http.StatusForbidden:
		return fmt.Sprintf("%s answered %d; check the key", e.url, e.status)
	case e.location != "":
		return fmt.Sprintf("%s redirects to %.200s, where the key is not sent; check the address and the product", e.url, e.location)
	default:
		return fmt.Sprintf("%s answered %d; check the address and the product", e.url, e.status)
	}
}

// statusOf returns zero for an error that is no answer.
func statusOf(err error) int {
	if answer, isAnswer := errors.AsType[*statusError](err); isAnswer {
		return answer.status
	}
	return 0
}

// get tries again while the server is busy.
func get[T any](ctx context.Context, from api, path string, query url.Values) (reply T, err error) {
	address := from.base.JoinPath(path)
	address.RawQuery = query.Encode()
	for attempt := range attempts {
		reply, err = getOnce[T](ctx, address, from.key)
		busy := []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
		if !slices.Contains(busy, statusOf(err)) || attempt == attempts-1 {
			break
		}
		select {
		case <-time.After(firstPause << attempt):
		case <-ctx.Done():
			return reply, ctx.Err()
		}
	}
	return reply, err
}

func getOnce[T any](ctx context.Context, address *url.URL, key string) (reply T, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return reply, err
	}
	request.Header.Set("X-Api-Key", key)
	request.Header.Set("Accept", "application/json")
	client := http.Client{Timeout: callTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return reply, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return reply, &statusError{response.StatusCode, address.Redacted(), response.Header.Get("Location")}
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(&reply); err != nil {
		return reply, fmt.Errorf("%s did not answer with the JSON of that API (%w); check the address and the product", address.Redacted(), err)
	}
	return reply, nil
}

var errNoList = errors.New("the server's answer has no list of links; check the address and the product")

// text returns a member that is a string, or "".
func (i item) text(name string) (value string) {
	_ = json.Unmarshal(i[name], &value)
	return value
}
