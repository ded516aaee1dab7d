package golden_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/sampler"
)

const childVariable = "GOLDEN_TEST_CAPTURE_INTO"

func TestMain(m *testing.M) {
	os.Setenv("PENGUIN_KEY", "the key of the tests")
	os.Unsetenv("CI")
	os.Unsetenv("PENGUIN_DISABLE")
	if dir := os.Getenv(childVariable); dir != "" {
		captureInChild(dir)
		return
	}
	m.Run()
}

// A rig is a Recorder that samples everything, with its folder and its log.
type rig struct {
	*golden.Recorder
	t    *testing.T
	dir  string
	logs *observer.ObservedLogs
}

func newRig(t *testing.T, opts ...golden.Option) *rig {
	t.Helper()
	return rigIn(t, filepath.Join(t.TempDir(), "cases"), opts...)
}

func rigIn(t *testing.T, dir string, opts ...golden.Option) *rig {
	t.Helper()
	core, logs := observer.New(zap.DebugLevel)
	r, err := golden.NewRecorder(dir, append([]golden.Option{golden.WithSampler(sampler.Probability(1)), golden.WithLogger(zap.New(core))}, opts...)...)
	must(t, err)
	t.Cleanup(func() { must(t, r.Close(context.Background())) })
	return &rig{r, t, dir, logs}
}

// closeWith closes the Recorder, checks its counts and returns its folder.
func (r *rig) closeWith(want golden.Stats) string {
	r.t.Helper()
	must(r.t, r.Close(r.t.Context()))
	if got := r.Stats(); got != want {
		r.t.Fatalf("stats are %+v, want %+v; the log:\n%s", got, want, r.log())
	}
	return r.dir
}

func (r *rig) log() string {
	var lines []string
	for _, entry := range r.logs.All() {
		lines = append(lines, entry.Message+": "+entry.ContextMap()["error"].(string))
	}
	return strings.Join(lines, "\n")
}

// captured returns a new folder with a case of fn for each input.
func captured[In, Out any](t *testing.T, fn func(context.Context, In) (Out, error), inputs ...In) string {
	t.Helper()
	r := newRig(t)
	wrapped := golden.Capture(r.Recorder, fn)
	for _, in := range inputs {
		_, _ = wrapped(t.Context(), in)
	}
	return r.closeWith(golden.Stats{Saved: len(inputs)})
}

// summarized returns a check that a replay had no trouble and has that summary.
func summarized(t *testing.T, want string) func(golden.Report, error) golden.Report {
	return func(report golden.Report, err error) golden.Report {
		t.Helper()
		must(t, err)
		if report.Summary() != want {
			t.Fatalf("want %s, got %v", want, report)
		}
		return report
	}
}

// contents returns every file beneath dir by its relative path.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(data)
		return err
	}))
	return files
}

func onlyFile(t *testing.T, dir string) (path, text string) {
	t.Helper()
	files := contents(t, dir)
	if len(files) != 1 {
		t.Fatalf("want one file, got %v", files)
	}
	for path, text = range files {
	}
	return filepath.Join(dir, path), text
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mentions(t *testing.T, got any, wants ...string) {
	t.Helper()
	var text string
	switch got := got.(type) {
	case string:
		text = got
	case error:
		text = got.Error()
	case interface{ String() string }:
		text = got.String()
	}
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func double(_ context.Context, n int) (int, error) { return 2 * n, nil }

var errSoldOut = errors.New("sold_out")
