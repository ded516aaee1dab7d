package docs

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// exports lists the top-level names of each public package, by its own name.
func exports(t *testing.T, sources map[string]string) map[string][]string {
	t.Helper()
	names := map[string][]string{}
	for file, source := range sources {
		if strings.HasSuffix(file, "_test.go") || strings.Contains(file, "internal/") {
			continue
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, source, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		pkg := parsed.Name.Name
		ast.Inspect(parsed, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				if node.Recv == nil {
					names[pkg] = append(names[pkg], node.Name.Name)
				}
			case *ast.TypeSpec:
				names[pkg] = append(names[pkg], node.Name.Name)
			case *ast.ValueSpec:
				for _, name := range node.Names {
					names[pkg] = append(names[pkg], name.Name)
				}
			default:
				return true
			}
			return false
		})
	}
	return names
}

// Messages and comments give advice by name, so they are held to this too.
func TestEveryQualifiedNameIsExported(t *testing.T) {
	sources := read(t, ".go")
	exported := exports(t, sources)
	texts := read(t, ".md")
	advice := regexp.MustCompile(`//.*|"(?:[^"\\\n]|\\.)*"`)
	for file, source := range sources {
		if !strings.HasSuffix(file, "_test.go") {
			texts[file] = strings.Join(advice.FindAllString(source, -1), "\n")
		}
	}
	qualified := regexp.MustCompile(`(?:^|[^.\w])([a-z]+)\.([A-Z]\w*)`)
	for file, text := range texts {
		for _, m := range qualified.FindAllStringSubmatch(prose(text), -1) {
			if names, ours := exported[m[1]]; ours && m[1] != "main" && !slices.Contains(names, m[2]) {
				t.Errorf("%s: package %s has no %s", file, m[1], m[2])
			}
		}
	}
}

func TestEveryOptionFlagAndVariableExists(t *testing.T) {
	sources := read(t, ".go")
	code := strings.Join(slices.Collect(maps.Values(sources)), "\n")
	var commands strings.Builder
	for file, source := range sources {
		if dir := path.Dir(file); dir == "cmd/penguin" && !strings.HasSuffix(file, "_test.go") {
			commands.WriteString(source)
		}
	}
	words := map[string]bool{}
	for _, word := range regexp.MustCompile(`\w+`).FindAllString(code, -1) {
		words[word] = true
	}
	name := regexp.MustCompile("^`((?:[A-Z][a-z]+){2,})[`(\\[]|(PENGUIN_[A-Z_]+)")
	flag := regexp.MustCompile("(?:^`|^`penguin .* )--([a-z-]+)")
	for file, page := range read(t, ".md") {
		for _, span := range codeSpan.FindAllString(prose(page), -1) {
			if m := name.FindStringSubmatch(span); m != nil && !words[m[1]+m[2]] && !strings.HasPrefix(m[1], "Penguin") {
				t.Errorf("%s: %s is not in the code", file, span)
			}
			if m := flag.FindStringSubmatch(span); m != nil && !strings.Contains(commands.String(), `"`+m[1]+`"`) && m[1] != "help" {
				t.Errorf("%s: no command has the flag in %s", file, span)
			}
		}
	}
}
