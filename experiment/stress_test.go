package experiment_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/mask"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

const stressBudget = 500 * time.Microsecond

// stumble sometimes dawdles for about a budget, or panics.
func stumble() {
	switch rand.IntN(40) {
	case 0:
		time.Sleep(rand.N(2 * stressBudget))
	case 1:
		panic("stumbled")
	case 2, 3, 4:
		runtime.Gosched()
	}
}

// stumbleAside is for code that never runs on the caller's goroutine.
func stumbleAside() {
	if stumble(); rand.IntN(40) == 0 {
		runtime.Goexit()
	}
}

type shakySandbox struct{ open atomic.Int64 }

func (s *shakySandbox) Open(context.Context) (experiment.Session, error) {
	stumbleAside()
	s.open.Add(1)
	return s, nil
}
func (*shakySandbox) Control(ctx context.Context) context.Context   { stumbleAside(); return ctx }
func (*shakySandbox) Candidate(ctx context.Context) context.Context { stumbleAside(); return ctx }
func (*shakySandbox) Confirm(context.Context) error                 { stumbleAside(); return nil }
func (*shakySandbox) Keep(any, any, error)                          { stumbleAside() }
func (s *shakySandbox) Close()                                      { s.open.Add(-1); stumbleAside() }

func (*shakySandbox) Check(_ context.Context, c *compare.Comparison) error {
	if stumbleAside(); rand.IntN(10) == 0 {
		c.Add(compare.Difference{Path: compare.Part("calls"), Kind: compare.Extra, Candidate: "commit"})
	}
	return nil
}

// In fake time nothing is reused, so only this test sees calls, waiters and
// goroutines change hands. It asserts no times.
func TestUnderRandomFaultsInRealTimeEveryCallIsAccountedForOnce(t *testing.T) {
	sandbox := new(shakySandbox)
	for name, shape := range map[string]struct {
		candidates int
		opts       []experiment.Option
	}{
		"inline":     {1, nil},
		"background": {1, []experiment.Option{experiment.InBackground()}},
		"shuffled":   {2, []experiment.Option{experiment.Shuffled(), experiment.WithSandbox(sandbox)}},
		"sandbox":    {1, []experiment.Option{experiment.WithSandbox(sandbox), experiment.RepeatableControl()}},
		"rivals":     {3, []experiment.Option{experiment.InBackground(), experiment.RepeatableControl()}},
	} {
		t.Run(name, func(t *testing.T) {
			stress(t, shape.candidates, shape.opts)
			wantEqual(t, "open sessions", sandbox.open.Load(), 0)
		})
	}
}

func stress(t *testing.T, rivals int, opts []experiment.Option) {
	const callers, callsEach = 6, 400
	var seen sync.Map
	var published atomic.Uint64
	check := publisher.Func(func(_ context.Context, r publisher.Result) error {
		published.Add(1)
		id, err := strconv.Atoi(r.Key)
		if err != nil {
			t.Error(err)
		}
		if _, twice := seen.LoadOrStore([2]string{r.Key, r.Candidate}, true); twice {
			t.Errorf("call %d was published twice", id)
		}
		if r.Outcome == publisher.Match && id%3 == 0 {
			t.Errorf("call %d differed and is a match", id)
		}
		return nil
	})
	e, err := experiment.New("stress", append(opts,
		experiment.WithBudget(stressBudget), experiment.WithOpenTimeout(stressBudget), experiment.WithPause(1<<30, time.Second),
		experiment.WithLogger(zap.NewNop()),
		experiment.WithSampler(sampler.Func(func(sampler.Call) bool { stumble(); return true })),
		experiment.WithKey(func(_ context.Context, in stock) string { stumble(); return strconv.Itoa(in["id"]) }),
		experiment.WithRelease(func(stock) { stumbleAside() }),
		experiment.WithRules(compare.Ignore(compare.When(func(compare.Difference) bool { stumbleAside(); return false }))),
		experiment.WithPhantom("never", "a test", func(c experiment.Call[stock, stock], _ compare.Difference) bool {
			stumbleAside()
			return c.Control["id"] < 0
		}),
		experiment.WithPublisher(check, publisher.Func(func(context.Context, publisher.Result) error { stumbleAside(); return nil })),
	)...)
	if err != nil {
		t.Fatal(err)
	}
	control := func(_ context.Context, in stock) (stock, error) {
		if in["id"]%50 == 7 {
			panic(errOld)
		}
		return stock{"id": in["id"]}, nil
	}
	candidates := experiment.Candidates[stock, stock]{}
	for i := range rivals {
		candidates[strconv.Itoa(i)] = func(_ context.Context, in stock) (stock, error) {
			if stumbleAside(); in["id"]%3 == 0 {
				in["id"]++
			}
			return in, nil
		}
	}
	wrapped := experiment.WrapAll(e, control, candidates)

	call := func(id int) {
		defer func() {
			if err, _ := recover().(error); errors.Is(err, errOld) != (id%50 == 7) {
				t.Errorf("call %d panicked with %v", id, err)
			}
		}()
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		if id%10 == 1 {
			time.AfterFunc(rand.N(stressBudget/4), cancel)
		}
		in := stock{"id": id}
		out, err := wrapped(ctx, in)
		if err != nil || out["id"] != id || in["id"] != id {
			t.Errorf("call %d returned %v, %v and left its input as %v", id, out, err, in)
		}
		in["id"], out["id"] = -1, -2
	}
	var wg sync.WaitGroup
	for caller := range callers {
		wg.Go(func() {
			for i := range callsEach {
				call(caller*callsEach + i)
			}
		})
	}
	wg.Wait()
	if err := e.Close(context.Background()); err != nil {
		t.Error(err)
	}
	stats := e.Stats()
	wantEqual(t, "outcomes", stats.Sampled(), uint64(rivals)*(callers*callsEach-stats.Skipped()))
	if n := published.Load(); n == 0 || n > stats.Sampled() || n+stats.Dropped < stats.Sampled() {
		t.Errorf("%d results were published of %+v", n, stats)
	}
}

func TestAMaskingFunctionThatCallsGoexitLosesNoResultOrSlot(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		r := f.rig(t, experiment.WithMasking(mask.HideFunc(func(compare.Path, string) bool { runtime.Goexit(); return true })))
		r.call(t.Context(), legacy, offByOne)
		r.only(publisher.Inconclusive)
	})
}
