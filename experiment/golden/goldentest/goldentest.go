package goldentest

import (
	"context"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/experiment/golden/internal/hook"
)

const (
	approveVariable  = "PENGUIN_APPROVE"
	baselineVariable = "PENGUIN_BASELINE"
)

// Replay runs [golden.Replay] with a subtest for each case.
func Replay[In, Out any](t *testing.T, dir string, fn func(context.Context, In) (Out, error), opts ...golden.ReplayOption) {
	t.Helper()
	inSubtests(t, golden.Replay[In, Out], dir, fn, approving(opts))
}

// ReplayHandler runs [golden.ReplayHandler] with a subtest for each case.
func ReplayHandler(t *testing.T, dir string, h http.Handler, opts ...golden.ReplayOption) {
	t.Helper()
	inSubtests(t, golden.ReplayHandler, dir, h, approving(opts))
}

// Baseline replays the old code with [golden.AsBaseline] if PENGUIN_BASELINE is
// set, and otherwise does nothing. Put it on the line before [Replay].
func Baseline[In, Out any](t *testing.T, dir string, old func(context.Context, In) (Out, error), opts ...golden.ReplayOption) {
	t.Helper()
	if baselineRequested() {
		t.Run("baseline", func(t *testing.T) { inSubtests(t, golden.Replay[In, Out], dir, old, with(opts, golden.AsBaseline())) })
	}
}

// BaselineHandler is [Baseline] for a handler.
func BaselineHandler(t *testing.T, dir string, old http.Handler, opts ...golden.ReplayOption) {
	t.Helper()
	if baselineRequested() {
		t.Run("baseline", func(t *testing.T) { inSubtests(t, golden.ReplayHandler, dir, old, with(opts, golden.AsBaseline())) })
	}
}

// Snapshot fails t unless fn makes the calls that are pinned in file. See
// [golden.Snapshot].
func Snapshot(t testing.TB, file string, fn func(context.Context) error, opts ...golden.ReplayOption) {
	t.Helper()
	report(t, golden.Snapshot(t.Context(), file, fn, approving(opts)...))
}

func baselineRequested() bool {
	value := strings.TrimSpace(os.Getenv(baselineVariable))
	on, err := strconv.ParseBool(value)
	return on || err != nil && (strings.EqualFold(value, "all") || strings.EqualFold(value, "yes"))
}

func approving(opts []golden.ReplayOption) []golden.ReplayOption {
	return with(opts, golden.Approve(os.Getenv(approveVariable)))
}

func with(opts []golden.ReplayOption, more golden.ReplayOption) []golden.ReplayOption {
	return append(slices.Clip(opts), more)
}

var eachCase = hook.EachCase.(func(func(string, func() golden.Result)) golden.ReplayOption)

type replayFunc[Code any] func(context.Context, string, Code, ...golden.ReplayOption) (golden.Report, error)

func inSubtests[Code any](t *testing.T, replay replayFunc[Code], dir string, code Code, opts []golden.ReplayOption) {
	t.Helper()
	subtests := eachCase(func(name string, replay func() golden.Result) {
		t.Run(name, func(t *testing.T) { report(t, replay()) })
	})
	all, err := replay(t.Context(), dir, code, with(opts, subtests)...)
	if err != nil && all.Count(golden.Unreadable) == 0 { // those have failed their subtests
		t.Fatal(err)
	}
	t.Log(all.Summary())
}

func report(t testing.TB, r golden.Result) {
	t.Helper()
	switch {
	case r.NeedsBaseline:
		t.Errorf("%v\nWith goldentest.Baseline in the test: %s=1 go test", r, baselineVariable)
	case r.Outcome == golden.Mismatch:
		t.Errorf("%v\nIf this is intended: %s=%s go test (or give fingerprints, or all)", r, approveVariable, r.Name)
	case !r.OK():
		t.Error(r)
	case r.Rewritten || r.Outcome == golden.Phantom:
		t.Log(r)
	}
}
