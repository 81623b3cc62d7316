package shlink

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/skifflinks/skiff/internal/transfer/shlinkrules"
	"github.com/skifflinks/skiff/link"
)

type ruleList struct {
	DefaultLongURL string             `json:"defaultLongUrl"`
	RedirectRules  []shlinkrules.Rule `json:"redirectRules"`
}

func (c call) answerRules(of link.Link) error {
	rules, err := shlinkrules.FromSkiff(of.Rules)
	return answer(c, ruleList{of.LongURL, rules}, err)
}

func (c call) getRules() error {
	found, err := c.find()
	if err != nil {
		return err
	}
	return c.answerRules(found.Link)
}

// setRules leaves alone a link that has these rules already, and may be fixed.
func (c call) setRules() error {
	body, bodyErr := readJSON[ruleList](c)
	current, err := c.find()
	if err := cmp.Or(err, bodyErr); err != nil {
		return err
	}
	rules, err := shlinkrules.ToSkiff(body.RedirectRules)
	if err != nil {
		return invalid(err.Error(), "redirectRules")
	}
	isSame := func(shown, sent shlinkrules.Rule) bool {
		return shown.LongURL == sent.LongURL && reflect.DeepEqual(shown.Conditions, sent.Conditions)
	}
	if shown, err := shlinkrules.FromSkiff(current.Rules); err == nil && slices.EqualFunc(shown, body.RedirectRules, isSame) {
		return c.answerRules(current.Link)
	}
	updated, err := c.update(link.Patch{Rules: link.To(rules)})
	switch link.ReasonOf(err) {
	case "":
		return c.answerRules(updated)
	case link.ImmutableDestination, link.InvalidURL, link.BlockedDomain, link.InvalidRequest:
		return invalid(err.Error(), "redirectRules")
	default:
		return err
	}
}
