package main

import "strings"

// The features that operations are marked with.
const (
	featureTagOff  = "tags turned off"
	featureBlock   = "hosts blocked"
	featureFeed    = "hosts blocked by a feed"
	featureEdit    = "edits"
	featureRestore = "restores"
	featureRename  = "tags renamed"
	featureMove    = "links moved"
	featureFile    = "files of a domain"
	featureRemoval = "members removed"
	featureShlink  = "redirects of links from Shlink's API"
	featureYOURLS  = "redirects of links from the API of YOURLS"
)

// evidence reports whether an operation shows a feature at work. offer is that of the operation's link, if it has one.
type evidence func(op, offer operation) bool

func revisions(feature string) evidence {
	return func(op, _ operation) bool { return op.revised() && op.Feature == feature }
}

// features must each be seen at work, since a checker passes a history that has none of it.
var features = map[string]evidence{
	"redirects of links with a click limit": func(op, offer operation) bool { return op.redirected() && offer.Options.MaxClicks > 0 },
	"redirects after a password":            func(op, offer operation) bool { return op.redirected() && offer.Password != "" },
	"redirects after a start":               func(op, offer operation) bool { return op.redirected() && offer.Options.Later },
	"redirects with a forwarded query":      func(op, offer operation) bool { return op.redirected() && offer.Options.ForwardQuery },
	"redirects on a second domain":          func(op, _ operation) bool { return op.redirected() && strings.Contains(op.Code, "@") },
	"records imported again":                func(op, _ operation) bool { return op.imported() && op.Replayed },
	"exports":                               func(op, _ operation) bool { return op.exported() && len(op.Rows) > 0 },
	"sign-ins":                              func(op, _ operation) bool { return op.signedInByLink() },
	"calls with a session":                  func(op, _ operation) bool { return op.accepted() && op.Session },
	"lists that would show a canary":        func(op, _ operation) bool { return op.Legible && op.Use == useList },
	"exports that would show a canary":      func(op, _ operation) bool { return op.Legible && op.Use == useExport },
	"backups that would show a canary":      func(op, _ operation) bool { return op.Legible && op.Use == useBackup },
	featureTagOff:                           revisions(featureTagOff),
	featureBlock:                            revisions(featureBlock),
	"refusals of a revoked key":             func(op, _ operation) bool { return op.turnedAway() },
}

// level2Features are like features, and cannot be used below that format level.
var level2Features = map[string]evidence{
	featureEdit:                       revisions(featureEdit),
	featureRestore:                    revisions(featureRestore),
	featureRename:                     revisions(featureRename),
	featureMove:                       revisions(featureMove),
	featureFile:                       revisions(featureFile),
	featureRemoval:                    revisions(featureRemoval),
	featureShlink:                     func(op, offer operation) bool { return op.redirected() && offer.Feature == featureShlink },
	featureYOURLS:                     func(op, offer operation) bool { return op.redirected() && offer.Feature == featureYOURLS },
	"redirects by a rule":             func(op, _ operation) bool { return op.redirected() && strings.HasSuffix(op.Query, ruleQuery) },
	"redirects with a forwarded path": func(op, _ operation) bool { return op.redirected() && strings.HasPrefix(op.Query, "/") },
}

// serverFeatures need the run's servers.
var serverFeatures = map[string]evidence{
	featureFeed:                  revisions(featureFeed),
	"calls after single sign-on": func(op, _ operation) bool { return op.Kind == kindRecall && op.Session && op.URL != "" },
}

// authorityFeatures need an authority among them.
var authorityFeatures = map[string]evidence{
	"handshakes with an automatic certificate": func(op, _ operation) bool { return op.shookHands() },
}
