package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/codec"
	"github.com/penguin/penguin/sampler"
)

// capturedCase returns the file of a case that a Recorder wrote.
func capturedCase(t *testing.T) (dir, file string) {
	type order struct{ SKU, Email string }
	dir = newCaseFolder(t)
	recorder, err := golden.NewRecorder(dir, golden.WithSampler(sampler.Probability(1)))
	if err != nil {
		t.Fatal(err)
	}
	_, _ = golden.Capture(recorder, func(ctx context.Context, o order) (int, error) {
		return ledger.Read(ctx, "stock", o.SKU, func(context.Context) (int, error) { return 17, nil })
	})(t.Context(), order{"SKU-12", "hanako@example.org"})
	err = recorder.Close(t.Context())
	files, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	if err != nil || len(files) != 1 {
		t.Fatal(files, err)
	}
	return dir, files[0]
}

func addFile(t *testing.T, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestGoldenListsAndShowsCases(t *testing.T) {
	dir, file := capturedCase(t)
	penguin(t, "golden", "list", filepath.Dir(dir)).want(t, exitOK, file, "SKU-12", "→ 17, 1 call", "no baseline", "1 case")
	var list struct{ Cases []listedCase }
	if err := json.Unmarshal([]byte(penguin(t, "golden", "list", dir, "--format", "json").stdout), &list); err != nil || len(list.Cases) != 1 || list.Cases[0].Calls != 1 {
		t.Errorf("got %v, %v", list, err)
	}
	penguin(t, "golden", "show", dir, filepath.Base(file)[:4]).want(t, exitOK, `"SKU": "SKU-12"`, "Call 1: stock", "gave 17")
	editFile(t, file, `"stock"`, `"\u001b[2J"`)
	penguin(t, "golden", "show", file).want(t, exitOK).without(t, "\x1b")
	penguin(t, "golden", "show", dir, "zz").want(t, exitTrouble, "no case")
	addFile(t, dir, "package.json", "{}")
	penguin(t, "golden", "list", dir).want(t, exitTrouble, "package.json: the file is not a case", "1 case")
}

func TestAuditNamesPlacesButNoValues(t *testing.T) {
	dir, file := capturedCase(t)
	addFile(t, dir, "session.har", "")
	penguin(t, "golden", "audit", dir).want(t, exitOK, "Nothing looks personal in 1 case", "Not audited: 1 other file")
	editFile(t, file, `"SKU": "SKU-12"`, `"SKU": "taro@example.com"`)
	penguin(t, "golden", "audit", filepath.Dir(dir)).want(t, exitFailed, "(input).SKU", "1 finding").without(t, "taro")
	penguin(t, "golden", "audit", file, "--format", "json").want(t, exitFailed, `"path": "(input).SKU"`).without(t, "taro")
	penguin(t, "golden", "audit", dir, "--reveal", "(input).SKU").want(t, exitOK)
	editFile(t, file, `"stock"`, `"mail jiro@example.com"`)
	penguin(t, "golden", "audit", dir, "--reveal", "(input).SKU").want(t, exitFailed, "(calls).op").without(t, "jiro")
}

func TestAnAuditOfNothingNeverPasses(t *testing.T) {
	dir, _ := capturedCase(t)
	addFile(t, dir, "cut.json", `{"penguin_case": 1, "input": "Tar`)
	penguin(t, "golden", "audit", dir).want(t, exitTrouble, "cut.json", "damaged").without(t, "Nothing looks")
	penguin(t, "golden", "audit", t.TempDir()).want(t, exitTrouble, "no case")
	penguin(t, "golden", "audit", dir+"x").want(t, exitTrouble, "no such file")
	penguin(t, "golden", "audit").want(t, exitTrouble, "FOLDER")
	penguin(t, "golden", "adit", dir).want(t, exitTrouble, "unknown command")
}

func TestPruneRemovesOnlyTheCasesAskedFor(t *testing.T) {
	dir, value := t.TempDir(), new(codec.NewInt(1))
	ago := func(days int) time.Time { return time.Now().UTC().AddDate(0, 0, -days) }
	for name, c := range map[string]casefile.Case{
		"expired": {Captured: ago(9), Expires: ago(2)}, "old": {Captured: ago(40)}, "week": {Captured: ago(7)},
		"a-new": {Captured: ago(1)}, "bug": {Captured: ago(1), Mismatch: true}, "undated": {}, "pinned": {Kind: casefile.Ledger, Captured: ago(99)},
	} {
		if c.Kind == "" {
			c.Kind, c.Input, c.Output = casefile.Function, value, value
		}
		addFile(t, dir, name+".json", string(c.Bytes()))
	}
	addFile(t, dir, "README.md", "")
	left := []string{"README.md", "a-new.json", "bug.json", "expired.json", "old.json", "pinned.json", "undated.json", "week.json"}
	prune := func(code int, says, gone string, flags ...string) {
		t.Helper()
		penguin(t, append([]string{"golden", "prune", dir}, flags...)...).want(t, code, says)
		left = slices.DeleteFunc(left, func(name string) bool { return name == gone })
		if got, _ := filepath.Glob(filepath.Join(dir, "*")); !slices.EqualFunc(got, left, func(a, b string) bool { return filepath.Base(a) == b }) {
			t.Fatalf("after %v there are %v, want %v", flags, got, left)
		}
	}
	prune(exitOK, "would remove 5", "", "--keep", "0", "--dry-run")
	prune(exitTrouble, "days or weeks", "", "--older-than", "3m")
	prune(exitOK, "removed 1", "expired.json")
	prune(exitOK, "removed 1", "old.json", "--older-than", "2 weeks")
	prune(exitOK, "removed 1", "week.json", "--keep", "2")
	addFile(t, dir, "zconfig.json", `{"expires": "2001-01-01"}`)
	left = append(left, "zconfig.json")
	prune(exitTrouble, "not a case", "a-new.json", "--keep", "1")
	penguin(t, "golden", "prune", dir+"x").want(t, exitTrouble, "missing")
	penguin(t, "golden", "prune", t.TempDir()).want(t, exitOK, "0 cases")
}

func TestPruneNamesTheFoldersInsideThatItLeaves(t *testing.T) {
	dir, file := capturedCase(t)
	parent := filepath.Dir(dir)
	penguin(t, "golden", "prune", parent, "--keep", "0").want(t, exitTrouble, "nothing was pruned", dir)
	if err := os.Link(file, filepath.Join(parent, "outer.json")); err != nil {
		t.Fatal(err)
	}
	penguin(t, "golden", "prune", parent, "--keep", "0").want(t, exitOK, "Not pruned: 1 folder inside", dir, "removed 1")
	penguin(t, "golden", "prune", dir+string(filepath.Separator)).want(t, exitOK, "leaving 1").without(t, "Not pruned")
}
