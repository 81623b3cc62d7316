package pull

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

const shlinkPageSize = 500

type shlink struct{ api }

type shlinkPage struct {
	ShortURLs struct {
		Data       []item
		Pagination struct{ PagesCount, TotalItems int }
	}
}

// newShlink takes the API's version 2 from a release before 3.3, which has no other.
func newShlink(ctx context.Context, from api) (product, error) {
	_, err := get[shlinkPage](ctx, from, "short-urls", url.Values{"itemsPerPage": {"1"}})
	if statusOf(err) == http.StatusNotFound {
		from.base = from.base.JoinPath("..", "v2")
		err = nil
	}
	return shlink{from}, err
}

func (s shlink) sweeps() []sweep {
	return []sweep{s.inOrder("dateCreated-ASC"), s.inOrder("shortCode-ASC")}
}

func (s shlink) inOrder(order string) sweep {
	return func(ctx context.Context, found func([]item, int) error) error {
		for number := 1; ; number++ {
			query := url.Values{"page": {strconv.Itoa(number)}, "itemsPerPage": {strconv.Itoa(shlinkPageSize)}, "orderBy": {order}}
			page, err := get[shlinkPage](ctx, s.api, "short-urls", query)
			list := page.ShortURLs
			if err == nil && list.Data == nil {
				err = errNoList
			}
			if err == nil {
				err = found(list.Data, list.Pagination.TotalItems)
			}
			if err != nil || number >= list.Pagination.PagesCount || len(list.Data) == 0 {
				return err
			}
		}
	}
}

func (shlink) identify(link item) string { return link.text("domain") + "/" + link.text("shortCode") }

// complete asks for the rules of every link that may have some. Releases 4.0 to 4.2 do not say which have, and earlier ones
// have no rules.
func (s shlink) complete(ctx context.Context, link item) error {
	hasRules := string(link["hasRedirectRules"])
	if hasRules == "false" || hasRules == "" && link["deviceLongUrls"] != nil {
		return nil
	}
	query := url.Values{}
	if domain := link.text("domain"); domain != "" {
		query.Set("domain", domain)
	}
	code := strings.ReplaceAll(url.PathEscape(link.text("shortCode")), "%2F", "/")
	reply, err := get[struct{ RedirectRules json.RawMessage }](ctx, s.api, "short-urls/"+code+"/redirect-rules", query)
	switch {
	case err == nil:
		link["redirectRules"] = reply.RedirectRules
	case statusOf(err) != http.StatusNotFound:
		return err
	case hasRules == "":
		link["hasRedirectRules"] = json.RawMessage("false")
	}
	return nil
}
