package console

import (
	"reflect"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/skifflinks/skiff/internal/transfer/importer"
	"github.com/skifflinks/skiff/link"
)

// tsc holds the scripts to the OpenAPI document, and this holds the document to the types that the server sends and
// reads. The schemas of a link are left to internal/test/drift.
func TestSchemasHaveTheFieldsOfTheirGoTypes(t *testing.T) {
	document, err := openapi3.NewLoader().LoadFromFile("../rest/openapi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for name, goType := range map[string]reflect.Type{
		"Account":        reflect.TypeFor[link.Account](),
		"AccountPatch":   reflect.TypeFor[link.AccountPatch](),
		"Bucket":         reflect.TypeFor[link.Bucket](),
		"BackupSchedule": reflect.TypeFor[link.BackupSchedule](),
		"Certificate":    reflect.TypeFor[link.Certificate](),
		"Cluster":        reflect.TypeFor[link.Cluster](),
		"Domain":         reflect.TypeFor[link.Domain](),
		"DomainPatch":    reflect.TypeFor[link.DomainPatch](),
		"Event":          reflect.TypeFor[link.Event](),
		"Group":          reflect.TypeFor[link.Group](),
		"Member":         reflect.TypeFor[link.Member](),
		"NewKey":         reflect.TypeFor[link.KeyDraft](),
		"Identity":       reflect.TypeFor[link.Identity](),
		"ImportProblem":  reflect.TypeFor[importer.Problem](),
		"ImportSummary":  reflect.TypeFor[importer.Report](),
		"Invitation":     reflect.TypeFor[link.Invitation](),
		"IssuedKey":      reflect.TypeFor[link.Key](),
		"NewDomain":      reflect.TypeFor[link.DomainPatch](),
		"Node":           reflect.TypeFor[link.Node](),
		"Resolution":     reflect.TypeFor[link.Resolution](),
		"Settings":       reflect.TypeFor[link.Settings](),
		"SettingsPatch":  reflect.TypeFor[link.SettingsPatch](),
		"Share":          reflect.TypeFor[link.Share](),
		"SignInLink":     reflect.TypeFor[link.SignInLink](),
		"Stats":          reflect.TypeFor[link.Stats](),
	} {
		properties := document.Components.Schemas[name].Value.Properties
		inGo := map[string]bool{}
		for field := range goType.Fields() {
			property, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if property == "-" {
				continue
			}
			inGo[property] = true
			if properties[property] == nil {
				t.Errorf("%v has %s, and the schema %s does not", goType, property, name)
			}
		}
		for property := range properties {
			if !inGo[property] {
				t.Errorf("the schema %s has %s, and %v does not", name, property, goType)
			}
		}
	}
}
