package pull

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
)

// kuttPageSize is the most that Kutt gives.
const kuttPageSize = 50

type kutt struct {
	api
	// list is the path of the longest list that the key may read, and total its length at the start.
	list  string
	total int
}

type kuttPage struct {
	Data  []item
	Total int
}

// newKutt prefers the admins' list. The ordinary one has only the links of the key's user, and does not say so.
func newKutt(ctx context.Context, from api, warn func(string)) (product, error) {
	k := &kutt{api: from, list: "links/admin"}
	first, err := k.page(ctx, 0)
	if status := statusOf(err); status >= http.StatusBadRequest && status < http.StatusInternalServerError {
		k.list = "links"
		if first, err = k.page(ctx, 0); err == nil {
			warn("Kutt does not give this key the list of all users' links, so those of other users may be missing. Use the key of an admin.")
		}
	}
	k.total = first.Total
	return k, err
}

func (k *kutt) page(ctx context.Context, skip int) (kuttPage, error) {
	// Kutt 2 gives an admin every user's links with all.
	query := url.Values{"limit": {strconv.Itoa(kuttPageSize)}, "skip": {strconv.Itoa(skip)}, "all": {"true"}}
	page, err := get[kuttPage](ctx, k.api, k.list, query)
	if err == nil && page.Data == nil {
		err = errNoList
	}
	return page, err
}

func (k *kutt) sweeps() []sweep { return []sweep{k.oldestFirst, k.newestFirst} }

func (k *kutt) oldestFirst(ctx context.Context, found func([]item, int) error) error {
	for skip := k.total - k.total%kuttPageSize; skip >= 0; skip -= kuttPageSize {
		page, err := k.page(ctx, skip)
		if slices.Reverse(page.Data); err == nil {
			err = found(page.Data, page.Total)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (k *kutt) newestFirst(ctx context.Context, found func([]item, int) error) error {
	for skip := 0; ; skip += kuttPageSize {
		page, err := k.page(ctx, skip)
		if err == nil {
			err = found(page.Data, page.Total)
		}
		if err != nil || len(page.Data) == 0 || skip+kuttPageSize >= page.Total {
			return err
		}
	}
}

func (*kutt) identify(link item) string { return link.text("id") }

// complete marks the links of Kutt's default domain as the ordinary list does, which the admins' has in another field.
func (*kutt) complete(_ context.Context, link item) error {
	if string(link["domain_id"]) == "null" {
		link["domain"] = json.RawMessage("null")
	}
	return nil
}
