package golden_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penguin/penguin/experiment/golden"
)

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func TestEachCaseHasTheWholeBudgetAndALateOneSpoilsNoOther(t *testing.T) {
	dir := captured(t, double, upTo(20)...)
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int32
		report := summarized(t, "20 cases: 19 match, 1 over budget")(golden.Replay(t.Context(), dir, func(ctx context.Context, n int) (int, error) {
			if calls.Add(1) == 7 {
				time.Sleep(200 * time.Millisecond) // so that it returns while the next case runs
			}
			time.Sleep(400 * time.Millisecond)
			return double(ctx, n)
		}, golden.WithBudget(500*time.Millisecond)))
		if got := report.Results[6].Outcome; got != golden.OverBudget || calls.Load() != 20 {
			t.Errorf("the seventh case is %v, after %d calls", got, calls.Load())
		}
	})
}

func TestCancellingStopsAReplayAtTheCaseThatIsRunning(t *testing.T) {
	dir := captured(t, double, upTo(60)...)
	for _, hang := range []time.Duration{0, time.Second} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			var calls atomic.Int32
			report, err := golden.Replay(ctx, dir, func(ctx context.Context, n int) (int, error) {
				if calls.Add(1) == 3 {
					cancel()
					time.Sleep(hang)
				}
				return double(ctx, n)
			})
			time.Sleep(time.Minute)
			if report.OK() || !errors.Is(err, context.Canceled) || calls.Load() != 3 || len(report.Results) != 4 {
				t.Errorf("after %d calls: %v, %v", calls.Load(), report, err)
			}
		})
	}
}

func TestCasesOfAnySizeRunOnceEachInOrder(t *testing.T) {
	pad := func(_ context.Context, n int) (string, error) {
		if n%3 == 0 {
			return strings.Repeat(".", 600<<10), nil // seven of these stop the reading ahead
		}
		return "", nil
	}
	r := newRig(t, golden.WithMaxCaseSize(1<<20))
	for _, n := range upTo(70) {
		_, _ = golden.Capture(r.Recorder, pad)(t.Context(), n)
	}
	var seen []int // without a lock: the race detector holds that cases do not overlap
	report := summarized(t, "70 cases: 70 match")(golden.Replay(t.Context(), r.closeWith(golden.Stats{Saved: 70}), func(ctx context.Context, n int) (string, error) {
		seen = append(seen, n)
		return pad(ctx, n)
	}))
	if slices.Sort(seen); !slices.Equal(seen, upTo(70)) {
		t.Errorf("ran %v", seen)
	}
	if !slices.IsSortedFunc(report.Results, func(a, b golden.Result) int { return strings.Compare(a.Name, b.Name) }) {
		t.Error("the results are out of order")
	}
}
