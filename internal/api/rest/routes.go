package rest

import (
	"strings"

	"github.com/skifflinks/skiff/internal/admission"
	"github.com/skifflinks/skiff/internal/service"
	"github.com/skifflinks/skiff/link"
)

// route is a method and a path, in which * stands for one segment. All that
// it says is checked before the body is read. A route for GET also takes HEAD.
type route struct {
	method, path string
	// access is the least that a caller needs. The service may ask for more, by what the request says.
	access service.Access
	body   bodyLimit
	work   func(call) admission.Work
	handle func(*API, call) error
}

// bodyLimit bounds a body's bytes, and the items of each of its JSON arrays.
type bodyLimit struct{ bytes, items int }

var (
	smallBody     = bodyLimit{link.MaxBodyBytes, link.MaxBodyItems}
	batchBody     = bodyLimit{link.MaxBulkBodyBytes, link.MaxBatchLinks}
	blocklistBody = bodyLimit{link.MaxBulkBodyBytes, link.MaxBlocklistEntries}
	fileBody      = bodyLimit{bytes: link.MaxBulkBodyBytes}
)

func urgent(call) admission.Work    { return admission.Work{Class: admission.Urgent} }
func read(call) admission.Work      { return admission.Work{Class: admission.Read} }
func write(call) admission.Work     { return admission.Work{Class: admission.Write} }
func bulkWrite(call) admission.Work { return admission.Work{Class: admission.BulkWrite} }
func report(call) admission.Work    { return admission.Report() }

func page(c call) admission.Work {
	limit, _ := c.limit() // the handler refuses it
	return admission.Page(limit)
}

func picture(call) admission.Work {
	return admission.Work{Class: admission.BulkRead, Answer: 512 << 10}
}

// pass is for a pass over the whole state, which is paced as it goes.
func pass(call) admission.Work {
	return admission.Work{Class: admission.Urgent, Answer: link.MaxBulkBodyBytes}
}

const (
	anyone      = service.AccessAnyone
	reader      = service.AccessReader
	writer      = service.AccessWriter
	adminReader = service.AccessAdminReader
	adminWriter = service.AccessAdminWriter
)

var routes = []route{
	{"POST", "links", writer, smallBody, write, (*API).createLink},
	{"GET", "links", reader, smallBody, page, (*API).listLinks},
	{"POST", "links/batch", writer, batchBody, bulkWrite, (*API).createLinks},
	{"GET", "links/*", reader, smallBody, read, (*API).getLink},
	{"PATCH", "links/*", writer, smallBody, urgent, (*API).updateLink},
	{"DELETE", "links/*", writer, smallBody, urgent, (*API).deleteLink},
	{"GET", "links/*/qr", reader, smallBody, picture, (*API).qrCode},
	{"GET", "links/*/stats", reader, smallBody, report, (*API).stats},
	{"GET", "stats/top", reader, smallBody, page, (*API).topLinks},
	{"PATCH", "tags/*", writer, smallBody, urgent, (*API).updateTag},
	{"GET", "resolve", reader, smallBody, read, (*API).resolve},
	{"POST", "import", writer, batchBody, bulkWrite, (*API).importRecords},
	{"POST", "import/file", writer, fileBody, bulkWrite, (*API).importFile},
	{"GET", "export", reader, smallBody, page, (*API).exportRecords},
	// Each page of the file is admitted by itself.
	{"GET", "export/file", reader, smallBody, read, (*API).exportFile},
	{"POST", "domains", adminWriter, smallBody, urgent, (*API).createDomain},
	{"GET", "domains", reader, smallBody, page, (*API).listDomains},
	{"PATCH", "domains/*", adminWriter, smallBody, urgent, (*API).updateDomain},
	{"GET", "me", reader, smallBody, read, (*API).identity},
	{"POST", "sign-in-links", reader, smallBody, urgent, (*API).createSignInLink},
	{"POST", "accounts", adminWriter, smallBody, urgent, (*API).createAccount},
	{"GET", "accounts", adminReader, smallBody, page, (*API).listAccounts},
	{"GET", "accounts/*", adminReader, smallBody, read, (*API).getAccount},
	{"PATCH", "accounts/*", adminWriter, smallBody, urgent, (*API).updateAccount},
	{"POST", "accounts/*/keys", adminWriter, smallBody, urgent, (*API).createKey},
	{"GET", "accounts/*/keys", adminReader, smallBody, page, (*API).listKeys},
	{"DELETE", "accounts/*/keys/*", adminWriter, smallBody, urgent, (*API).revokeKey},
	// This takes a ticket in place of a key.
	{"POST", "recovery", anyone, smallBody, urgent, (*API).recoverAdmin},
	{"GET", "blocklist", adminReader, smallBody, page, (*API).listBlocklist},
	{"POST", "blocklist", adminWriter, blocklistBody, urgent, (*API).changeBlocklist},
	{"DELETE", "blocklist", adminWriter, blocklistBody, urgent, (*API).changeBlocklist},
	{"GET", "settings", adminReader, smallBody, read, (*API).getSettings},
	{"PATCH", "settings", adminWriter, smallBody, urgent, (*API).updateSettings},
	{"GET", "audit", adminReader, smallBody, page, (*API).listAudit},
	{"GET", "cluster", adminReader, smallBody, urgent, (*API).getCluster},
	{"POST", "cluster/verify", adminReader, smallBody, urgent, (*API).verifyCluster},
	{"DELETE", "cluster/nodes/*", adminWriter, smallBody, urgent, (*API).removeNode},
	{"POST", "cluster/transfer-leader", adminWriter, smallBody, urgent, (*API).transferLeader},
	{"POST", "cluster/finalize-upgrade", adminWriter, smallBody, urgent, (*API).finalizeUpgrade},
	{"POST", "cluster/unfreeze-aliases", adminWriter, smallBody, urgent, (*API).unfreezeAliases},
	{"GET", "backup", adminReader, smallBody, pass, (*API).backup},
}

// findRoute takes the path after /v1/. It returns nil if no route has both the method and the path.
func findRoute(method, path string) (_ *route, params []string) {
	if method == "HEAD" {
		method = "GET"
	}
	for i := range routes {
		if routes[i].method != method {
			continue
		}
		if params, matches := routes[i].match(path); matches {
			return &routes[i], params
		}
	}
	return nil, nil
}

func methodsOf(path string) (methods []string) {
	for i := range routes {
		if _, matches := routes[i].match(path); !matches {
			continue
		}
		methods = append(methods, routes[i].method)
		if routes[i].method == "GET" {
			methods = append(methods, "HEAD")
		}
	}
	return methods
}

// match reports whether a path is the route's, and returns the segments that stand for *, still escaped.
func (r *route) match(path string) (params []string, matches bool) {
	path = strings.TrimSuffix(path, "/")
	for pattern := r.path; ; {
		want, patternRest, patternGoesOn := strings.Cut(pattern, "/")
		got, pathRest, pathGoesOn := strings.Cut(path, "/")
		if patternGoesOn != pathGoesOn || want != got && want != "*" {
			return nil, false
		}
		if want == "*" {
			params = append(params, got)
		}
		if !pathGoesOn {
			return params, true
		}
		pattern, path = patternRest, pathRest
	}
}
