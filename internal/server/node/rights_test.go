package node_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/client"
	"github.com/skifflinks/skiff/internal/api/rest"
	"github.com/skifflinks/skiff/internal/test/testbed"
	"github.com/skifflinks/skiff/link"
)

// principal is one column of the matrix.
type principal struct {
	account string
	role    link.AccountRole
	// holds is "key", "session" for a person in the console, or "own key" for a person's key.
	holds  string
	secret string
}

var roles = []link.AccountRole{link.RoleViewer, link.RoleContributor, link.RoleEditor, link.RoleManager}

// allowed says who may make a call. None of these knows how the server decides.
type allowed func(principal) bool

func (p principal) isAtLeast(role link.AccountRole) bool {
	return slices.Index(roles, p.role) >= slices.Index(roles, role)
}

func anyAccount(role link.AccountRole) allowed {
	return func(p principal) bool { return p.isAtLeast(role) }
}

func admins(role link.AccountRole) allowed {
	return func(p principal) bool { return p.account == "admin" && p.isAtLeast(role) }
}

// redOrAdmins is for a call on the account red.
func redOrAdmins(inRed, asAdmin link.AccountRole) allowed {
	return func(p principal) bool { return p.account == "red" && p.isAtLeast(inRed) || admins(asAdmin)(p) }
}

var (
	everyone     = anyAccount(link.RoleViewer)
	creators     = anyAccount(link.RoleContributor)
	redReaders   = redOrAdmins(link.RoleViewer, link.RoleViewer)
	redEditors   = redOrAdmins(link.RoleEditor, link.RoleEditor)
	teamReaders  = redOrAdmins(link.RoleManager, link.RoleViewer)
	teamManagers = redOrAdmins(link.RoleManager, link.RoleEditor)
	adminReaders = admins(link.RoleViewer)
	adminWriters = admins(link.RoleEditor)

	people     allowed = func(p principal) bool { return p.holds == "session" || p.holds == "own key" && creators(p) }
	keyHolders allowed = func(p principal) bool { return p.holds != "session" }
	noOne      allowed = func(principal) bool { return false }
)

// right is a request, who may make it, and the error that they then get. Most requests that would write are made to
// fail later, so that the matrix changes nothing which it depends on.
type right struct {
	request string
	allowed allowed
	outcome link.Reason
}

// rights has the rows of each route, by the name of its operation.
var rights = map[string][]right{
	"CreateLink":       {{`{"long_url": "a.test"}`, creators, ""}},
	"BatchCreateLinks": {{`{"links": [{"long_url": "a.test"}]}`, creators, ""}},
	"ImportLinks":      {{`{"records": [{"long_url": "a.test"}], "dry_run": true}`, creators, ""}},
	"ImportFile":       {{`{"dry_run": true}`, creators, ""}},
	"ImportStream":     {{`{"dry_run": true}`, creators, ""}},
	"GetLink":          {{`{"code": "rose"}`, redReaders, ""}},
	"GetQRCode":        {{`{"code": "rose", "format": "svg"}`, redReaders, ""}},
	"GetLinkStats":     {{`{"code": "rose"}`, redReaders, ""}},
	"ResolveLink":      {{`{"url": "rose"}`, redReaders, ""}},
	"ListLinks":        {{`{"limit": 1}`, everyone, ""}, {`{"account": "red", "limit": 1}`, redReaders, ""}, {`{"account": "*", "limit": 1}`, adminReaders, ""}},
	"ListTopLinks":     {{`{"account": "red"}`, redReaders, ""}, {`{"account": "*"}`, adminReaders, ""}},
	"ExportLinks":      {{`{"account": "red", "limit": 1}`, redReaders, ""}, {`{"account": "*", "limit": 1}`, adminReaders, ""}},
	"ExportFile":       {{`{"account": "red", "tag": "none"}`, redReaders, ""}},
	"UpdateLink": {
		{`{"code": "rose", "title": "Rose"}`, redEditors, ""},
		{`{"code": "rose", "long_url": "https://red.test/"}`, redEditors, ""},
		{`{"code": "rose", "moderation": ""}`, adminWriters, ""},
		{`{"code": "rose", "account": "red"}`, adminWriters, ""},
	},
	"DeleteLink":     {{`{"code": "doomed"}`, redEditors, ""}},
	"RestoreLink":    {{`{"code": "rose"}`, redEditors, ""}},
	"GetLinkHistory": {{`{"code": "rose", "limit": 1}`, redReaders, ""}},
	"ListBin":        {{`{"account": "red", "limit": 1}`, redReaders, ""}},
	"UpdateTag":      {{`{"tag": "t", "account": "red", "disabled": false}`, redEditors, ""}},
	"RemoveTag":      {{`{"tag": "none", "account": "red"}`, redEditors, ""}},
	"ListTags":       {{`{"account": "red"}`, redReaders, ""}},
	"GetStats":       {{`{"account": "red", "tag": "t"}`, redReaders, ""}, {`{"account": "*"}`, adminReaders, ""}},
	"MoveLinks":      {{`{"from": "red", "tag": "none", "account": "blue"}`, adminWriters, ""}},

	"GetIdentity": {{`{}`, everyone, ""}},
	"CreateSignInLink": {
		{`{}`, keyHolders, ""},
		{`{"account": "red", "name": "guest"}`, teamManagers, ""},
		{`{"account": "red", "email": "guest@a.test"}`, teamManagers, ""},
	},
	"CreatePersonalKey": {{`{"expires_at": "2001-01-01T00:00:00Z"}`, people, link.InvalidExpiry}},
	"ListPersonalKeys":  {{`{}`, people, ""}},
	"RevokePersonalKey": {{`{"id": "none"}`, people, link.NotFound}},
	"RecoverAdmin":      {{`{}`, noOne, ""}},

	"GetAccount":    {{`{"name": "red"}`, teamReaders, ""}},
	"ListKeys":      {{`{"account": "red"}`, teamReaders, ""}},
	"ListMembers":   {{`{"account": "red"}`, teamReaders, ""}},
	"ListGroups":    {{`{"account": "red"}`, teamReaders, ""}},
	"ListAudit":     {{`{"account": "red", "limit": 1}`, teamReaders, ""}},
	"CreateKey":     {{`{"account": "red", "expires_at": "2001-01-01T00:00:00Z"}`, teamManagers, link.InvalidExpiry}},
	"RevokeKey":     {{`{"account": "red", "id": "none"}`, teamManagers, link.NotFound}},
	"AddMember":     {{`{"account": "red", "email": "red.viewer@a.test"}`, teamManagers, link.Conflict}},
	"UpdateMember":  {{`{"account": "red", "member": "red.viewer@a.test", "role": "viewer"}`, teamManagers, ""}},
	"RemoveMember":  {{`{"account": "red", "member": "none"}`, teamManagers, link.NotFound}},
	"CreateWebhook": {{`{"account": "red", "url": "ftp://a.test/"}`, teamManagers, link.InvalidURL}},
	"ListWebhooks":  {{`{"account": "red"}`, teamReaders, ""}},
	"GetWebhook":    {{`{"account": "red", "id": "none"}`, teamReaders, link.NotFound}},
	"DeleteWebhook": {{`{"account": "red", "id": "none"}`, teamManagers, link.NotFound}},
	"TestWebhook":   {{`{"account": "red", "id": "none"}`, teamManagers, link.NotFound}},
	"MapGroup":      {{`{"account": "red", "group": "staff"}`, adminWriters, ""}},
	"UnmapGroup":    {{`{"account": "red", "group": "none"}`, adminWriters, link.NotFound}},

	"ListDomains":      {{`{}`, everyone, ""}},
	"CreateDomain":     {{`{"base_url": "https://sk.test"}`, adminWriters, link.Conflict}},
	"UpdateDomain":     {{`{"name": "none.test", "root_url": ""}`, adminWriters, link.NotFound}},
	"DeleteDomain":     {{`{"name": "none.test"}`, adminWriters, link.NotFound}},
	"PutDomainFile":    {{`{"name": "none.test", "file": "robots.txt", "content": "Iw=="}`, adminWriters, link.NotFound}},
	"GetDomainFile":    {{`{"name": "none.test", "file": "robots.txt"}`, adminReaders, link.NotFound}},
	"DeleteDomainFile": {{`{"name": "none.test", "file": "robots.txt"}`, adminWriters, link.NotFound}},
	"ListAccounts":     {{`{}`, adminReaders, ""}},
	"CreateAccount":    {{`{"name": "red"}`, adminWriters, link.Conflict}},
	"UpdateAccount": {
		{`{"name": "red", "suspended": false}`, adminWriters, ""},
		{`{"name": "red", "count_visitors": false}`, teamManagers, ""},
		{`{"name": "red", "count_visitors": false, "admin": false}`, adminWriters, ""},
	},
	"ListBlocklist":       {{`{}`, adminReaders, ""}},
	"AddToBlocklist":      {{`{"entries": ["bad.test"]}`, adminWriters, ""}},
	"RemoveFromBlocklist": {{`{"entries": ["bad.test"]}`, adminWriters, ""}},
	"TryBlocklist":        {{`{"entries": ["bad.test"]}`, adminReaders, ""}},
	"CreateFeed":          {{`{"name": "lists", "url": "ftp://a.test/"}`, adminWriters, link.InvalidURL}},
	"ListCertificates":    {{`{}`, adminReaders, ""}},
	"ListFeeds":           {{`{}`, adminReaders, ""}},
	"UpdateFeed":          {{`{"name": "none", "max_stopped_links": 1}`, adminWriters, link.NotFound}},
	"DeleteFeed":          {{`{"name": "none"}`, adminWriters, link.NotFound}},
	"GetSettings":         {{`{}`, adminReaders, ""}},
	"UpdateSettings":      {{`{"edge_ttl_seconds": 0}`, adminWriters, ""}},
	"GetCluster":          {{`{}`, adminReaders, ""}},
	"VerifyCluster":       {{`{}`, adminReaders, ""}},
	"Backup":              {{`{}`, adminReaders, ""}},
	"RemoveNode":          {{`{"node": "none"}`, adminWriters, link.NotFound}},
	"TransferLeader":      {{`{"node": "none"}`, adminWriters, link.NotFound}},
	"FinalizeUpgrade":     {{`{}`, adminWriters, ""}},
	"UnfreezeAliases":     {{`{}`, adminWriters, ""}},
}

// operationsOf returns the name of each route in the REST API's own table.
func operationsOf(t *testing.T, m *member) (operations []string) {
	parameter := regexp.MustCompile(`\{\w+\}`)
	names := map[string]string{}
	for path, item := range openAPIOf(t, m).Paths.Map() {
		for method, described := range item.Operations() {
			names[method+" "+parameter.ReplaceAllString(path, "*")] = described.OperationID
		}
	}
	for method, path := range rest.Routes {
		name := names[method+" /"+path]
		if name == "" {
			t.Fatalf("the OpenAPI document lacks %s /v1/%s", method, path)
		}
		operations = append(operations, name)
	}
	return operations
}

// everyPrincipal gives every role, in each way that it can be held, in an account, in another, and in an admin's.
func everyPrincipal(t *testing.T, m *member) (all []principal) {
	admin := m.client(t)
	for _, account := range []string{"red", "blue", "admin"} {
		if account != "admin" {
			_, _, err := admin.CreateAccount(t.Context(), account, link.AccountPatch{})
			check(t, err)
		}
		for _, role := range roles {
			key, _, err := admin.IssueKey(t.Context(), account, link.KeyDraft{Role: role})
			check(t, err)
			invitation := link.Invitation{Account: account, Role: role, Email: fmt.Sprintf("%s.%s@a.test", account, role)}
			invited, _, err := admin.CreateSignInLink(t.Context(), invitation)
			check(t, err)
			session, _ := signIn(m, invited.Path)
			person := must(client.New([]string{m.URL()}, session))
			own, _, err := person.IssuePersonalKey(t.Context(), link.KeyDraft{})
			person.Close()
			check(t, err)
			all = append(all, principal{account, role, "key", key.Secret}, principal{account, role, "session", session},
				principal{account, role, "own key", own.Secret})
		}
	}
	return all
}

func TestWhoMayDoWhat(t *testing.T) {
	m := startTrio(t)[0]
	principals := everyPrincipal(t, m)
	_, _, err := m.client(t).UpdateDomain(t.Context(), "sk.test", link.DomainPatch{Editable: link.To(link.EditableAllowed)})
	check(t, err)
	doomed := 0
	// Each attempt to delete gets a link of its own.
	giveRed := func(code string) {
		record := link.Record{Code: code, LongURL: "https://red.test/", Account: "red", Tags: []string{"t"}, Editable: true}
		must(m.client(t).Import(t.Context(), []link.Record{record}, false))
	}
	giveRed("rose")

	for _, protocol := range []struct {
		name       string
		call       front
		operations []string
	}{
		{"REST", restFront(t, m), operationsOf(t, m)},
		{"gRPC", grpcFront(t, m), slices.Sorted(maps.Keys(grpcMethods()))},
	} {
		for _, operation := range protocol.operations {
			if rights[operation] == nil {
				t.Errorf("%s has the call %s, and the matrix has no row for it", protocol.name, operation)
			}
			for _, row := range rights[operation] {
				try := func(secret string) link.Reason {
					request := decode(row.request)
					if request["code"] == "doomed" {
						doomed++
						request["code"] = fmt.Sprint("doomed-", doomed)
						giveRed(fmt.Sprint(request["code"]))
					}
					reason, _ := protocol.call(operation, secret, "", request)["error"].(string)
					return link.Reason(reason)
				}
				if got := try("skiff_unknown"); got != link.Unauthenticated {
					t.Errorf("%s %s %s: an unknown key got %q", protocol.name, operation, row.request, got)
				}
				for _, p := range principals {
					if got := try(p.secret); !slices.Contains(expected(operation, row, p), got) {
						t.Errorf("%s %s %s: the %s of a %s in %s got %q, want one of %q",
							protocol.name, operation, row.request, p.holds, p.role, p.account, got, expected(operation, row, p))
					}
				}
			}
		}
	}
}

func expected(operation string, row right, p principal) []link.Reason {
	namesALink := strings.Contains(row.request, `"code"`) || operation == "ResolveLink"
	switch {
	case row.allowed(p):
		return []link.Reason{row.outcome}
	case operation == "RecoverAdmin":
		return []link.Reason{link.Unauthenticated}
	case namesALink && p.account != "red":
		// Another account's link is as if it did not exist, for those whose role gets them as far as looking.
		return []link.Reason{link.NotFound, link.Forbidden}
	default:
		return []link.Reason{link.Forbidden}
	}
}

func TestATagsLinksMoveByItsOwnRoute(t *testing.T) {
	m := startTrio(t)[0]
	admin := m.client(t)
	_, _, err := admin.CreateAccount(t.Context(), "red", link.AccountPatch{})
	check(t, err)
	must(admin.CreateLinks(t.Context(), []link.Draft{{LongURL: "a.test", Tags: []string{"t"}}, {LongURL: "b.test"}}))
	editor, _, err := admin.CreateKey(t.Context(), "red", "", false)
	check(t, err)
	for _, c := range []struct{ key, path, body, want string }{
		{editor.Secret, "/v1/tags/t", `{"account": "admin"}`, `{"error": "forbidden"}`},
		{testbed.AdminKey, "/v1/tags/t", `{"account": "red", "disabled": true}`, `{"error": "invalid_request"}`},
		{testbed.AdminKey, "/v1/tags//", `{"account": "red"}`, `{"error": "invalid_request"}`},
		{testbed.AdminKey, "/v1/accounts/admin/links?tag=", `{"account": "red"}`, `{"error": "invalid_request"}`},
		{testbed.AdminKey, "/v1/tags/t", `{"account": "red"}`, `{"changed": 1}`},
		{testbed.AdminKey, "/v1/tags/t?account=red", `{"account": "admin"}`, `{"changed": 1}`},
	} {
		answer := must(testbed.Send("PATCH", m.URL(), c.path, c.body, "Authorization", "Bearer "+c.key))
		if !contains(decode(answer.Body), decode(c.want)) {
			t.Errorf("%s with %s gave %s, want %s", c.path, c.body, answer.Body, c.want)
		}
	}
}
