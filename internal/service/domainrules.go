package service

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/skifflinks/skiff/internal/colors"
	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
)

// setRules puts into a command what a patch says of a domain's rules.
func setRules(command *pb.ChangeDomain, patch link.DomainPatch) error {
	var accountsErr, wordsErr, networksErr error
	command.Accounts, accountsErr = cleanList("accounts", patch.Accounts, keptIf(checkAccountName))
	command.ReservedWords, wordsErr = cleanList("reserved_words", patch.ReservedWords, keptIf(checkReservedWord))
	command.Networks, networksErr = cleanList("networks", patch.Networks, canonicalNetwork)
	lifetime := patch.DefaultLifetimeSeconds
	command.DefaultLifetime = pointerIf(lifetime.Set, int64(lifetime.Value))
	if lifetime.Value < 0 {
		return link.Errorf(link.InvalidRequest, "default_lifetime_seconds is negative; use 0 to clear it")
	}
	return cmp.Or(accountsErr, wordsErr, networksErr, setLinkRules(command, patch), setVisitorRules(command, patch))
}

// setLinkRules is for what new links may be.
func setLinkRules(command *pb.ChangeDomain, patch link.DomainPatch) error {
	var charactersErr, schemesErr, editableErr error
	command.AliasCharacters, charactersErr = cleanList("alias_characters", patch.AliasCharacters, wordOf("dots", "slashes", "unicode"))
	command.Schemes, schemesErr = cleanList("schemes", patch.Schemes, link.CleanScheme)
	if command.Schemes != nil {
		command.Schemes.Words = slices.DeleteFunc(command.Schemes.Words, func(scheme string) bool { return scheme == "http" || scheme == "https" })
	}
	if patch.Editable.Set {
		var editable string
		editable, editableErr = wordOf("never", "allowed", "default")(string(cmp.Or(patch.Editable.Value, link.EditableNever)))
		if editable == string(link.EditableNever) {
			editable = ""
		}
		command.Editable = &editable
	}
	length := patch.MinAliasLength
	command.MinAliasLength = pointerIf(length.Set, int64(length.Value))
	if length.Value < 0 || length.Value > link.MaxAliasLength {
		return link.Errorf(link.InvalidRequest, "min_alias_length is %d; use 1 to %d", length.Value, link.MaxAliasLength)
	}
	return cmp.Or(charactersErr, schemesErr, editableErr)
}

// setVisitorRules is for what visitors meet.
func setVisitorRules(command *pb.ChangeDomain, patch link.DomainPatch) error {
	var goneErr, hostsErr error
	command.GoneUrl, goneErr = optionalURL("gone_url", patch.GoneURL, link.ParseDestination)
	command.Hosts, hostsErr = cleanList("hosts", patch.Hosts, cleanHost)
	name := strings.TrimSpace(patch.BrandName.Value)
	command.BrandName = pointerIf(patch.BrandName.Set, name)
	if checkKeyName(name) != nil {
		return link.Errorf(link.InvalidRequest, "brand_name is one line of up to %d characters", link.MaxNameLength)
	}
	command.BrandColor = optional(patch.BrandColor)
	if text := patch.BrandColor.Value; text != "" {
		color, isColor := colors.Parse(text)
		if !isColor {
			return link.Errorf(link.InvalidRequest, "brand_color %.20q is not a colour such as #0a7480", text)
		}
		command.BrandColor = new(colors.Hex(color))
	}
	return cmp.Or(goneErr, hostsErr)
}

// wordOf returns what accepts one of some words, in any letter case.
func wordOf(known ...string) func(string) (string, error) {
	return func(word string) (string, error) {
		if lower := strings.ToLower(word); slices.Contains(known, lower) {
			return lower, nil
		}
		return "", link.Errorf(link.InvalidRequest, "%.40q is not one of %s", word, strings.Join(known, ", "))
	}
}

// cleanHost also takes a URL without a path.
func cleanHost(text string) (string, error) {
	url := text
	if !strings.Contains(text, "://") {
		url = "https://" + text
	}
	parsed, err := link.ParseBaseURL(url)
	if err != nil || pb.PathOf(parsed.URL) != "" {
		return "", link.Errorf(link.InvalidRequest, "%.80q is not a host such as go.example", text)
	}
	return parsed.Host, nil
}

// cleanList returns each item once, as clean spells it, or nil if the list is not to change.
func cleanList(field string, change link.Change[link.List], clean func(string) (string, error)) (*pb.Words, error) {
	items := change.Value.Items()
	if len(items) > link.MaxDomainListItems {
		return nil, link.Errorf(link.InvalidRequest, "%s has %d items; the limit is %d", field, len(items), link.MaxDomainListItems)
	}
	if !change.Set {
		return nil, nil
	}
	list := &pb.Words{}
	for _, item := range items {
		cleaned, err := clean(strings.TrimSpace(item))
		if err != nil {
			return nil, err
		}
		if !slices.Contains(list.Words, cleaned) {
			list.Words = append(list.Words, cleaned)
		}
	}
	return list, nil
}

func keptIf(check func(string) error) func(string) (string, error) {
	return func(item string) (string, error) { return item, check(item) }
}

// canonicalNetwork also takes a single address. It refuses 10.1.2.3/8, which may be a slip that lets too many in.
func canonicalNetwork(text string) (string, error) {
	network, err := netip.ParsePrefix(text)
	if address, addressErr := netip.ParseAddr(text); addressErr == nil && address.Zone() == "" {
		network, err = address.Unmap().Prefix(address.Unmap().BitLen())
	}
	switch {
	case err != nil:
		return "", link.Errorf(link.InvalidRequest, "%.60q is not an address or a network such as 10.0.0.0/8", text)
	case network.Addr().Is4In6():
		return "", link.Errorf(link.InvalidRequest, "the network %s would match nobody; write it as IPv4", text)
	case network != network.Masked():
		return "", link.Errorf(link.InvalidRequest,
			"%s has bits set beyond its length; write %s, or the one address", text, network.Masked())
	default:
		return network.String(), nil
	}
}
