package link

import (
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// ParseExpiry reads an RFC 3339 time. Whether it is still in the future is for
// the cluster to say, when it applies the request.
func ParseExpiry(text string) (time.Time, error) {
	expiry, err := time.Parse(time.RFC3339, strings.ToUpper(text))
	if err != nil {
		return time.Time{}, Errorf(InvalidExpiry, "expires_at %.40q is not an RFC 3339 time with an offset, such as 2031-03-01T12:00:00+05:30", text)
	}
	if expiry = expiry.UTC(); expiry.UnixMilli() <= 0 || expiry.Year() > 9999 {
		return time.Time{}, Errorf(InvalidExpiry, "expires_at must be in the future and before the year 10000")
	}
	return expiry, nil
}

// ParseStart reads an RFC 3339 time, which may be in the past.
func ParseStart(text string) (time.Time, error) {
	start, err := time.Parse(time.RFC3339, strings.ToUpper(text))
	if start = start.UTC(); err != nil || start.UnixMilli() <= 0 || start.Year() > 9999 {
		return time.Time{}, Errorf(InvalidRequest, "starts_at %.40q is not an RFC 3339 time after 1970 with an offset, such as 2031-03-01T12:00:00+05:30", text)
	}
	return start, nil
}

// CheckTitle refuses a title that is too long or is not one line of text.
func CheckTitle(title string) error {
	return checkText("title", title, MaxTitleLength)
}

// CleanTags checks tags and returns them trimmed and without repeats, in the order given.
func CleanTags(tags []string) ([]string, error) {
	if len(tags) > MaxTags {
		return nil, Errorf(InvalidRequest, "there are %d tags; the limit is %d", len(tags), MaxTags)
	}
	var clean []string
	for _, tag := range tags {
		if tag = strings.TrimSpace(tag); tag == "" {
			return nil, Errorf(InvalidRequest, "a tag cannot be empty")
		}
		if err := checkText("tag", tag, MaxTagLength); err != nil {
			return nil, err
		}
		if !slices.Contains(clean, tag) {
			clean = append(clean, tag)
		}
	}
	return clean, nil
}

func checkText(field, text string, limit int) error {
	if length := utf8.RuneCountInString(text); length > limit {
		return Errorf(InvalidRequest, "the %s has %d characters; the limit is %d", field, length, limit)
	}
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return Errorf(InvalidRequest, "the %s must be one line of UTF-8 text, without control characters", field)
	}
	return nil
}

// CheckRedirectStatus refuses a status that is not a redirect which Skiff sends.
func CheckRedirectStatus(status int) error {
	if status != http.StatusFound && status != http.StatusTemporaryRedirect && !IsPermanent(status) {
		return Errorf(InvalidRequest, "redirect_status %d is not allowed; use 302, 307, 301 or 308", status)
	}
	return nil
}

// IsPermanent reports whether browsers remember a redirect with this status.
func IsPermanent(status int) bool {
	return status == http.StatusMovedPermanently || status == http.StatusPermanentRedirect
}
