package drift

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"google.golang.org/protobuf/proto"

	"github.com/skifflinks/skiff/internal/pb"
	"github.com/skifflinks/skiff/link"
	skiffv1 "github.com/skifflinks/skiff/proto/skiff/v1"
)

// shape is one of the types that spell out a link's fields.
type shape struct {
	name   string
	fields []string
}

func structShape[T any]() shape { return shape{reflect.TypeFor[T]().String(), namesOf[T]()} }

func messageShape(message proto.Message) shape {
	descriptor := message.ProtoReflect().Descriptor()
	s := shape{name: "the message " + string(descriptor.FullName())}
	for i := range descriptor.Fields().Len() {
		s.fields = append(s.fields, string(descriptor.Fields().Get(i).Name()))
	}
	return s
}

func (s shape) without(names ...string) shape {
	s.fields = slices.DeleteFunc(slices.Clone(s.fields), func(name string) bool { return slices.Contains(names, name) })
	return s
}

// synonyms are the other names under which a type may hold a field.
var synonyms = map[string][]string{
	"alias":         {"code"},
	"password":      {"password_hash", "has_password"},
	"password_hash": {"password", "has_password"},
	"has_password":  {"password_hash"},
}

// nameIn returns what a shape calls a field, or "" if it lacks it.
func (s shape) nameIn(field string) string {
	for _, name := range append([]string{field}, synonyms[field]...) {
		if slices.Contains(s.fields, name) {
			return name
		}
	}
	return ""
}

func TestEveryTypeHasEveryField(t *testing.T) {
	schemas := must(openapi3.NewLoader().LoadFromFile("../../api/rest/openapi.yaml")).Components.Schemas
	schema := func(name string) shape {
		return shape{"the OpenAPI schema " + name, slices.Sorted(maps.Keys(schemas[name].Value.Properties))}
	}
	within := func(part, whole shape) {
		t.Helper()
		for _, field := range part.fields {
			if whole.nameIn(field) == "" {
				t.Errorf("%s lacks the field %s of %s", whole.name, field, part.name)
			}
		}
	}
	same := func(one, other shape) {
		t.Helper()
		within(one, other)
		within(other, one)
	}
	var (
		draft  = structShape[link.Draft]()
		patch  = structShape[link.Patch]()
		shown  = structShape[link.Link]()
		record = structShape[link.Record]()
		stored = messageShape(&pb.Link{})
	)
	same(draft, messageShape(&skiffv1.CreateLinkRequest{}))
	same(draft, schema("Draft").without("custom_alias"))
	same(patch, messageShape(&skiffv1.UpdateLinkRequest{}).without("code", "domain", "update_mask"))
	same(patch, messageShape(&pb.ChangeLink{}).without("code", "domain", "delete", "permanent"))
	same(patch, schema("Patch"))
	same(shown, messageShape(&skiffv1.Link{}))
	same(shown, schema("Link"))
	same(record, messageShape(&skiffv1.Record{}))
	same(record, schema("Record"))

	same(structShape[link.When](), messageShape(&skiffv1.When{}))
	same(structShape[link.When](), messageShape(&pb.Rule{}).without("long_url"))
	same(structShape[link.When](), schema("When"))
	same(structShape[link.Domain](), messageShape(&skiffv1.Domain{}))
	same(structShape[link.Domain](), schema("Domain"))
	same(structShape[link.DomainPatch](), messageShape(&skiffv1.CreateDomainRequest{}))
	same(structShape[link.DomainPatch](), messageShape(&skiffv1.UpdateDomainRequest{}).without("name", "update_mask"))
	same(structShape[link.DomainPatch](), schema("NewDomain"))
	same(structShape[link.DomainPatch](), schema("DomainPatch"))

	// These say how to make a link, and nothing about it.
	draft = draft.without("reuse", "expires_in")
	within(draft, stored)
	within(patch, stored)
	// These are fixed when a link is made.
	within(draft.without("alias", "domain", "redirect_status", "editable", "forward_path"), patch)
	// A link's past is in a backup, and not in an export.
	stored = stored.without("revisions", "binned")
	record = record.without("has_redirect_rules")
	// An export keeps the position as its order. The rest is derived, or stored beside the link.
	// The id of a link's maker means nothing in another cluster.
	same(stored.without("position", "created_by_id"), record.without("short_url", "clicks_total", "bot_clicks_total", "import_id"))
	// An owner is not shown how a code matches, nor a tombstone. The rest is derived.
	same(stored.without("position", "any_case", "deleted"),
		shown.without("short_url", "status", "clicks_total", "clicks_24h", "last_clicked_at", "clicks_in_span"))
}
