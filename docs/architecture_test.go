package docs

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/penguin/penguin/"

// layer counts from the ground. Internal packages belong to none.
func layer(pkg string) (int, bool) {
	name, ours := strings.CutPrefix(pkg, module)
	switch top, rest, _ := strings.Cut(name, "/"); {
	case !ours || top == "internal":
		return 0, false
	case top == "compare" || top == "mask" || top == "sampler":
		return 0, true
	case top == "publisher":
		return 1, true
	case top == "experiment" && rest == "":
		return 2, true
	case top == "experiment":
		return 3, true
	}
	return 4, true
}

func goList(t *testing.T, field string) map[string][]string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", "{{.ImportPath}} {{join ."+field+` " "}}`, "../...").Output()
	if err != nil {
		t.Fatal(err)
	}
	lists := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		lists[words[0]] = words[1:]
	}
	return lists
}

func TestNoImportRunsUpward(t *testing.T) {
	all := goList(t, "Deps")
	if !slices.Contains(all[module+"experiment"], module+"compare") {
		t.Fatalf("the list lacks a known import: %v", all)
	}
	for pkg, deps := range all {
		own, public := layer(pkg)
		for _, dep := range deps {
			if other, ok := layer(dep); public && ok && other > own {
				t.Errorf("%s imports %s", pkg, dep)
			}
		}
	}
}

func TestOnePackageUsesUnsafe(t *testing.T) {
	var users []string
	for pkg, imports := range goList(t, "Imports") {
		if slices.Contains(imports, "unsafe") {
			users = append(users, strings.TrimPrefix(pkg, module))
		}
	}
	if !slices.Equal(users, []string{"internal/deep"}) {
		t.Errorf("unsafe is used by %v", users)
	}
}
