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
	// action is the least that a caller must be allowed. The service may ask for more, by what the request says.
	action service.Action
	body   bodyLimit
	work   func(call) admission.Work
	handle func(*API, call) error
}

// bodyLimit bounds a body's bytes, and the items of each of its JSON arrays.
type bodyLimit struct{ bytes, items int }

var (
	smallBody      = bodyLimit{link.MaxBodyBytes, link.MaxBodyItems}
	batchBody      = bodyLimit{link.MaxBulkBodyBytes, link.MaxBatchLinks}
	blocklistBody  = bodyLimit{link.MaxBulkBodyBytes, link.MaxBlocklistEntries}
	fileBody       = bodyLimit{bytes: link.MaxBulkBodyBytes}
	uploadBody     = bodyLimit{bytes: maxUploadBytes}
	domainFileBody = bodyLimit{bytes: link.MaxDomainFileBytes}
)

func urgent(call) admission.Work    { return admission.Work{Class: admission.Urgent} }
func read(call) admission.Work      { return admission.Work{Class: admission.Read} }
func write(call) admission.Work     { return admission.Work{Class: admission.Write} }
func bulkWrite(call) admission.Work { return admission.Work{Class: admission.BulkWrite} }
func report(call) admission.Work    { return admission.Report() }
func picture(call) admission.Work   { return admission.Picture() }

func page(c call) admission.Work {
	limit, _ := c.limit() // the handler refuses it
	return admission.Page(limit)
}

// pass is for a pass over the whole state, which is paced as it goes.
func pass(call) admission.Work {
	return admission.Work{Class: admission.Urgent, Answer: link.MaxBulkBodyBytes}
}

const (
	public        = service.Public
	readLinks     = service.ReadLinks
	writeLinks    = service.WriteLinks
	changeAnyLink = service.ChangeAnyLink
	manageOwnKeys = service.ManageOwnKeys
	readTeam      = service.ReadTeam
	manageTeam    = service.ManageTeam
	readCluster   = service.ReadCluster
	manageCluster = service.ManageCluster
)

var routes = []route{
	{"POST", "links", writeLinks, smallBody, write, (*API).createLink},
	{"GET", "links", readLinks, smallBody, page, (*API).listLinks},
	{"POST", "links/batch", writeLinks, batchBody, bulkWrite, (*API).createLinks},
	{"GET", "links/*", readLinks, smallBody, read, (*API).getLink},
	{"PATCH", "links/*", writeLinks, smallBody, urgent, (*API).updateLink},
	{"DELETE", "links/*", writeLinks, smallBody, urgent, (*API).deleteLink},
	{"POST", "links/*/restore", writeLinks, smallBody, urgent, (*API).restoreLink},
	{"GET", "links/*/history", readLinks, smallBody, page, (*API).history},
	{"GET", "bin", readLinks, smallBody, page, (*API).listBin},
	{"GET", "links/*/qr", readLinks, smallBody, picture, (*API).qrCode},
	{"GET", "links/*/stats", readLinks, smallBody, report, (*API).stats},
	{"GET", "stats", readLinks, smallBody, report, (*API).groupStats},
	{"GET", "stats/top", readLinks, smallBody, report, (*API).topLinks},
	{"GET", "tags", readLinks, smallBody, report, (*API).listTags},
	{"PATCH", "tags/*", changeAnyLink, smallBody, urgent, (*API).updateTag},
	{"DELETE", "tags/*", changeAnyLink, smallBody, urgent, (*API).removeTag},
	{"POST", "webhooks", manageTeam, smallBody, urgent, (*API).createWebhook},
	{"GET", "webhooks", readTeam, smallBody, page, (*API).listWebhooks},
	{"GET", "webhooks/*", readTeam, smallBody, read, (*API).getWebhook},
	{"DELETE", "webhooks/*", manageTeam, smallBody, urgent, (*API).deleteWebhook},
	{"POST", "webhooks/*/test", manageTeam, smallBody, read, (*API).testWebhook},
	{"GET", "resolve", readLinks, smallBody, read, (*API).resolve},
	{"POST", "import", writeLinks, batchBody, bulkWrite, (*API).importRecords},
	{"POST", "import/file", writeLinks, fileBody, bulkWrite, (*API).importFile},
	// Each batch of the file is paced by itself.
	{"POST", "import/stream", writeLinks, uploadBody, read, (*API).importStream},
	{"GET", "export", readLinks, smallBody, page, (*API).exportRecords},
	// Each page of the file is admitted by itself.
	{"GET", "export/file", readLinks, smallBody, read, (*API).exportFile},
	{"POST", "domains", manageCluster, smallBody, urgent, (*API).createDomain},
	{"GET", "domains", readLinks, smallBody, page, (*API).listDomains},
	{"PATCH", "domains/*", manageCluster, smallBody, urgent, (*API).updateDomain},
	{"DELETE", "domains/*", manageCluster, smallBody, urgent, (*API).deleteDomain},
	{"PUT", "domains/*/files/*", manageCluster, domainFileBody, urgent, (*API).putDomainFile},
	{"GET", "domains/*/files/*", readCluster, smallBody, picture, (*API).getDomainFile},
	{"DELETE", "domains/*/files/*", manageCluster, smallBody, urgent, (*API).deleteDomainFile},
	{"GET", "certificates", readCluster, smallBody, page, (*API).listCertificates},
	{"GET", "me", readLinks, smallBody, read, (*API).identity},
	{"POST", "me/keys", manageOwnKeys, smallBody, urgent, (*API).createPersonalKey},
	{"GET", "me/keys", manageOwnKeys, smallBody, page, (*API).listPersonalKeys},
	{"DELETE", "me/keys/*", manageOwnKeys, smallBody, urgent, (*API).revokePersonalKey},
	{"POST", "sign-in-links", readLinks, smallBody, urgent, (*API).createSignInLink},
	{"POST", "accounts", manageCluster, smallBody, urgent, (*API).createAccount},
	{"GET", "accounts", readCluster, smallBody, page, (*API).listAccounts},
	{"GET", "accounts/*", readTeam, smallBody, read, (*API).getAccount},
	{"PATCH", "accounts/*", manageTeam, smallBody, urgent, (*API).updateAccount},
	{"POST", "accounts/*/keys", manageTeam, smallBody, urgent, (*API).createKey},
	{"GET", "accounts/*/keys", readTeam, smallBody, page, (*API).listKeys},
	{"DELETE", "accounts/*/keys/*", manageTeam, smallBody, urgent, (*API).revokeKey},
	{"POST", "accounts/*/members", manageTeam, smallBody, urgent, (*API).addMember},
	{"GET", "accounts/*/members", readTeam, smallBody, page, (*API).listMembers},
	{"PATCH", "accounts/*/members/*", manageTeam, smallBody, urgent, (*API).updateMember},
	{"DELETE", "accounts/*/members/*", manageTeam, smallBody, urgent, (*API).removeMember},
	{"POST", "accounts/*/groups", manageCluster, smallBody, urgent, (*API).mapGroup},
	{"GET", "accounts/*/groups", readTeam, smallBody, page, (*API).listGroups},
	{"DELETE", "accounts/*/groups/*", manageCluster, smallBody, urgent, (*API).unmapGroup},
	{"PATCH", "accounts/*/links", manageCluster, smallBody, urgent, (*API).moveLinks},
	// This takes a ticket in place of a key.
	{"POST", "recovery", public, smallBody, urgent, (*API).recoverAdmin},
	{"GET", "blocklist", readCluster, smallBody, page, (*API).listBlocklist},
	{"POST", "blocklist", manageCluster, blocklistBody, urgent, (*API).changeBlocklist},
	{"DELETE", "blocklist", manageCluster, blocklistBody, urgent, (*API).changeBlocklist},
	{"POST", "blocklist/try", readCluster, blocklistBody, report, (*API).tryBlocklist},
	{"POST", "blocklist/feeds", manageCluster, smallBody, urgent, (*API).createFeed},
	{"GET", "blocklist/feeds", readCluster, smallBody, page, (*API).listFeeds},
	{"PATCH", "blocklist/feeds/*", manageCluster, smallBody, urgent, (*API).updateFeed},
	{"DELETE", "blocklist/feeds/*", manageCluster, smallBody, urgent, (*API).deleteFeed},
	{"GET", "settings", readCluster, smallBody, read, (*API).getSettings},
	{"PATCH", "settings", manageCluster, smallBody, urgent, (*API).updateSettings},
	{"GET", "audit", readTeam, smallBody, page, (*API).listAudit},
	{"GET", "cluster", readCluster, smallBody, urgent, (*API).getCluster},
	{"POST", "cluster/verify", readCluster, smallBody, urgent, (*API).verifyCluster},
	{"DELETE", "cluster/nodes/*", manageCluster, smallBody, urgent, (*API).removeNode},
	{"POST", "cluster/transfer-leader", manageCluster, smallBody, urgent, (*API).transferLeader},
	{"POST", "cluster/finalize-upgrade", manageCluster, smallBody, urgent, (*API).finalizeUpgrade},
	{"POST", "cluster/unfreeze-aliases", manageCluster, smallBody, urgent, (*API).unfreezeAliases},
	{"GET", "backup", readCluster, smallBody, pass, (*API).backup},
}

// Routes yields the method and the path of every route. The path follows /v1/, and * in it stands for one segment.
func Routes(yield func(method, path string) bool) {
	for _, r := range routes {
		if !yield(r.method, r.path) {
			return
		}
	}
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
		if !patternGoesOn && strings.HasSuffix(r.path, "/files/*") {
			got, pathGoesOn = path, false // a file's name keeps its slashes
		}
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
