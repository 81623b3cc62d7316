package surface

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestTheDocsListEveryLimit(t *testing.T) {
	files := token.NewFileSet()
	source, err := parser.ParseFile(files, "../../../link/limits.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	limits, err := (&types.Config{Importer: importer.Default()}).Check("link", files, []*ast.File{source}, nil)
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile("../../../docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| ([^ ]+)").FindAllStringSubmatch(string(page), -1) {
		documented[row[1]] = strings.ReplaceAll(row[2], ",", "")
	}
	for _, name := range limits.Scope().Names() {
		limit := limits.Scope().Lookup(name).(*types.Const)
		number, _ := constant.Int64Val(limit.Val())
		want := fmt.Sprint(number)
		if limit.Type().String() == "time.Duration" {
			want = fmt.Sprint(number / int64(time.Second))
		}
		if documented[name] != want {
			t.Errorf("docs/limits.md gives %s as %q, and it is %s", name, documented[name], want)
		}
		delete(documented, name)
	}
	if len(documented) > 0 {
		t.Errorf("docs/limits.md has limits that do not exist: %v", documented)
	}
}
