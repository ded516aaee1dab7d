// Package docs holds the manual, and the tests that keep it true.
package docs

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"
)

var project = os.DirFS("..")

func read(t *testing.T, suffix string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(project, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !strings.HasSuffix(name, suffix):
			return nil
		}
		data, err := fs.ReadFile(project, name)
		files[name] = string(data)
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("found %d %s files: %v", len(files), suffix, err)
	}
	return files
}

func withoutLayout(code string) string { return strings.Join(strings.Fields(code), " ") }

func TestEveryGoBlockIsAnExcerptOfCompiledCode(t *testing.T) {
	var compiled strings.Builder
	for _, source := range read(t, ".go") {
		compiled.WriteString(withoutLayout(source) + "\n")
	}
	goBlock := regexp.MustCompile("(?s)```go\r?\n(.*?)```")
	for name, page := range read(t, ".md") {
		for _, block := range goBlock.FindAllStringSubmatch(page, -1) {
			if !strings.Contains(compiled.String(), withoutLayout(block[1])) {
				t.Errorf("%s: this block is in no .go file:\n%s", name, block[1])
			}
		}
	}
}

func TestEveryLinkLeadsToAFile(t *testing.T) {
	code := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	link := regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	for name, page := range read(t, ".md") {
		for _, target := range link.FindAllStringSubmatch(code.ReplaceAllString(page, ""), -1) {
			if _, err := fs.Stat(project, path.Join(path.Dir(name), target[1])); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}
