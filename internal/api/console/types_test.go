package console

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skifflinks/skiff/internal/transfer/importer"
	"github.com/skifflinks/skiff/link"
)

// tsc holds the scripts to types.d.ts, and this holds that file to the API.
func TestScriptsKnowOnlyFieldsThatTheAPIHas(t *testing.T) {
	source, err := web.ReadFile("web/types.d.ts")
	if err != nil {
		t.Fatal(err)
	}
	declarations, _, _ := strings.Cut(string(source), "// The console's own types.")
	goTypes := map[string]reflect.Type{
		"Identity": reflect.TypeFor[link.Identity](), "LinkName": reflect.TypeFor[link.Resolution](), "Link": reflect.TypeFor[link.Link](),
		"LinkOptions": reflect.TypeFor[link.Patch](), "Draft": reflect.TypeFor[link.Draft](), "Patch": reflect.TypeFor[link.Patch](),
		"Share": reflect.TypeFor[link.Share](), "Bucket": reflect.TypeFor[link.Bucket](), "Stats": reflect.TypeFor[link.Stats](),
		"AccountOptions": reflect.TypeFor[link.AccountPatch](), "Account": reflect.TypeFor[link.Account](), "Key": reflect.TypeFor[link.Key](),
		"SignInLink": reflect.TypeFor[link.SignInLink](), "DomainPatch": reflect.TypeFor[link.DomainPatch](), "Domain": reflect.TypeFor[link.Domain](),
		"AuditEvent": reflect.TypeFor[link.Event](), "ClusterNode": reflect.TypeFor[link.Node](), "Cluster": reflect.TypeFor[link.Cluster](),
		"ImportReport": reflect.TypeFor[importer.Report](),
	}
	interfaces := regexp.MustCompile(`(?s)interface (\w+).*?\n}`).FindAllStringSubmatch(declarations, -1)
	if len(interfaces) != len(goTypes) {
		t.Fatalf("types.d.ts declares %d types of the API, and this test knows %d", len(interfaces), len(goTypes))
	}
	fieldName := regexp.MustCompile(`(?m)^  (\w+)\??:`)
	for _, declared := range interfaces {
		var known []string
		for field := range goTypes[declared[1]].Fields() {
			known = append(known, strings.Split(field.Tag.Get("json"), ",")[0])
		}
		for _, field := range fieldName.FindAllStringSubmatch(declared[0], -1) {
			if !slices.Contains(known, field[1]) {
				t.Errorf("%s has %s, and %v does not", declared[1], field[1], goTypes[declared[1]])
			}
		}
	}
}
