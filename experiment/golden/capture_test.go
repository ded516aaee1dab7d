package golden_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/golden"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/mask"
	"github.com/penguin/penguin/sampler"
)

func TestTheCallerGetsTheFunctionsOwnResultErrorPanicAndGoexit(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	r := newRig(t)
	result, thrown, calls := new(7), new(8), 0
	wrapped := golden.Capture(r.Recorder, func(_ context.Context, how string) (*int, error) {
		switch calls++; how {
		case "panic":
			panic(thrown)
		case "exit":
			runtime.Goexit()
		}
		return result, errSoldOut
	})
	if out, err := wrapped(t.Context(), "return"); out != result || err != errSoldOut { //nolint:errorlint // the very same
		t.Errorf("got %v, %v", out, err)
	}
	var wg sync.WaitGroup
	for how, want := range map[string]any{"panic": thrown, "exit": nil} {
		wg.Go(func() {
			defer func() {
				if got := recover(); got != want {
					t.Errorf("%s: recovered %v", how, got)
				}
			}()
			_, _ = wrapped(t.Context(), how)
			t.Errorf("%s: the call returned", how)
		})
		wg.Wait()
	}
	r.closeWith(golden.Stats{Saved: 1, Incomplete: 2})
	if calls != 3 {
		t.Errorf("the function ran %d times", calls)
	}
}

func TestACallThatIsNotSampledAllocatesNothing(t *testing.T) {
	r := newRig(t, golden.WithSampler(sampler.Probability(1e-15)))
	type big struct{ A, B, C []int }
	wrapped := golden.Capture(r.Recorder, func(_ context.Context, in big) (big, error) { return in, nil })
	handler := golden.CaptureHandler(r.Recorder, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	ctx, w, request := t.Context(), httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/", nil)
	r.closeWith(golden.Stats{})
	mentions(t, r.log(), "two functions")

	open := newRig(t, golden.WithSampler(sampler.Probability(1e-15)))
	sampling := golden.Capture(open.Recorder, func(_ context.Context, in big) (big, error) { return in, nil })
	serving := golden.CaptureHandler(newRig(t, golden.WithSampler(sampler.Probability(1e-15))).Recorder, handler)
	if n := testing.AllocsPerRun(1000, func() {
		_, _ = wrapped(ctx, big{})
		_, _ = sampling(ctx, big{})
		serving.ServeHTTP(w, request)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestOneCallInAHundredIsSampledByDefault(t *testing.T) {
	r, err := golden.NewRecorder(t.TempDir())
	must(t, err)
	wrapped := golden.Capture(r, double)
	for range 100_000 {
		_, _ = wrapped(t.Context(), 1)
	}
	must(t, r.Close(t.Context()))
	if s := r.Stats(); s.Saved != 1 || s.Duplicates < 800 || s.Duplicates > 1200 {
		t.Errorf("%+v", s)
	}
}

type changingError struct{ code string }

func (e *changingError) Error() string { return e.code }

func TestNothingIsReadAfterTheCallHasReturned(t *testing.T) {
	type reply struct {
		Stock map[string]int
		Cause error
	}
	fn := func(ctx context.Context, in map[string]int) (reply, error) {
		_, err := ledger.Read(ctx, "stock", in, func(context.Context) (int, error) { return 0, &changingError{"before"} })
		return reply{maps.Clone(in), err}, err
	}
	r := newRig(t)
	wrapped := golden.Capture(r.Recorder, fn)
	for i := range 50 {
		in := map[string]int{"n": i}
		out, err := wrapped(t.Context(), in)
		in["n"], out.Stock["n"] = -1, -2
		err.(*changingError).code = "after" //nolint:errorlint // as fn made it
	}
	dir := r.closeWith(golden.Stats{Saved: 50})
	summarized(t, "50 cases: 50 match")(golden.Replay(t.Context(), dir, fn))
	for _, text := range contents(t, dir) {
		if strings.Contains(text, "after") {
			t.Fatal(text)
		}
	}
}

func TestAStalledWriterHoldsNobodyUpAndDropsAreCounted(t *testing.T) {
	release := make(chan struct{})
	r := newRig(t, golden.WithMasking(mask.HideFunc(func(compare.Path, string) bool { <-release; return false })))
	wrapped := golden.Capture(r.Recorder, double)
	for range 17_000 {
		if out, _ := wrapped(t.Context(), 4); out != 8 {
			t.Fatal(out)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if err := r.Close(ctx); !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "16384 cases") {
		t.Errorf("Close: %v", err)
	}
	close(release)
	r.closeWith(golden.Stats{Saved: 1, Duplicates: 16_383, Dropped: 616})
	if mentions(t, r.log(), "faster than they can be written"); r.logs.Len() != 1 {
		t.Error(r.log())
	}
}

func TestTheQueueIsBoundedInBytesToo(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	r := newRig(t, golden.WithMasking(mask.HideFunc(func(compare.Path, string) bool { <-release; return false })))
	wrapped := golden.Capture(r.Recorder, func(context.Context, []byte) (int, error) { return 1, nil })
	in := make([]byte, 1<<20)
	for range 100 {
		_, _ = wrapped(t.Context(), in)
	}
	if s := r.Stats(); s.Pending != 64 || s.Dropped != 36 {
		t.Errorf("%+v", s)
	}
}

func TestWhatCannotBeStoredIsCountedAndItsFieldLoggedOnce(t *testing.T) {
	type shape struct{ Sides int }
	type holder struct {
		Store struct{ DB *sql.DB }
		Extra any
		Blob  []byte
		Self  *holder
	}
	live, cyclic := &holder{}, &holder{}
	live.Store.DB, cyclic.Self = new(sql.DB), cyclic
	for want, v := range map[string]*holder{
		"Store.DB": live, "Extra: the type golden_test.shape": {Extra: shape{3}}, "refers to itself": cyclic,
		"WithMaxCaseSize": {Blob: make([]byte, 5000)},
	} {
		for part, call := range map[string]func(*golden.Recorder){
			"input": func(r *golden.Recorder) {
				_, _ = golden.Capture(r, func(context.Context, *holder) (int, error) { return 0, nil })(t.Context(), v)
			},
			"output": func(r *golden.Recorder) {
				if out, _ := golden.Capture(r, func(context.Context, int) (*holder, error) { return v, nil })(t.Context(), 0); out != v {
					t.Error("the caller got something else")
				}
			},
		} {
			r := newRig(t, golden.WithMaxCaseSize(4000))
			for range 3 {
				call(r.Recorder)
			}
			if files := contents(t, r.closeWith(golden.Stats{Unstorable: 3})); len(files) > 0 || r.logs.Len() != 1 {
				t.Errorf("files %v, log %s", files, r.log())
			}
			mentions(t, r.log(), "the "+part, want)
		}
	}
}

type panickingError struct{}

func (panickingError) Error() string { panic("no message") }

func TestPanicsInTheUsersPartsDoNotReachTheCaller(t *testing.T) {
	r := newRig(t, golden.WithSampler(sampler.Func(func(sampler.Call) bool { panic("sampler") })))
	if out, _ := golden.Capture(r.Recorder, double)(t.Context(), 2); out != 4 {
		t.Error(out)
	}
	r.closeWith(golden.Stats{Failed: 1})

	r = newRig(t)
	_, _ = golden.Capture(r.Recorder, func(context.Context, int) (int, error) { return 0, panickingError{} })(t.Context(), 2)
	r.closeWith(golden.Stats{Unstorable: 1})

	for _, fail := range []func(){func() { panic("masker") }, runtime.Goexit} {
		r = newRig(t, golden.WithMasking(mask.HideFunc(func(compare.Path, string) bool { fail(); return false })))
		for n := range 2 {
			_, _ = golden.Capture(r.Recorder, double)(t.Context(), n)
		}
		if files := contents(t, r.closeWith(golden.Stats{Unstorable: 2})); len(files) > 0 {
			t.Errorf("a masker that failed yielded %v", files)
		}
	}
}

func TestADiskThatFailsIsCountedAndLoggedOnce(t *testing.T) {
	r := newRig(t)
	must(t, os.Remove(r.dir))
	must(t, os.WriteFile(r.dir, nil, 0o600))
	for n := range 5 {
		if out, err := golden.Capture(r.Recorder, double)(t.Context(), n); out != 2*n || err != nil {
			t.Error(out, err)
		}
	}
	r.closeWith(golden.Stats{Failed: 5})
	if r.logs.Len() != 1 {
		t.Error(r.log())
	}
}

func TestCallsThatWouldNotReplayAreNotSaved(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, _ = golden.Capture(r.Recorder, func(ctx context.Context, _ int) (int, error) { return 0, ctx.Err() })(ctx, 1)
	_, _ = golden.Capture(r.Recorder, func(ctx context.Context, _ int) (int, error) {
		return ledger.Read(ctx, "subscribe", make(chan int), func(context.Context) (int, error) { return 1, nil })
	})(t.Context(), 2)
	r.closeWith(golden.Stats{Incomplete: 2})
	mentions(t, r.log(), "call subscribe")
}

func TestNothingIsCapturedInsideACandidateOrAReplay(t *testing.T) {
	dir, r := captured(t, double, 1), newRig(t)
	e, err := experiment.New("double", experiment.WithLogger(zap.NewNop()))
	must(t, err)
	_, _ = experiment.Wrap(e, double, golden.Capture(r.Recorder, double))(t.Context(), 1)
	must(t, e.Close(t.Context()))
	summarized(t, "1 case: 1 match")(golden.Replay(t.Context(), dir, golden.Capture(r.Recorder, double)))
	r.closeWith(golden.Stats{})
}

func TestTheKillSwitchStopsCapturing(t *testing.T) {
	for list, saved := range map[string]int{"all": 0, "other, golden": 0, "cases": 0, "other": 1} {
		before := newRig(t)
		t.Setenv("PENGUIN_DISABLE", list)
		for _, r := range []*rig{before, newRig(t)} {
			_, _ = golden.Capture(r.Recorder, double)(t.Context(), 1)
			r.closeWith(golden.Stats{Saved: saved})
		}
		t.Setenv("PENGUIN_DISABLE", "")
	}
}

func TestANilOrClosedRecorderOnlyRunsTheFunction(t *testing.T) {
	closed := newRig(t)
	closed.closeWith(golden.Stats{})
	for _, r := range []*golden.Recorder{nil, closed.Recorder} {
		if out, _ := golden.Capture(r, double)(t.Context(), 2); out != 4 || r.Close(t.Context()) != nil || r.Stats() != (golden.Stats{}) {
			t.Error(out, r.Stats())
		}
	}
}

func TestNewRecorderReportsEveryBadSetting(t *testing.T) {
	_, err := golden.NewRecorder(" ", nil, golden.WithSampler(sampler.Probability(5)), golden.WithMaxCases(0),
		golden.WithMaxCaseSize(-1), golden.WithMaxFolderSize(0), golden.WithExpiry(30), golden.WithLogger(nil))
	mentions(t, err, "name is empty", "5", "WithMaxCases", "WithMaxCaseSize", "WithMaxFolderSize", "WithExpiry", "WithLogger")
	_, err = golden.NewRecorder(t.TempDir(), golden.WithMasking(mask.Reveal("Lines[")))
	mentions(t, err, "mask.Reveal")
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	_, err = golden.NewRecorder(file)
	mentions(t, err, "not a directory")
}

func TestAnExperimentSavesItsMismatchesWithTheControlsLedger(t *testing.T) {
	price := func(extra func(int) int) func(context.Context, int) (int, error) {
		return func(ctx context.Context, n int) (int, error) {
			base, err := ledger.Read(ctx, "price", n, func(context.Context) (int, error) { return 100 + n, nil })
			return base + extra(n), err
		}
	}
	control := price(func(int) int { return 0 })
	candidate := price(func(n int) int { return n % 2 / (n - 4) * 3 }) // differs on 3 and 5, panics on 4
	for i := range 3 {
		r := newRig(t, golden.WithSampler(sampler.Probability(0)))
		keeper := golden.Mismatches[int, int](r.Recorder)
		sandboxes := [][]experiment.Sandbox{{keeper}, {keeper, ledger.Ordered()}, {ledger.Ordered(), keeper}}[i]
		e, err := experiment.New("price", experiment.WithLogger(zap.NewNop()), experiment.WithSandbox(sandboxes...), experiment.WithBudget(patience), experiment.WithOpenTimeout(patience))
		must(t, err)
		wrapped := experiment.WrapAll(e, control, experiment.Candidates[int, int]{"a": candidate, "b": candidate})
		for n := range 8 {
			_, _ = wrapped(t.Context(), n)
		}
		must(t, e.Close(t.Context()))
		dir := r.closeWith(golden.Stats{Saved: 3})
		summarized(t, "3 cases: 3 match")(golden.Replay(t.Context(), dir, control))
		summarized(t, "3 cases: 2 mismatch, 1 panic")(golden.Replay(t.Context(), dir, candidate))
	}
}

func TestMismatchesOfAnotherTypeAreRefused(t *testing.T) {
	r := newRig(t)
	e, err := experiment.New("double", experiment.WithLogger(zap.NewNop()), experiment.WithSandbox(golden.Mismatches[string, int](r.Recorder)),
		experiment.WithBudget(patience), experiment.WithOpenTimeout(patience))
	must(t, err)
	_, _ = experiment.Wrap(e, double, func(context.Context, int) (int, error) { return 0, nil })(t.Context(), 1)
	must(t, e.Close(t.Context()))
	r.closeWith(golden.Stats{Unstorable: 1})
	mentions(t, r.log(), "the input is a int", "string")
}

func TestProductionProgramsDoNotLinkTesting(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	must(t, err)
	if deps := fmt.Sprintf("\n%s", out); strings.Contains(deps, "\ntesting\n") || !strings.Contains(deps, "\nnet/http\n") {
		t.Error(deps)
	}
}

// These have methods that copying and comparing call.
type (
	badClone struct{ C chan int }
	badEqual struct{ n []int }
)

func (badClone) Clone() badClone     { panic("clone") }
func (badEqual) Equal(badEqual) bool { panic("equal") }

func TestAPanicInCloneOrEqualDoesNotReachTheCaller(t *testing.T) {
	cloning, comparing := newRig(t), newRig(t)
	_, _ = golden.Capture(cloning.Recorder, func(context.Context, badClone) (int, error) { return 1, nil })(t.Context(), badClone{make(chan int)})
	cloning.closeWith(golden.Stats{Unstorable: 1})
	_, _ = golden.Capture(comparing.Recorder, func(_ context.Context, in badEqual) (int, error) { in.n[0]++; return 1, nil })(t.Context(), badEqual{[]int{1}})
	_, text := onlyFile(t, comparing.closeWith(golden.Stats{Saved: 1}))
	mentions(t, text, "input_after")
}

func TestCapturingAnExperimentKeepsOnlyTheControlsCalls(t *testing.T) {
	e, err := experiment.New("sell", experiment.WithLogger(zap.NewNop()), experiment.WithSandbox(ledger.Ordered()), experiment.WithBudget(patience), experiment.WithOpenTimeout(patience))
	must(t, err)
	dir := captured(t, experiment.Wrap(e, till{}.sell, till{readTax: true, overcharge: 1}.sell), 1)
	must(t, e.Close(t.Context()))
	summarized(t, "1 case: 1 match")(golden.Replay(t.Context(), dir, till{}.sell))
}
