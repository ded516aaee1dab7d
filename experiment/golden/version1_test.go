package golden_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/internal/casefile"
	"github.com/penguin/penguin/internal/codec"
)

// Users have files like these in their repositories. Never write them again: a
// release that cannot open them whole has broken those users' tests.
const version1 = "testdata/version1"

func edgeValues() *awkward {
	return &awkward{
		Signed: math.MinInt64, Unsigned: math.MaxUint64, Float: math.NaN(), Bytes: []byte{0xff, 0},
		At: time.Date(2026, 4, 1, 9, 0, 0, 7, time.FixedZone("JST", 9*3600)), ByPair: map[[2]int8]string{{1, -1}: "a\r\nb", {}: "\xfe"},
		Any: []any{int32(1), 1.5, "在庫", []byte{}, []byte(nil), map[string]any{"$k": nil}, time.Second}, hidden: new(""),
	}
}

// edges has a call of every mode, one inside another, an error and a changed input.
func edges(ctx context.Context, in *awkward) (r receipt, err error) {
	r, _ = till{}.sell(ctx, 1)
	_, err = ledger.Read(ctx, "cache", in, func(ctx context.Context) (int, error) {
		return ledger.Read(ctx, "row", nil, func(context.Context) (int, error) { return 0, fmt.Errorf("row:%w", sql.ErrNoRows) })
	})
	if !errors.Is(err, sql.ErrNoRows) || !compare.Values(in, edgeValues()).Equal() {
		return receipt{}, nil
	}
	in.Signed++
	return r, errors.Join(err, io.EOF)
}

func replayVersion1(t *testing.T, root string) {
	t.Helper()
	offline := club{service: "http://people.example"}.offline(t)
	summarized(t, "1 case: 1 match")(golden.Replay(t.Context(), filepath.Join(root, "edges"), edges))
	summarized(t, "1 case: 1 match")(golden.Replay(t.Context(), filepath.Join(root, "mismatch"), oldBill))
	summarized(t, "1 case: 1 match")(golden.Replay(t.Context(), filepath.Join(root, "function"), offline.look))
	summarized(t, "1 case: 1 match")(golden.ReplayHandler(t.Context(), filepath.Join(root, "http"), offline))
	if result := golden.Snapshot(t.Context(), filepath.Join(root, "snapshot.json"), selling(till{})); result.Outcome != golden.Match {
		t.Error(result)
	}
}

func TestFilesOfVersion1OpenWholeAndReplay(t *testing.T) {
	replayVersion1(t, version1)
	for name, text := range contents(t, version1) {
		c, err := casefile.Parse([]byte(text))
		must(t, err)
		was, err := codec.Parse([]byte(text))
		must(t, err)
		now, err := codec.Parse(c.Bytes())
		must(t, err)
		for _, member := range was.Items[1:] { // after the version
			if kept := now.Get(member.Name); kept == nil || !codec.Equal(&member, kept) {
				t.Errorf("%s loses %s", name, member.Name)
			}
		}
	}
}

func TestFilesReplayAsEditorsAndGitOnWindowsSaveThem(t *testing.T) {
	for how, save := range map[string]func(string) string{
		"CRLF":             strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace,
		"byte order mark":  func(text string) string { return "\ufeff" + text },
		"tabs":             strings.NewReplacer("\n  ", "\n\t").Replace,
		"one line":         strings.NewReplacer("\n", "").Replace,
		"trailing spaces":  strings.NewReplacer("\n", " \t\n\n").Replace,
		"escaped slashes":  strings.NewReplacer("/", `\/`, "在", `\u5728`).Replace,
		"no final newline": strings.TrimSpace,
	} {
		t.Run(how, func(t *testing.T) {
			root := t.TempDir()
			for name, text := range contents(t, version1) {
				dir := filepath.Dir(filepath.Join(root, name))
				must(t, os.MkdirAll(dir, 0o700))
				must(t, os.WriteFile(filepath.Join(root, name), []byte(save(text)), 0o600))
				for _, litter := range []string{"Thumbs.db", ".DS_Store", "._" + filepath.Base(name), filepath.Base(name) + "~", filepath.Base(name) + ".bak"} {
					must(t, os.WriteFile(filepath.Join(dir, litter), []byte{0}, 0o600))
				}
			}
			replayVersion1(t, root)
		})
	}
}

func TestTheWaysInWhichAFileGetsSpoiltAreNamed(t *testing.T) {
	dir := captured(t, double, 1)
	path, text := onlyFile(t, dir)
	for want, bad := range map[string]string{
		"it is empty":         "\r\n",
		"git lfs pull":        "version https://git-lfs.github.com/spec/v1\n",
		"merge conflict":      strings.Replace(text, `  "output"`, "<<<<<<< ours\n"+`  "output"`, 1),
		"not a case":          `{"name": "package"}`,
		`"answer" is unknown`: strings.Replace(text, "output", "answer", 1),
		`"input" is missing`:  strings.Replace(text, `"input": 1,`, "", 1),
		"duplicate":           strings.Replace(text, `"output"`, `"output": 3, "output"`, 1),
		"a date such as":      strings.Replace(text, `"captured": "`, `"captured": "x`, 1),
	} {
		must(t, os.WriteFile(path, []byte(bad), 0o600))
		_, err := golden.Replay(t.Context(), dir, double)
		mentions(t, err, path, want)
	}
	must(t, os.Remove(path))
	must(t, os.WriteFile(path+".json", []byte(text), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "OLD.JSON"), []byte(text), 0o600))
	summarized(t, "2 cases: 2 match")(golden.Replay(t.Context(), dir, double))
}
