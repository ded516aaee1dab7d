package experiment_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest/observer"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/experimenttest"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

func explode(context.Context, int) (stock, error) {
	var none stock
	none["SKU-1"]++ //nolint:staticcheck // the panic is the point
	return none, nil
}

func TestNothingThatACandidateDoesReachesTheCaller(t *testing.T) {
	for name, tc := range map[string]struct {
		candidate function
		want      publisher.Outcome
		emoji     string
	}{
		"agrees":      {legacy, publisher.Match, ""},
		"differs":     {offByOne, publisher.Mismatch, "🐧"},
		"fails":       {func(context.Context, int) (stock, error) { return stock{"SKU-1": 7}, errOld }, publisher.Mismatch, "🦉"},
		"panics":      {explode, publisher.Panic, "💥"},
		"panics nil":  {func(context.Context, int) (stock, error) { panic(nil) }, publisher.Panic, "💥"},
		"Goexit":      {func(context.Context, int) (stock, error) { runtime.Goexit(); return nil, nil }, publisher.Panic, "💥"},
		"is nil":      {nil, publisher.Panic, "💥"},
		"hangs":       {taking(time.Second, legacy), publisher.OverBudget, "🐢"},
		"panics late": {taking(time.Second, explode), publisher.OverBudget, "🐢"},
		"obeys its context": {func(ctx context.Context, _ int) (stock, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}, publisher.OverBudget, "🐢"},
	} {
		t.Run(name, func(t *testing.T) {
			eachForm(t, func(t *testing.T, f form) {
				r := f.rig(t)
				r.call(t.Context(), legacy, tc.candidate)
				wantEqual(t, "emoji", r.only(tc.want).Cause.Emoji, tc.emoji)
			})
		})
	}
}

func TestAPanicCarriesItsStackAndIsFingerprintedByItsFunction(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		r := f.rig(t, experiment.WithRules(compare.Ignore(compare.At("**"))))
		r.call(t.Context(), legacy, explode)
		result := r.only(publisher.Panic)
		wantContains(t, result.Stack, "experiment_test.explode", "faults_test.go")
		wantContains(t, result.Findings[0].Class, "experiment_test.explode")
		wantContains(t, result.Differences[0].Candidate, "nil map")
	})
}

func TestTheControlsErrorPanicAndGoexitReachTheCallerUnchanged(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		r := f.rig(t)
		var candidates atomic.Int32
		candidate := func(context.Context, int) (stock, error) { candidates.Add(1); return nil, errOld }

		if _, err := bind(r, func(context.Context, int) (stock, error) { return nil, errOld }, candidate)(t.Context(), 1); err != errOld { //nolint:errorlint // identity
			t.Errorf("got %v, want the control's own error", err)
		}
		thrown := new(int)
		func() {
			defer func() { wantEqual[any](t, "recovered", recover(), thrown) }()
			_, _ = bind(r, func(context.Context, int) (stock, error) { panic(thrown) }, candidate)(t.Context(), 1)
		}()
		var exiting sync.WaitGroup
		exiting.Go(func() {
			_, _ = bind(r, func(context.Context, int) (stock, error) { runtime.Goexit(); return nil, nil }, candidate)(t.Context(), 1)
			t.Error("the call returned after Goexit")
		})
		exiting.Wait()

		r.close()
		wantEqual(t, "candidate runs", candidates.Load(), 1)
		wantEqual(t, "matches", r.Stats().Outcomes[publisher.Match], 1)
		wantEqual(t, "inconclusive", r.Stats().Outcomes[publisher.Inconclusive], 2)
	})
}

// goroutines counts with the world stopped. runtime.NumGoroutine includes some that have ended.
func goroutines() int {
	stacks := make([]byte, 1<<20)
	return strings.Count(string(stacks[:runtime.Stack(stacks, true)]), "\n\ngoroutine ") + 1
}

func TestHungCandidatesAreBoundedAndHoldTheirSlots(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		r := f.rig(t, experiment.WithMaxInFlight(8), experiment.WithPause(math.MaxInt32, time.Second))
		hang := make(chan struct{})
		before := goroutines()
		for range 10_000 {
			r.call(t.Context(), legacy, func(context.Context, int) (stock, error) { <-hang; return nil, nil })
		}
		time.Sleep(time.Second)
		synctest.Wait()
		if grown := goroutines() - before; grown >= 2*8 {
			t.Errorf("%d goroutines are left, want one for each of the 8 slots", grown)
		}
		wantEqual(t, "in flight", r.Stats().InFlight, 8)
		wantEqual(t, "overruns", r.Stats().Outcomes[publisher.OverBudget], 8)
		r.wantSkips(publisher.SkipAtCapacity, 10_000-8)

		close(hang)
		synctest.Wait()
		r.call(t.Context(), legacy, legacy)
		r.close()
		wantEqual(t, "matches once the slots are free", r.Stats().Outcomes[publisher.Match], 1)
	})
}

type samplerFunc func(sampler.Call) sampler.Decision

func (f samplerFunc) Sample(c sampler.Call) sampler.Decision { return f(c) }

func TestAPanicAtTheGateOnlySkipsTheCall(t *testing.T) {
	for name, tc := range map[string]struct {
		option experiment.Option
		fault  publisher.Fault
	}{
		"sampler":    {experiment.WithSampler(samplerFunc(func(sampler.Call) sampler.Decision { panic("no") })), publisher.FaultSampler},
		"key":        {experiment.WithKey(func(context.Context, int) string { panic("no") }), publisher.FaultHook},
		"labels":     {experiment.WithLabels(func(context.Context, int) map[string]string { panic("no") }), publisher.FaultHook},
		"condition":  {experiment.WithCondition(func(context.Context, int) bool { panic("no") }), publisher.FaultHook},
		"wrong type": {experiment.WithCondition(func(context.Context, string) bool { return true }), publisher.FaultHook},
	} {
		t.Run(name, func(t *testing.T) {
			eachForm(t, func(t *testing.T, f form) {
				r := f.rig(t, tc.option)
				for range 100 {
					r.call(t.Context(), legacy, legacy)
				}
				r.wantSkips(publisher.SkipFault, 100)
				wantEqual(t, "faults", r.Stats().Faults[tc.fault], 100)
				wantEqual(t, "log lines", r.logs.Len(), 3)
			})
		})
	}
}

func TestAFailingRuleIsInconclusiveAndNeverAMatch(t *testing.T) {
	for name, fail := range map[string]func(){"panic": func() { panic("no") }, "Goexit": runtime.Goexit} {
		t.Run(name, func(t *testing.T) {
			eachForm(t, func(t *testing.T, f form) {
				r := f.rig(t, experiment.WithRules(compare.EqualFunc(func(a, b int) bool { fail(); return true })))
				r.call(t.Context(), legacy, offByOne)
				r.only(publisher.Inconclusive)
				r.wantFault(publisher.FaultCompare)
			})
		})
	}
}

type brokenError struct{ n int }

func (brokenError) Error() string { panic("no message") }

func TestAnErrorMethodThatPanicsIsContained(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		r := f.rig(t)
		failing := func(n int) function {
			return func(context.Context, int) (stock, error) { return nil, brokenError{n} }
		}
		if _, err := bind(r, failing(1), failing(2))(t.Context(), 0); !errors.Is(err, brokenError{1}) {
			t.Error("the caller did not get the control's error")
		}
		r.only(publisher.Inconclusive)
		r.wantFault(publisher.FaultCompare)
	})
}

func TestAFailingPublisherHarmsNeitherTheCallerNorTheOthers(t *testing.T) {
	for name, fail := range map[string]func() error{
		"error":  func() error { return errors.New("cannot reach a@example.com") },
		"panic":  func() error { panic("cannot reach a@example.com") },
		"Goexit": func() error { runtime.Goexit(); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			eachForm(t, func(t *testing.T, f form) {
				r := f.rig(t, experiment.WithPublisher(publisher.Func(func(context.Context, publisher.Result) error { return fail() })))
				r.call(t.Context(), legacy, offByOne)
				r.only(publisher.Mismatch)
				r.wantFault(publisher.FaultPublisher)
				wantLacks(t, r.logged(), "a@example.com")
			})
		})
	}
}

func TestABlockedPublisherCostsOneGraceAndThenQueuesAndDrops(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		const calls = 2000
		unblock := make(chan struct{})
		var delivered atomic.Uint64
		r := f.rig(t, experiment.WithPublisher(publisher.Func(func(context.Context, publisher.Result) error {
			<-unblock
			delivered.Add(1)
			return nil
		})))
		var waited time.Duration
		for range calls {
			waited += r.call(t.Context(), legacy, legacy)
			synctest.Wait()
		}
		if waited > 50*time.Millisecond {
			t.Errorf("callers waited %v in all, want at most 50 ms", waited)
		}
		wantEqual(t, "results at the healthy publisher", len(r.recorder.Results()), calls)
		close(unblock)
		r.close()
		dropped := r.Stats().Dropped
		if dropped == 0 || delivered.Load()+dropped != calls {
			t.Errorf("%d delivered and %d dropped, want %d in all and some dropped", delivered.Load(), dropped, calls)
		}
	})
}

func TestALogThatBlocksOrPanicsIsContained(t *testing.T) {
	inline(t, func(t *testing.T, f form) {
		unblock := make(chan struct{})
		core, _ := observer.New(zap.InfoLevel)
		log := zap.New(core, zap.Hooks(func(zapcore.Entry) error { <-unblock; panic("no") }))
		r := f.rig(t, experiment.WithLogger(log), experiment.WithKey(func(context.Context, int) string { panic("no") }))
		var waited time.Duration
		for range 10 {
			waited += r.call(t.Context(), legacy, legacy)
		}
		if waited > 50*time.Millisecond {
			t.Errorf("callers waited %v", waited)
		}
		close(unblock)
	})
}

func TestTheCallerMayEditWhatItGotAtOnce(t *testing.T) {
	type order struct{ Lines map[int]int }
	build := func(_ context.Context, o *order) (stock, error) {
		out := stock{}
		for i := range 50 {
			out[fmt.Sprint("SKU-", i)] = i
		}
		return out, nil
	}
	for _, f := range []form{{}, {wrap: true}, {background: true}, {true, true}} {
		r := f.rig(t, experiment.WithBudget(time.Minute), experiment.WithMaxInFlight(200))
		call := bind(r, build, build)
		for range 200 {
			in := &order{map[int]int{1: 1}}
			got, _ := call(t.Context(), in)
			clear(got)
			clear(in.Lines)
		}
		r.close()
		wantEqual(t, fmt.Sprintf("matches in %+v", f), r.Stats().Outcomes[publisher.Match], 200)
	}
}

func TestAnAbandonedCandidateNeverReadsTheCallersValues(t *testing.T) {
	r := form{wrap: true}.rig(t, experiment.WithBudget(50*time.Microsecond), experiment.WithPause(math.MaxInt32, time.Second))
	call := bind(r,
		func(_ context.Context, in stock) (stock, error) { return in, nil },
		func(_ context.Context, in stock) (stock, error) {
			for start := time.Now(); time.Since(start) < time.Duration(in["spin"])*time.Microsecond; {
				runtime.Gosched()
			}
			return in, nil
		})
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for i := range 500 {
				got, _ := call(t.Context(), stock{"spin": i % 100})
				got["spin"] = -1
			}
		})
	}
	callers.Wait()
	r.close()
	stats := r.Stats()
	wantEqual(t, "mismatches", stats.Outcomes[publisher.Mismatch], 0)
	wantEqual(t, "calls accounted for", stats.Sampled()+stats.Skipped(), 2000)
	wantEqual(t, "results", uint64(len(r.recorder.Results()))+stats.Dropped, stats.Sampled())
}

func TestOnePercentSamplesOnePercent(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		const calls = 200_000
		r := f.rig(t, experiment.WithSampler(sampler.Probability(0.01)), experiment.WithMaxInFlight(calls))
		same := func(_ context.Context, n int) (int, error) { return n, nil }
		call := bind(r, same, same)
		for range calls {
			_, _ = call(t.Context(), 1)
		}
		r.close()
		sampled := r.Stats().Sampled()
		if sampled < 1700 || sampled > 2300 { // more than six standard deviations
			t.Errorf("sampled %d of %d", sampled, calls)
		}
		r.wantSkips(publisher.SkipProbability, calls-sampled)
	})
}

func TestOneExperimentServesRealAndFakeTime(t *testing.T) {
	rec := new(experimenttest.Recorder)
	e, err := experiment.New("shared", experiment.WithPublisher(rec), experiment.WithBudget(time.Minute))
	if err != nil {
		t.Fatal(err)
	}
	call := experiment.Wrap(e, legacy, legacy)
	for range 3 {
		_, _ = call(t.Context(), 1)
		synctest.Test(t, func(t *testing.T) { _, _ = call(t.Context(), 1) })
	}
	if err := e.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "matches", e.Stats().Outcomes[publisher.Match], 6)
}

func TestACandidateThatGivesUpIsOneDifferenceUnlessItsErrorIsIgnored(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		for want, rule := range map[compare.Cause]compare.Rule{compare.ErrorCause: {}, compare.PresenceCause: compare.Ignore(compare.At("(error)"))} {
			r := f.rig(t, experiment.WithRules(rule))
			r.call(t.Context(), legacy, func(context.Context, int) (stock, error) { return nil, errOld })
			result := r.only(publisher.Mismatch)
			wantEqual(t, "cause", result.Cause, want)
			wantEqual(t, "differences", result.Total, 1)
		}
	})
}
