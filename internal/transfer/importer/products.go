package importer

import (
	"slices"
	"strings"
)

// product is a shortener whose exports can be told by their columns.
type product struct {
	name string
	// signatures are sets of plain names. A file has all of one.
	signatures []string
	// fields are the names that mean something only here, or something else here.
	fields map[string]field
	// anyCase and forwardsQuery are how its links behave unless a column says otherwise.
	anyCase, forwardsQuery bool
	// caveat is for an export that has no columns for restrictions.
	caveat string
}

var (
	skiff = &product{
		name:       "skiff",
		signatures: []string{"code longurl createdby", "code longurl shorturl createdat", "code longurl shorturl clickstotal", "code longurl passwordhash", "code deleted"},
		fields: map[string]field{
			"account": accountField, "createdby": createdByField, "moderation": moderationField,
			"passwordhash": passwordHashField, "deleted": deletedField, "importid": importIDField,
		},
	}
	shlink = &product{
		name: "shlink", forwardsQuery: true,
		signatures: []string{"shorturl longurl createdat visits", "shortcode longurl datecreated"},
		caveat: "Shlink's CSV leaves out validity dates, visit limits and redirect rules, so links that had them are imported without. " +
			"To keep them, import from the running server.",
	}
	dub = &product{
		name: "dub", anyCase: true, forwardsQuery: true,
		signatures: []string{"shortlink destinationurl createdat", "shortlink destinationurl clicks", "shortlink destinationurl linkid", "shortlink key url"},
		fields:     map[string]field{"ios": iosField, "android": androidField, "geo": countriesField, "testvariants": splitTestField},
		caveat: "Dub's CSV leaves out passwords, expiry and targeting, so links that had them look like any other and become public. " +
			"Remove their rows, or add a password column that says yes for them.",
	}
	golink = &product{
		name: "golink", anyCase: true, forwardsQuery: true,
		signatures: []string{"short long lastedit"},
		fields:     map[string]field{"short": codeField, "long": destinationField},
		caveat: "golink ignores hyphens in a name, which Skiff does not. " +
			"To go on appending what follows a name, and editing links, import with the options for forwarded paths and editable links.",
	}
	products = []*product{
		skiff, shlink, dub, golink,
		{
			name: "kutt", signatures: []string{"address target link", "address target visitcount"},
			fields: map[string]field{"address": codeField, "link": shortURLField, "linkurl": shortURLField},
		},
		{
			name: "yourls", signatures: []string{"source target hits", "keyword url timestamp", "shorturl url timestamp"},
			fields: map[string]field{"source": shortURLField},
		},
		{
			name: "bitly",
			signatures: []string{
				"link destinationurl customlink", "link destinationurl engagements", "link longurl custombitlinks", "link longurl id",
				"link custombitlinks", "link longurl customlink", "bitlink",
			},
			fields: map[string]field{"link": shortURLField},
		},
		{
			name: "chhoto", signatures: []string{"shortlink longlink hits"},
			fields: map[string]field{"shortlink": codeField},
		},
		{
			name: "sink", anyCase: true, signatures: []string{"id url slug createdat updatedat"},
			fields: map[string]field{"apple": iosField, "google": androidField, "geo": countriesField},
		},
	}
)

// recognise returns the product that writes these plain names, or nil.
func recognise(names []string) *product {
	hasAll := func(signature string) bool {
		return !slices.ContainsFunc(strings.Fields(signature), func(name string) bool { return !slices.Contains(names, name) })
	}
	for _, candidate := range products {
		if slices.ContainsFunc(candidate.signatures, hasAll) {
			return candidate
		}
	}
	return nil
}
