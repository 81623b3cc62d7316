package link

// Domain is a host with codes of its own. Once it has had a link it stays, since that may be in print.
type Domain struct {
	// Name is the host, with its port if it has one, and is what calls give as their domain.
	Name    string `json:"name"`
	BaseURL string `json:"base_url"`
	Default bool   `json:"default"`
	// RootURL and NotFoundURL are where / and unknown codes lead, or "".
	RootURL     string `json:"root_url"`
	NotFoundURL string `json:"not_found_url"`
	// GoneURL is where expired, disabled and used-up links lead, or "".
	GoneURL string `json:"gone_url"`
	// Hosts lead to its links too.
	Hosts List `json:"hosts"`
	// Accounts may create links on it. If there are none, every account may.
	Accounts List `json:"accounts"`
	// DefaultLifetimeSeconds is for new links without an expiry. With zero it is the cluster's.
	DefaultLifetimeSeconds int32 `json:"default_lifetime_seconds"`
	// ReservedWords cannot be aliases on it, beside the cluster's.
	ReservedWords List `json:"reserved_words"`
	// Networks are where its links may be followed from. If there are none, that is anywhere.
	Networks List     `json:"networks"`
	Editable Editable `json:"editable"`
	// MinAliasLength is in characters.
	MinAliasLength int32 `json:"min_alias_length"`
	// AliasCharacters are what aliases may have beyond A-Z, a-z, 0-9, _ and -: dots, slashes and unicode.
	AliasCharacters List `json:"alias_characters"`
	// Schemes are what destinations may have beside http and https.
	Schemes List `json:"schemes"`
	// BrandName and BrandColor, as #rrggbb, are shown on visitors' pages. Either may be "".
	BrandName  string `json:"brand_name"`
	BrandColor string `json:"brand_color"`
	// Files are the names of those that it serves: LogoFile, robots.txt, favicon.ico, and any under .well-known/.
	Files List `json:"files"`
}

// LogoFile is the name of the file that a domain's pages show.
const LogoFile = "logo"

// Editable says whether a domain's new links may have a destination that can be changed.
type Editable string

// None of these changes a link that exists.
const (
	EditableNever   Editable = "never"
	EditableAllowed Editable = "allowed"
	// EditableDefault makes a link editable unless its draft says otherwise.
	EditableDefault Editable = "default"
)

// DomainPatch makes a domain or changes one. A change of BaseURL must keep the host.
type DomainPatch struct {
	BaseURL     Change[string] `json:"base_url,omitzero"`
	RootURL     Change[string] `json:"root_url,omitzero"`
	NotFoundURL Change[string] `json:"not_found_url,omitzero"`
	// The rest need format level 2. A list replaces the one before, and a zero value brings back the default.
	GoneURL                Change[string]   `json:"gone_url,omitzero"`
	Hosts                  Change[List]     `json:"hosts,omitzero"`
	Accounts               Change[List]     `json:"accounts,omitzero"`
	DefaultLifetimeSeconds Change[int32]    `json:"default_lifetime_seconds,omitzero"`
	ReservedWords          Change[List]     `json:"reserved_words,omitzero"`
	Networks               Change[List]     `json:"networks,omitzero"`
	Editable               Change[Editable] `json:"editable,omitzero"`
	MinAliasLength         Change[int32]    `json:"min_alias_length,omitzero"`
	AliasCharacters        Change[List]     `json:"alias_characters,omitzero"`
	Schemes                Change[List]     `json:"schemes,omitzero"`
	BrandName              Change[string]   `json:"brand_name,omitzero"`
	BrandColor             Change[string]   `json:"brand_color,omitzero"`
}
