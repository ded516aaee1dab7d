package experiment_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/publisher"
)

const ms = time.Millisecond

func TestTheCallerWaitsNoLongerThanTheBudget(t *testing.T) {
	for name, tc := range map[string]struct {
		opts            []experiment.Option
		control, budget time.Duration
	}{
		"as given":            {[]experiment.Option{experiment.WithBudget(10 * ms)}, 0, 10 * ms},
		"at least 250 ms":     {nil, 20 * ms, 250 * ms},
		"twice the control's": {nil, 400 * ms, 800 * ms},
	} {
		t.Run(name, func(t *testing.T) {
			eachForm(t, func(t *testing.T, f form) {
				r := f.rig(t, tc.opts...)
				want := tc.control + tc.budget
				if f.background {
					want = tc.control
				}
				wantEqual(t, "the caller's time", r.call(t.Context(), taking(tc.control, legacy), taking(3*time.Second, legacy)), want)
				result := r.only(publisher.OverBudget)
				wantEqual(t, "control", result.ControlDuration, tc.control)
				wantEqual(t, "candidate", result.CandidateDuration, tc.budget)
			})
		})
	}
}

func TestBothDurationsArePublished(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		r := f.rig(t)
		r.call(t.Context(), taking(30*ms, legacy), taking(170*ms, legacy))
		result := r.only(publisher.Match)
		wantEqual(t, "control", result.ControlDuration, 30*ms)
		wantEqual(t, "candidate", result.CandidateDuration, 170*ms)
	})
}

func TestTheWaitLeavesTheCallerHalfItsDeadlineEvenIfAPublisherBlocks(t *testing.T) {
	inline(t, func(t *testing.T, f form) {
		r := f.rig(t, experiment.WithPublisher(publisher.Func(func(context.Context, publisher.Result) error {
			time.Sleep(time.Second)
			return nil
		})))
		ctx, cancel := context.WithTimeout(t.Context(), 120*ms)
		defer cancel()
		wantEqual(t, "the caller's time", r.call(ctx, taking(20*ms, legacy), taking(time.Second, legacy)), 70*ms)
		wantContains(t, r.only(publisher.Inconclusive).Reason, "deadline")
	})
}

func TestPublishingGetsFiftyMillisecondsAfterTheCandidate(t *testing.T) {
	inline(t, func(t *testing.T, f form) {
		r := f.rig(t, experiment.WithPublisher(publisher.Func(func(context.Context, publisher.Result) error {
			time.Sleep(time.Second)
			return nil
		})))
		wantEqual(t, "the caller's time", r.call(t.Context(), legacy, taking(70*ms, legacy)), 120*ms)
	})
}

func TestACancelledCallerLeavesAtOnceAndIsNoMismatch(t *testing.T) {
	inline(t, func(t *testing.T, f form) {
		r := f.rig(t)
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(5*ms, cancel)
		var seen error
		wantEqual(t, "the caller's time", r.call(ctx, legacy, func(ctx context.Context, _ int) (stock, error) {
			<-ctx.Done()
			seen = ctx.Err()
			return nil, seen
		}), 5*ms)
		r.only(publisher.Inconclusive)
		wantEqual(t, "the candidate's context", seen, context.Canceled)
	})
}

func TestAControlCutShortByItsCallerIsNoMismatch(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		r := f.rig(t)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := bind(r, func(ctx context.Context, _ int) (stock, error) { cancel(); return nil, ctx.Err() }, legacy)(ctx, 1)
		wantEqual(t, "error", err, context.Canceled)
		r.only(publisher.Inconclusive)
	})
}

func TestCancellationDoesNotReachABackgroundCandidate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := form{true, true}.rig(t)
		ctx, cancel := context.WithTimeout(t.Context(), 10*ms)
		r.call(ctx, legacy, taking(100*ms, func(ctx context.Context, n int) (stock, error) {
			return stock{"SKU-1": n}, errors.Join(ctx.Err(), context.Cause(ctx))
		}))
		cancel()
		r.only(publisher.Match)
	})
}

func TestTheCandidatesContextEndsWithItsBudget(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		r := f.rig(t, experiment.WithBudget(40*ms))
		start := time.Now()
		r.call(t.Context(), legacy, func(ctx context.Context, _ int) (stock, error) {
			deadline, _ := ctx.Deadline()
			wantEqual(t, "deadline", deadline.Sub(start), 40*ms)
			child, cancel := context.WithCancel(ctx)
			defer cancel()
			<-child.Done()
			wantEqual(t, "error", child.Err(), context.DeadlineExceeded)
			return nil, child.Err()
		})
		r.only(publisher.OverBudget)
	})
}

func TestRepeatedOverrunsPauseTheExperimentForAWhile(t *testing.T) {
	inline(t, func(t *testing.T, f form) {
		r := f.rig(t)
		for range 6 { // a call in time between them does not prevent it
			r.call(t.Context(), legacy, legacy)
			r.call(t.Context(), legacy, taking(time.Second, legacy))
		}
		wantEqual(t, "a paused call's time", r.call(t.Context(), legacy, taking(time.Second, legacy)), 0)
		r.wantSkips(publisher.SkipPaused, 1)
		wantContains(t, r.logged(), "paused")
		time.Sleep(30 * time.Second)
		r.call(t.Context(), legacy, legacy)
		wantEqual(t, "matches", r.Stats().Outcomes[publisher.Match], 7)
	})
}

func TestRareOverrunsNeverPause(t *testing.T) {
	inline(t, func(t *testing.T, f form) {
		r := f.rig(t)
		for i := range 400 {
			if i%20 == 0 {
				r.call(t.Context(), legacy, taking(300*ms, legacy))
			} else {
				r.call(t.Context(), legacy, legacy)
			}
		}
		r.wantSkips(publisher.SkipPaused, 0)
	})
}

func TestWithoutASamplerCandidatesCostFiveSecondsAndThenTenPercent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		core, logs := observer.New(zap.InfoLevel)
		e, err := experiment.New("job", experiment.WithLogger(zap.New(core)))
		if err != nil {
			t.Fatal(err)
		}
		call := experiment.Wrap(e, taking(100*ms, legacy), taking(100*ms, legacy))
		start := time.Now()
		for i := range 10_000 {
			_, _ = call(t.Context(), 1)
			if i == 49 {
				wantEqual(t, "sampled in the first 5 s", e.Stats().Sampled(), 50)
			}
		}
		if added := time.Since(start) - 1000*time.Second; added < 80*time.Second || added > 106*time.Second {
			t.Errorf("candidates added %v to 1000 s", added)
		}
		wantEqual(t, "log lines", logs.Len(), 1)
	})
}

func TestCandidateFirstRunsAheadWithinItsBudget(t *testing.T) {
	for want, candidate := range map[publisher.Outcome]function{
		publisher.Match: taking(5*ms, legacy), publisher.Mismatch: taking(5*ms, offByOne),
		publisher.Panic: taking(5*ms, explode), publisher.OverBudget: taking(time.Second, legacy),
	} {
		t.Run(want.String(), func(t *testing.T) {
			inline(t, func(t *testing.T, f form) {
				r := f.rig(t, experiment.CandidateFirst(), experiment.WithBudget(10*ms))
				start, ahead := time.Now(), 5*ms
				if want == publisher.OverBudget {
					ahead = 10 * ms
				}
				r.call(t.Context(), func(ctx context.Context, n int) (stock, error) {
					wantEqual(t, "the control's start", time.Since(start), ahead)
					return taking(100*ms, legacy)(ctx, n)
				}, candidate)
				result := r.only(want)
				wantEqual(t, "control", result.ControlDuration, 100*ms)
				wantEqual(t, "candidate", result.CandidateDuration, ahead)
			})
		})
	}
}

func TestAControlThatPanicsAfterItsCandidateIsInconclusive(t *testing.T) {
	inline(t, func(t *testing.T, f form) {
		r := f.rig(t, experiment.CandidateFirst(), experiment.WithBudget(10*ms))
		func() {
			defer func() { _ = recover() }()
			r.call(t.Context(), explode, legacy)
		}()
		r.only(publisher.Inconclusive)
	})
}

func TestShuffledRunsEitherSideFirst(t *testing.T) {
	inline(t, func(t *testing.T, f form) {
		r := f.rig(t, experiment.Shuffled(), experiment.WithBudget(time.Second))
		ahead := 0
		for range 1000 {
			var ran atomic.Bool
			r.call(t.Context(), func(ctx context.Context, n int) (stock, error) {
				if ran.Load() {
					ahead++
				}
				return legacy(ctx, n)
			}, func(ctx context.Context, n int) (stock, error) { ran.Store(true); return legacy(ctx, n) })
		}
		if ahead < 400 || ahead > 600 {
			t.Errorf("the candidate ran first in %d of 1000 calls", ahead)
		}
		wantEqual(t, "matches", r.Stats().Outcomes[publisher.Match], 1000)
	})
}

func TestNamedCandidatesAreJudgedApartWithinOneBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := form{}.rig(t, experiment.WithBudget(100*ms))
		spend := func(d time.Duration, n int) func(context.Context, stock) (int, error) {
			return func(_ context.Context, s stock) (int, error) {
				time.Sleep(d)
				s["SKU-1"] -= n
				return s["SKU-1"], nil
			}
		}
		call := experiment.WrapAll(r.Experiment, spend(0, 1), experiment.Candidates[stock, int]{
			"hung": spend(time.Second, 1), "right": spend(90*ms, 1), "wrong": spend(90*ms, 2),
		})
		start := time.Now()
		got, _ := call(t.Context(), stock{"SKU-1": 5})
		wantEqual(t, "result", got, 4)
		wantEqual(t, "the caller's time", time.Since(start), 100*ms)
		r.close()
		outcomes := map[string]publisher.Outcome{}
		for _, result := range r.recorder.Results() {
			outcomes[result.Candidate] = result.Outcome
		}
		wantEqual(t, "results", len(r.recorder.Results()), 3)
		wantEqual(t, "hung", outcomes["hung"], publisher.OverBudget)
		wantEqual(t, "right", outcomes["right"], publisher.Match)
		wantEqual(t, "wrong", outcomes["wrong"], publisher.Mismatch)
	})
}
