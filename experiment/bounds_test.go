package experiment_test

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/publisher"
)

type slowError time.Duration

func (e slowError) Error() string { time.Sleep(time.Duration(e)); return "slow" }

func TestTheErrorMethodOfACandidateIsUnderItsBudget(t *testing.T) {
	for name, candidate := range map[string]function{
		"returned": func(context.Context, int) (stock, error) { return nil, slowError(5 * time.Second) },
		"panicked": func(context.Context, int) (stock, error) { panic(slowError(5 * time.Second)) },
	} {
		t.Run(name, func(t *testing.T) {
			inline(t, func(t *testing.T, f form) {
				r := f.rig(t)
				wantEqual(t, "wait", r.call(t.Context(), legacy, candidate), 250*time.Millisecond)
				r.only(publisher.OverBudget)
			})
		})
	}
}

type pointerError struct{ text string }

func (e *pointerError) Error() string { return e.text }

func TestATypedNilErrorIsJudgedAlikeInEveryForm(t *testing.T) {
	typedNil := func(context.Context, int) (stock, error) { return nil, (*pointerError)(nil) }
	for want, candidate := range map[publisher.Outcome]function{publisher.Match: typedNil, publisher.Mismatch: legacy} {
		eachForm(t, func(t *testing.T, f form) {
			r := f.rig(t)
			_, err := bind(r, typedNil, candidate)(t.Context(), 7)
			wantEqual[error](t, "error", err, (*pointerError)(nil))
			r.only(want)
		})
	}
}

func TestCloseGivesUpOnARuleThatHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unblock := make(chan struct{})
		r := form{wrap: true, background: true}.rig(t, experiment.WithRules(compare.Ignore(compare.When(func(compare.Difference) bool {
			<-unblock
			return false
		}))))
		r.call(t.Context(), legacy, offByOne)
		timer := time.AfterFunc(time.Minute, func() { close(unblock) })
		if err := r.Close(context.Background()); err == nil {
			t.Fatal("Close waited for the rule")
		}
		timer.Reset(0)
		r.only(publisher.Mismatch)
		time.Sleep(time.Second)
	})
}

func TestASlowPublisherCatchesUpAfterAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const calls = 3000
		var delivered atomic.Int64
		recovered := time.Now().Add(100 * time.Millisecond)
		r := form{wrap: true, background: true}.rig(t, experiment.WithPublisher(publisher.Func(func(context.Context, publisher.Result) error {
			time.Sleep(max(10*time.Millisecond, time.Until(recovered)))
			delivered.Add(1)
			return nil
		})))
		for range calls {
			r.call(t.Context(), legacy, legacy)
			time.Sleep(time.Millisecond)
		}
		r.close()
		wantEqual(t, "results delivered", delivered.Load(), calls)
	})
}

func TestCallsThatProveNothingForgiveNoOverrun(t *testing.T) {
	inline(t, func(t *testing.T, f form) {
		r := f.rig(t, experiment.WithPause(2, time.Hour))
		slow := taking(time.Second, legacy)
		r.call(t.Context(), legacy, slow)
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		r.call(ctx, legacy, slow)
		r.call(t.Context(), legacy, slow)
		r.call(t.Context(), legacy, legacy)
		r.wantSkips(publisher.SkipPaused, 1)
	})
}

func TestARepeatThatCallsGoexitLeavesTheMismatchStanding(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		r := f.rig(t, experiment.RepeatableControl())
		r.call(t.Context(), func(ctx context.Context, n int) (stock, error) {
			if experiment.IsCandidate(ctx) {
				runtime.Goexit()
			}
			return legacy(ctx, n)
		}, offByOne)
		r.only(publisher.Mismatch)
	})
}

func TestTheFaultLogMasksWhatAPanicRepeatsOfTheCall(t *testing.T) {
	type login struct{ Name, Password string }
	blurt := func(l login) { panic("cannot handle " + l.Name + " with " + l.Password) }
	for name, option := range map[string]experiment.Option{
		"key":  experiment.WithKey(func(_ context.Context, l login) string { blurt(l); return "" }),
		"rule": experiment.WithRules(compare.EqualFunc(func(l, _ login) bool { blurt(l); return false })),
		"phantom": experiment.WithPhantom("p", "a test", func(c experiment.Call[login, login], _ compare.Difference) bool {
			blurt(c.Control)
			return false
		}),
	} {
		t.Run(name, func(t *testing.T) {
			eachForm(t, func(t *testing.T, f form) {
				r := f.rig(t, option)
				_, _ = bind(r,
					func(_ context.Context, l login) (login, error) { return l, nil },
					func(context.Context, login) (login, error) { return login{}, nil },
				)(t.Context(), login{"taro", "swordfish"})
				r.close()
				wantContains(t, r.logged(), "contained a fault")
				wantLacks(t, r.logged(), "taro", "swordfish")
			})
		})
	}
}

type misconfigured struct{ experiment.Sandbox }

func (misconfigured) Validate() error { return errOld }

func TestNewReportsASandboxsBadSetting(t *testing.T) {
	if _, err := experiment.New("stock", experiment.WithSandbox(misconfigured{})); !errors.Is(err, errOld) {
		t.Errorf("got %v, want the sandbox's error", err)
	}
}
