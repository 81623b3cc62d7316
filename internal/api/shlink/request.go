package shlink

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/api/rest"
	"github.com/skifflinks/skiff/link"
)

// readJSON decodes the body whatever its Content-Type says. Like Shlink it passes over unknown fields, which clients of other
// versions send.
func readJSON[T any](c call) (decoded T, err error) {
	if !utf8.Valid(c.http.PostBody()) {
		return decoded, invalid("the body is not UTF-8; send JSON in that encoding")
	}
	err = json.Unmarshal(c.http.PostBody(), &decoded)
	if wrong, isOfField := errors.AsType[*json.UnmarshalTypeError](err); isOfField && wrong.Field != "" {
		field := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		return decoded, invalid(fmt.Sprintf("%s cannot be a JSON %.40s", field, wrong.Value), field)
	}
	if err != nil {
		return decoded, invalid(fmt.Sprintf("the body is not a JSON object with the fields of this call (%.200s)", err))
	}
	return decoded, nil
}

func answer[T any](c call, body T, err error) error {
	if err != nil {
		return err
	}
	return rest.SendJSON(c.http, fasthttp.StatusOK, body)
}

func (c call) answerDone(unconfirmed link.Unconfirmed, err error) error {
	rest.NoteUnconfirmed(c.http, unconfirmed)
	c.http.SetStatusCode(fasthttp.StatusNoContent)
	return err
}

func (c call) query(name string) string { return string(c.http.QueryArgs().Peek(name)) }

// queryList reads name[]=a&name[]=b, also with numbers between the brackets or without them.
func (c call) queryList(name string) (values []string) {
	for key, value := range c.http.QueryArgs().All() {
		if base, _, _ := bytes.Cut(key, []byte("[")); string(base) == name && len(value) > 0 {
			values = append(values, string(value))
		}
	}
	return values
}

// parseTime takes what Shlink does: a time with an offset, or a date. It gives the zero time for "".
func parseTime(field, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", time.DateOnly} {
		// A plus sign that was not escaped arrives as a space.
		if parsed, err := time.Parse(layout, strings.ReplaceAll(text, " ", "+")); err == nil {
			return parsed, nil
		}
	}
	return time.Time{}, invalid(fmt.Sprintf("%s is %.40q; write it as 2031-03-01T12:00:00+01:00", field, text), field)
}

// orderBy reads FIELD-ASC or FIELD-DESC, and returns what orders has for the field.
func orderBy[T any](c call, orders map[string]T, otherwise string) (order T, descending bool, err error) {
	text := cmp.Or(c.query("orderBy"), otherwise)
	field, direction, _ := strings.Cut(text, "-")
	order, isKnown := orders[field]
	if !isKnown || direction != "" && direction != "ASC" && direction != "DESC" {
		fields := strings.Join(slices.Sorted(maps.Keys(orders)), ", ")
		return order, false, invalid(fmt.Sprintf("orderBy is %.40q; use one of %s, with -ASC or -DESC", text, fields), "orderBy")
	}
	return order, direction == "DESC", nil
}

// allItems is the itemsPerPage that asks for one page with everything.
const allItems = -1

type pagination struct {
	CurrentPage        int `json:"currentPage"`
	PagesCount         int `json:"pagesCount"`
	ItemsPerPage       int `json:"itemsPerPage"`
	ItemsInCurrentPage int `json:"itemsInCurrentPage"`
	TotalItems         int `json:"totalItems"`
}

type page[T any] struct {
	Data       []T        `json:"data"`
	Pagination pagination `json:"pagination"`
}

// paging reads which page a call asks for.
func (c call) paging(usualSize int) (pagination, error) {
	number, numberErr := strconv.ParseInt(cmp.Or(c.query("page"), "1"), 10, 32)
	size, sizeErr := strconv.ParseInt(cmp.Or(c.query("itemsPerPage"), strconv.Itoa(usualSize)), 10, 32)
	switch {
	case numberErr != nil || number < 1:
		return pagination{}, invalid("page is not a whole number from 1 up", "page")
	case sizeErr != nil || size < 1 && size != allItems:
		return pagination{}, invalid("itemsPerPage is not a whole number from 1 up, or -1 for all", "itemsPerPage")
	case size == allItems:
		return pagination{CurrentPage: 1, ItemsPerPage: math.MaxInt32}, nil
	default:
		return pagination{CurrentPage: int(number), ItemsPerPage: int(size)}, nil
	}
}

func (p pagination) offset() int { return (p.CurrentPage - 1) * p.ItemsPerPage }

// newPage takes the items of the page that was asked for, and counts those of all pages.
func newPage[From, To any](asked pagination, items []From, total int, present func(From) To) page[To] {
	filled := page[To]{Data: make([]To, len(items)), Pagination: asked}
	for i, item := range items {
		filled.Data[i] = present(item)
	}
	filled.Pagination.PagesCount = max(1, (total+asked.ItemsPerPage-1)/asked.ItemsPerPage)
	filled.Pagination.ItemsInCurrentPage = len(items)
	filled.Pagination.TotalItems = total
	if asked.ItemsPerPage == math.MaxInt32 {
		filled.Pagination.ItemsPerPage = total
	}
	return filled
}
