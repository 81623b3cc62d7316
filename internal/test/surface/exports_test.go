package surface

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite testdata/exports.txt")

// Whatever a top-level package exports is public for good. A name may be added
// to the list, after some thought, and never taken from it.
func TestExportedNames(t *testing.T) {
	files, _ := filepath.Glob("../../../*/*.go")
	var names []string
	for _, path := range files {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		if ast.FileExports(file) {
			names = append(names, exportsOf(file)...)
		}
	}
	slices.Sort(names)
	got := strings.Join(names, "\n") + "\n"
	if *update {
		if err := os.WriteFile("testdata/exports.txt", []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile("testdata/exports.txt"); got != string(want) {
		t.Error("the exported names have changed; run this test with -update, and review the difference")
	}
}

func exportsOf(file *ast.File) (names []string) {
	add := func(parts ...string) { names = append(names, file.Name.Name+"."+strings.Join(parts, ".")) }
	owner := ""
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Recv == nil {
				add(node.Name.Name)
			} else if receiver := typeName(node.Recv.List[0].Type); ast.IsExported(receiver) {
				add(receiver, node.Name.Name)
			}
			return false
		case *ast.ValueSpec:
			for _, name := range node.Names {
				add(name.Name)
			}
			return false
		case *ast.TypeSpec:
			owner = node.Name.Name
			add(owner)
		case *ast.Field:
			for _, name := range node.Names {
				add(owner, name.Name)
			}
			return false
		case *ast.FuncType:
			return false
		}
		return true
	})
	return names
}

func typeName(expression ast.Expr) (name string) {
	ast.Inspect(expression, func(node ast.Node) bool {
		if identifier, ok := node.(*ast.Ident); ok && name == "" {
			name = identifier.Name
		}
		return true
	})
	return name
}
