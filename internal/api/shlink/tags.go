package shlink

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
)

type tagStats struct {
	Tag            string        `json:"tag"`
	ShortURLsCount int64         `json:"shortUrlsCount"`
	VisitsSummary  visitsSummary `json:"visitsSummary"`
}

// tagOrders give the number that tags are sorted by before their names.
var tagOrders = map[string]func(service.Totals) int64{
	"tag":            func(service.Totals) int64 { return 0 },
	"shortUrlsCount": func(t service.Totals) int64 { return t.Links },
	"visits":         func(t service.Totals) int64 { return t.Clicks + t.BotClicks },
	"nonBotVisits":   func(t service.Totals) int64 { return t.Clicks },
}

func (c call) listTags() error {
	return answerTags(c, false, func(tag service.TagTotals) string { return tag.Name })
}

func (c call) listTagStats() error {
	return answerTags(c, true, func(tag service.TagTotals) tagStats {
		return tagStats{tag.Name, tag.Links, summaryOf(tag.Clicks, tag.BotClicks)}
	})
}

func answerTags[T any](c call, withTotals bool, present func(service.TagTotals) T) error {
	asked, pagingErr := c.paging(allItems)
	number, descending, orderErr := orderBy(c, tagOrders, "tag-ASC")
	if err := cmp.Or(pagingErr, orderErr); err != nil {
		return err
	}
	tags, err := c.service.AllTags(c.ctx, c.caller, c.query("searchTerm"), withTotals)
	slices.SortFunc(tags, func(a, b service.TagTotals) int {
		if descending {
			a, b = b, a
		}
		return cmp.Or(cmp.Compare(number(a.Totals), number(b.Totals)), cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)))
	})
	onPage := tags[min(len(tags), asked.offset()):min(len(tags), asked.offset()+asked.ItemsPerPage)]
	return answer(c, struct {
		Tags page[T] `json:"tags"`
	}{newPage(asked, onPage, len(tags), present)}, err)
}

func (c call) hasTag(name string) (bool, error) {
	page, err := c.service.ListLinks(c.ctx, c.caller, link.Query{Tag: name, Paging: link.Paging{Limit: 1}})
	return len(page.Links) > 0, err
}

// renameTag refuses to merge two tags, as Shlink does, since its clients do not warn of that.
func (c call) renameTag() error {
	body, err := readJSON[struct {
		OldName string `json:"oldName"`
		NewName string `json:"newName"`
	}](c)
	if err != nil {
		return err
	}
	if body.OldName == "" || body.NewName == "" {
		return invalid("send both oldName and newName", "oldName", "newName")
	}
	exists, oldErr := c.hasTag(body.OldName)
	isTaken, newErr := c.hasTag(body.NewName)
	switch err := cmp.Or(oldErr, newErr); {
	case err != nil:
		return err
	case !exists:
		p := newProblem(fasthttp.StatusNotFound, "tag-not-found", "Tag not found", fmt.Sprintf("no link has the tag %q", body.OldName))
		p.Tag = body.OldName
		return p
	case isTaken && !strings.EqualFold(body.OldName, body.NewName):
		p := newProblem(fasthttp.StatusConflict, "tag-conflict", "Tag conflict", fmt.Sprintf("the tag %q exists; choose another name", body.NewName))
		p.OldName = body.OldName
		p.NewName = body.NewName
		return p
	}
	_, unconfirmed, err := c.service.UpdateTag(c.ctx, c.caller, "", body.OldName, link.TagPatch{Name: link.To(body.NewName)}, link.Paging{})
	return c.answerDone(unconfirmed, err)
}

func (c call) deleteTags() (err error) {
	var unconfirmed link.Unconfirmed
	for _, tag := range c.queryList("tags") {
		if _, unconfirmed, err = c.service.RemoveTag(c.ctx, c.caller, "", tag, link.Paging{}); err != nil {
			return err
		}
	}
	return c.answerDone(unconfirmed, nil)
}
