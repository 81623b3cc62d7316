package service

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// prepareCreate checks all that can be checked without the cluster's state. It leaves the password to be hashed.
func prepareCreate(cat *catalog, caller Caller, draft link.Draft) (*pb.CreateLink, error) {
	draft.Domain = cmp.Or(draft.Domain, caller.defaultDomain)
	stored, err := draftedLink(cat, caller, draft)
	if err != nil {
		return nil, err
	}
	command := &pb.CreateLink{Link: stored, Alias: draft.Alias != "", Lifetime: int64(draft.ExpiresIn)}
	if command.Alias {
		stored.Code = draft.Alias
		stored.AnyCase = true
		if cat.aliasRules(stored.Domain).Unicode {
			stored.Code = norm.NFC.String(draft.Alias) // as keyboards give it
		}
		err = cmp.Or(cat.aliasRules(stored.Domain).Check(stored.Code), checkForwardingCode(stored))
	}
	// A permanent redirect cannot be editable, so it is spared the default, as it is the default lifetime.
	isEditableByDefault := cat.settings.RulesOf(stored.Domain).GetEditable() == string(link.EditableDefault)
	if draft.Editable == nil && isEditableByDefault && !link.IsPermanent(stored.Status()) {
		stored.Editable = true
		command.EditableByDefault = true
	}
	if err == nil && draft.Reuse {
		command.Reuse, err = prepareReuse(cat, draft, command)
	}
	return command, err
}

func (cat *catalog) aliasRules(domain uint32) link.AliasRules {
	rules := cat.settings.RulesOf(domain)
	allows := func(characters string) bool { return slices.Contains(rules.GetAliasCharacters(), characters) }
	return link.AliasRules{
		Reserved: slices.Concat(cat.settings.ReservedWords, rules.GetReservedWords()), MinLength: int(rules.GetMinAliasLength()),
		Dots: allows("dots"), Slashes: allows("slashes"), Unicode: allows("unicode"),
	}
}

// checkForwardingCode refuses a link that is to forward paths if none could follow its code.
func checkForwardingCode(stored *pb.Link) error {
	switch code := stored.Code; {
	case !stored.ForwardPath:
		return nil
	case strings.HasSuffix(code, "/") || strings.Count(code, "/") >= link.MaxForwardingSegments:
		return link.Errorf(link.InvalidAlias,
			"with forward_path a code has at most %d segments, and does not end in a slash", link.MaxForwardingSegments)
	case link.CheckCode(strings.ToLower(code)+"/x") != nil:
		return link.Errorf(link.ReservedAlias, "no path beneath %q could reach the link, so it cannot have forward_path", code)
	default:
		return nil
	}
}

// destinationsOn returns what reads the destinations of a domain's links.
func (cat *catalog) destinationsOn(domain uint32) func(string) (link.Destination, error) {
	return func(text string) (link.Destination, error) {
		destination, err := link.ParseDestinationWith(text, cat.settings.RulesOf(domain).GetSchemes())
		if cat.isOwnSite(destination) {
			err = link.Errorf(link.InvalidURL, "the URL is on this shortener's own site, %s; shorten the final address", destination.Host)
		}
		return destination, err
	}
}

// draftedLink returns all but the code and the password.
func draftedLink(cat *catalog, caller Caller, draft link.Draft) (*pb.Link, error) {
	domain, domainErr := cat.domain(draft.Domain)
	parse := cat.destinationsOn(domain)
	destination, urlErr := parse(draft.LongURL)
	rules, rulesErr := link.CleanRules(draft.Rules, parse)
	expiry, expiryErr := millisOf(draft.ExpiresAt, link.ParseExpiry)
	start, startErr := millisOf(draft.StartsAt, link.ParseStart)
	tags, tagsErr := link.CleanTags(draft.Tags)
	status := cmp.Or(draft.RedirectStatus, http.StatusFound)
	err := cmp.Or(
		domainErr, urlErr, expiryErr, startErr, link.CheckTitle(draft.Title), tagsErr,
		link.CheckRedirectStatus(status), checkGuards(draft.Password, draft.MaxClicks), rulesErr, checkLifetime(draft),
	)
	if err != nil {
		return nil, err
	}
	stored := &pb.Link{
		Domain: domain, LongUrl: destination.URL, Account: caller.account, CreatedBy: caller.name,
		CreatedById: caller.id, Title: draft.Title, Tags: tags,
		StartsAt: start, ExpiresAt: expiry, ForwardQuery: draft.ForwardQuery, MaxClicks: uint32(draft.MaxClicks),
		Editable: draft.Editable != nil && *draft.Editable, Rules: pb.StoredRules(rules), ForwardPath: draft.ForwardPath,
	}
	if status != http.StatusFound {
		stored.RedirectStatus = uint32(status)
	}
	return stored, nil
}

func checkLifetime(draft link.Draft) error {
	switch {
	case draft.ExpiresIn < 0:
		return link.Errorf(link.InvalidExpiry, "expires_in is %d; use 1 or more seconds", draft.ExpiresIn)
	case draft.ExpiresIn != 0 && draft.ExpiresAt != "":
		return link.Errorf(link.InvalidExpiry, "expires_at and expires_in both say when the link ends; send one")
	default:
		return nil
	}
}

// millisOf returns zero for "", which is never.
func millisOf(text string, parse func(string) (time.Time, error)) (int64, error) {
	if text == "" {
		return 0, nil
	}
	parsed, err := parse(text)
	return parsed.UnixMilli(), err
}

func checkGuards(password string, maxClicks int32) error {
	switch {
	case len(password) > link.MaxPasswordBytes:
		return link.Errorf(link.InvalidRequest,
			"the password has %d bytes; the limit is %d", len(password), link.MaxPasswordBytes)
	case strings.ContainsFunc(password, unicode.IsControl):
		return link.Errorf(link.InvalidRequest,
			"the password has a line end or another control character, which no visitor could type")
	case maxClicks < 0:
		return link.Errorf(link.InvalidRequest,
			"max_clicks is %d; use 1 or more, or leave it out for no limit", maxClicks)
	default:
		return nil
	}
}

// hashPassword returns "" for none.
//
// A request that may be repeated gives a salt that follows from its idempotency key. The repeat then yields the same
// Argon2id hash, and that goes into the hash of the request. With a random salt the password itself would have to,
// and the receipt would be a fast hash to guess it against.
func (s *Service) hashPassword(ctx context.Context, password string, salt []byte) (string, error) {
	if password == "" {
		return "", nil
	}
	hash, err := s.config.Passwords.Hash(ctx, password, salt)
	if err != nil {
		return "", link.Errorf(link.Unavailable,
			"this node has too many passwords to hash; nothing was written, try again")
	}
	return hash, nil
}
