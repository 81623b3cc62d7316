package link

import "time"

// Limits on what users send. A test holds the table in docs/limits.md against them.
const (
	// MaxURLBytes keeps a Location header within what common proxies pass on.
	MaxURLBytes = 8192
	// MaxLocationBytes bounds a destination with a visitor's query. With the other headers it fits a proxy's 16 KiB.
	MaxLocationBytes = 15 << 10
	// MaxRules lets each country of a continent's market have its own.
	MaxRules = 32
	// MaxRulesBytes is for all the destinations and values of a link's rules, which are copied for each visitor.
	MaxRulesBytes = 32 << 10
	// MaxConditionBytes fits any one parameter of a campaign.
	MaxConditionBytes = 250
	// MinAliasLength keeps the shortest names from going to whoever comes first, unless a domain sets its own.
	MinAliasLength = 4
	// MaxAliasLength keeps an alias short enough to type from print.
	MaxAliasLength = 32
	// MaxCodeLength, in characters, is the longest code that other shorteners issue.
	MaxCodeLength = 255
	// MaxForwardingSegments bounds the search for a link that forwards a path. It must not pass what the format allows.
	MaxForwardingSegments = 8
	// MaxTitleLength, in characters, fits any page title and keeps a record small.
	MaxTitleLength = 512
	// MaxTags bounds the index entries that one link costs.
	MaxTags = 16
	// MaxTagLength, in characters, keeps a tag readable in a table.
	MaxTagLength = 64
	// MaxIdempotencyKeyBytes fits any UUID, hash or composite key.
	MaxIdempotencyKeyBytes = 255
	// MaxBodyBytes fits the largest single link with every character escaped.
	MaxBodyBytes = 64 << 10
	// MaxBulkBodyBytes is for batches and the blocklist, and is what gRPC clients expect.
	MaxBulkBodyBytes = 4 << 20
	// MaxBodyItems bounds what decoding a body can cost. A full batch with every field and tag has half as many.
	MaxBodyItems = 100_000
	// MaxBatchLinks lets a batch finish well within RequestTimeout.
	MaxBatchLinks = 1000
	// MaxBlocklistEntries does the same for one change to the blocklist.
	MaxBlocklistEntries = 10_000
	// MaxFeedBytes and MaxFeedEntries fit the largest public lists, and bound what the leader holds while it reads one.
	MaxFeedBytes   = 64 << 20
	MaxFeedEntries = 1_000_000
	// MaxPageSize bounds an answer to a few megabytes.
	MaxPageSize = 1000
	// MaxSearchedLinks is how many links a page of a search looks at before it gives way to visitors.
	// A page of an export ends there, and one of an account's audit trail after as many events.
	MaxSearchedLinks = 2000
	// SearchTimeout ends a page of a search, which leaves most of RequestTimeout for the rest.
	SearchTimeout = 2 * time.Second
	// MaxNameLength, in characters, keeps the name of an account or a key readable in a table.
	MaxNameLength = 64
	// MaxReservedWords bounds the work of checking an alias.
	MaxReservedWords = 1000
	// MaxPasswordBytes fits any passphrase.
	MaxPasswordBytes = 256
	// MaxBatchPasswords lets a batch finish in time, since each is hashed slowly.
	MaxBatchPasswords = 20
	// PasswordTries is how many wrong passwords a node takes from one visitor for one link in a minute.
	PasswordTries = 10
	// LinkPasswordTries is the same for all visitors together.
	LinkPasswordTries = 120
	// MaxDomains bounds the settings, which every node holds in memory.
	MaxDomains = 1000
	// MaxDomainListItems bounds each of a domain's lists, which are part of the settings. Every visitor of a domain is
	// held against its networks.
	MaxDomainListItems = 100
	// MaxDomainFileBytes is the most that Apple reads of an association file.
	MaxDomainFileBytes = 128 << 10
	// MaxQRPixels prints a third of a metre wide at 300 dots an inch.
	MaxQRPixels = 4096
	// MaxQRMargin, in modules, is four times what the standard asks.
	MaxQRMargin = 16
	// MaxGroups bounds the settings too, and the work of finding a person's role.
	MaxGroups = 1000
	// MaxGroupLength, in characters, fits a directory's distinguished name.
	MaxGroupLength = 255
	// MaxEmailBytes is the longest address that mail can be sent to.
	MaxEmailBytes = 254
	// MaxStatsBuckets fits the default span in minutes, and two years in hours.
	MaxStatsBuckets = 20_000
	// MaxTopLinks is half of the ranking that is kept for each account.
	MaxTopLinks = 100
	// MaxHeaderBytes fits a request line, ordinary headers and 16 KiB of cookies.
	MaxHeaderBytes = 24 << 10
	// MaxConnections bounds the connections that have an HTTP request under way, and those of the gRPC port.
	MaxConnections = 16384
)

// Limits on time.
const (
	// RequestTimeout is how long a call waits for the cluster: several
	// elections, and still less than the five seconds that clients are promised.
	RequestTimeout = 4 * time.Second
	// ReadTimeout ends a connection that trickles its request.
	ReadTimeout = 10 * time.Second
	// WriteTimeout ends a connection that does not read its answer.
	WriteTimeout = 30 * time.Second
	// IdleTimeout is the default. It outlasts the 60 seconds after which load balancers drop an
	// idle connection, so they never reuse one that Skiff is closing.
	IdleTimeout = 75 * time.Second
	// SignInLinkLifetime lets a colleague come back from a week away.
	SignInLinkLifetime = 7 * 24 * time.Hour
	// SessionLifetime is how long a browser stays signed in to the console.
	SessionLifetime = 30 * 24 * time.Hour
	// SignOnTimeout leaves a person time for a password and a second factor at the identity provider.
	SignOnTimeout = 10 * time.Minute
	// ProviderCheckInterval is how often the provider is asked whether a person is still there. It bounds how long
	// someone who was removed there keeps access, and costs about a call a second for each thousand people.
	ProviderCheckInterval = 15 * time.Minute
	// MinFeedInterval spares the publishers of free lists. A feed that fails is tried again after it.
	MinFeedInterval = 5 * time.Minute
	// UncheckedLifetime is how long a person has access after signing in, if the provider gives no way to ask again.
	UncheckedLifetime = 24 * time.Hour
)
