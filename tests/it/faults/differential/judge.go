// Reads Go with Go's parser. judge.rs has the protocol.
package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"strings"
)

func read(text string) any {
	file, err := parser.ParseFile(token.NewFileSet(), "edited.go", text, 0)
	if err != nil {
		return nil
	}
	imports, faults, imported := []string{}, []string{}, map[string]bool{}
	for _, spec := range file.Imports {
		name := path.Base(strings.Trim(spec.Path.Value, `"`))
		if spec.Name != nil {
			name = spec.Name.Name
		}
		imported[name] = true
		imports = append(imports, name+" "+spec.Path.Value)
	}
	for _, name := range file.Unresolved {
		if !imported[name.Name] {
			faults = append(faults, "undefined "+name.Name)
		}
	}
	return map[string]any{"tree": shape(file), "imports": imports, "faults": faults}
}

func shape(root ast.Node) string {
	var tree strings.Builder
	ast.Inspect(root, func(node ast.Node) bool {
		var detail any
		switch node := node.(type) {
		case *ast.GenDecl:
			if node.Tok == token.IMPORT {
				return false
			}
		case *ast.ParenExpr:
			tree.WriteString(shape(node.X))
			return false
		case *ast.Ident:
			detail = node.Name
		case *ast.BasicLit:
			detail = node.Value
		case *ast.BinaryExpr:
			detail = node.Op
		case *ast.UnaryExpr:
			detail = node.Op
		case *ast.AssignStmt:
			detail = node.Tok
		}
		fmt.Fprintf(&tree, "%T %v ", node, detail)
		return true
	})
	return tree.String()
}

func main() {
	requests, answers := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for text := ""; requests.Decode(&text) == nil; {
		answers.Encode(read(text))
	}
}
