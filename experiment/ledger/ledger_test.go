package ledger_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/ledger"
	"github.com/penguin/penguin/experiment/ledger/internal/ledgertest"
	"github.com/penguin/penguin/publisher"
)

func TestOutsideAnExperimentNothingIsAllocated(t *testing.T) {
	ctx, calls := t.Context(), 0
	args := any(item{"a"})
	allocs := testing.AllocsPerRun(100, func() {
		_, _ = ledger.Read(ctx, "get", args, func(context.Context) (int, error) { calls++; return 0, nil })
		_, _ = ledger.Write(ctx, "put", args, func(context.Context) (int, error) { calls++; return 0, nil })
		ledger.Now(ctx)
		ledger.Rand(ctx).IntN(6)
	})
	if allocs != 0 || calls != 202 {
		t.Errorf("%v allocations and %d calls, want 0 and 202", allocs, calls)
	}
}

func TestACandidateNeverWrites(t *testing.T) {
	t.Run("with a ledger", func(t *testing.T) {
		w := new(world)
		ordered(t, w.script("Put:a get:a"), w.script("Put:a Put:a Put:b get:a get:b"))
		w.want(t, "Put {a}", "get {a}", "get {b}")
	})
	t.Run("without one", func(t *testing.T) {
		w := new(world)
		r := ledgertest.Run(t, w.script("Put:a"), w.script("Put:a get:a"))
		ledgertest.Want(t, r, publisher.Inconclusive, "write Put", "ledger.Ordered")
		w.want(t, "Put {a}", "get {a}")
	})
	t.Run("with a full one", func(t *testing.T) {
		w := new(world)
		r := ledgertest.Run(t, w.script("Put:a"), w.script("Put:a"), experiment.WithSandbox(ledger.Ordered(ledger.WithMaxSize(1))))
		ledgertest.Want(t, r, publisher.Inconclusive, "call Put", "ledger.WithMaxSize")
		w.want(t, "Put {a}")
	})
	t.Run("after it has returned", func(t *testing.T) {
		w := new(world)
		var kept context.Context
		ordered(t, w.script(""), func(ctx context.Context) any { kept = context.WithoutCancel(ctx); return nil })
		w.write(kept, "late", 1)
		w.want(t)
	})
	t.Run("inside a read that goes through", func(t *testing.T) {
		w := new(world)
		r := ledgertest.Run(t, w.script(""), func(ctx context.Context) any {
			_, _ = ledger.Read(ctx, "load", nil, ledgertest.Side(w.script("Put:a")))
			return nil
		}, experiment.WithSandbox(ledger.Ordered(ledger.WritesOnly())))
		ledgertest.Want(t, r, publisher.Mismatch, "extra (calls).Put")
		w.want(t)
	})
}

func TestAWriteWithAnotherContextIsNeverAMatchNorMadeByACandidate(t *testing.T) {
	w := new(world)
	lost := func(context.Context) any { return w.write(context.Background(), "send", 1) }
	ledgertest.Want(t, ordered(t, w.script(""), lost), publisher.Inconclusive, "the candidate made", "pass the context to send")
	w.want(t)
	ledgertest.Want(t, ordered(t, lost, w.script("")), publisher.Inconclusive, "the control made", "pass the context to send")
	w.want(t, "send 1")

	w = new(world)
	ordered(t, w.script(""), func(context.Context) any {
		if _, err := ledger.Write(context.Background(), "flush", 1, w.act("flush", 1)); !errors.Is(err, ledger.ErrWithheld) {
			t.Errorf("a write that was not made gave %v", err)
		}
		return nil
	})
	after := publisher.Func(func(context.Context, publisher.Result) error { lost(t.Context()); return nil })
	e, finish := ledgertest.New(t, experiment.WithSandbox(ledger.Ordered()), experiment.WithPublisher(after))
	_, _ = experiment.Run(t.Context(), ledgertest.Side(w.script("")), ledgertest.Side(w.script("")), experiment.Using(e))
	finish()
	w.want(t, "send 1") // a publisher is no candidate
}

func TestIdenticalCallsAreAnsweredInOrderWithTheirErrors(t *testing.T) {
	var got []string
	side := func(ctx context.Context) any {
		for _, answer := range []error{nil, io.EOF, nil} {
			n, err := ledger.Write(ctx, "pop", nil, func(context.Context) (int, error) { return len(got), answer })
			got = append(got, fmt.Sprint(n, errors.Is(err, io.EOF)))
		}
		return nil
	}
	ledgertest.Want(t, ordered(t, side, side), publisher.Match)
	if want := []string{"0 false", "1 true", "2 false"}; !slices.Equal(got, slices.Concat(want, want)) {
		t.Errorf("got %q", got)
	}
}

func TestEveryCandidateGetsItsOwnCopyOfOneRecord(t *testing.T) {
	w := new(world)
	side := func(extra string) func(context.Context, int) (int, error) {
		return func(ctx context.Context, _ int) (int, error) {
			args := []int{1}
			stock, _ := ledger.Read(ctx, "stock", args, func(context.Context) (map[string][]int, error) {
				return map[string][]int{"a": {20}}, nil
			})
			args[0]++
			stock["a"][0] -= 3
			w.script("Put:a " + extra)(ctx)
			return stock["a"][0], nil
		}
	}
	e, finish := ledgertest.New(t, experiment.WithSandbox(ledger.Ordered()))
	run := experiment.WrapAll(e, side(""), experiment.Candidates[int, int]{"a": side(""), "b": side(""), "c": side("Put:a")})
	_, _ = run(t.Context(), 0)
	got := map[string]string{}
	for _, r := range finish() {
		got[r.Candidate] = r.Outcome.String() + " " + ledgertest.Findings(r)
	}
	if want := "map[a:match  b:match  c:mismatch repeated (calls).Put[*] ×1]"; fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
	w.want(t, "Put {a}")
}

func TestCallsInsideACallAreNotMissed(t *testing.T) {
	bodies := map[string]func(w *world, outside, inside context.Context){
		"with its context":     func(w *world, _, inside context.Context) { w.script("get:a Put:a")(inside) },
		"with the outer one":   func(w *world, outside, _ context.Context) { w.script("get:a Put:a")(outside) },
		"on another goroutine": func(w *world, _, inside context.Context) { aside(func() { w.script("get:a Put:a")(inside) }) },
	}
	for name, body := range bodies {
		t.Run(name, func(t *testing.T) {
			w := new(world)
			side := func(ctx context.Context) any {
				_, _ = ledger.Write(ctx, "save", nil, func(inside context.Context) (int, error) { body(w, ctx, inside); return 0, nil })
				return w.read(ctx, "get", item{"a"})
			}
			ledgertest.Want(t, ordered(t, side, side), publisher.Match)
			w.want(t, "get {a}", "Put {a}", "get {a}")
		})
	}
}

func aside(f func()) {
	var wg sync.WaitGroup
	wg.Go(f)
	wg.Wait()
}

func TestAWriteInsideAReadCountsOnce(t *testing.T) {
	w := new(world)
	load := func(ctx context.Context) any {
		_, _ = ledger.Read(ctx, "load", nil, ledgertest.Side(w.script("Put:a")))
		return nil
	}
	put := w.script("Put:a")
	writes := experiment.WithSandbox(ledger.Ordered(ledger.WritesOnly()))
	ledgertest.Want(t, ledgertest.Run(t, load, put, writes), publisher.Match)
	ledgertest.Want(t, ledgertest.Run(t, load, w.script(""), writes), publisher.Mismatch, "missing (calls).Put")
	ledgertest.Want(t, ledgertest.Run(t, load, func(ctx context.Context) any { load(ctx); return put(ctx) }, writes), publisher.Mismatch, "repeated")
	ledgertest.Want(t, ledgertest.Run(t, load, func(ctx context.Context) any { put(ctx); return load(ctx) }, writes), publisher.Mismatch, "repeated")
}

func TestANestedExperimentLeavesTheOuterRecordWhole(t *testing.T) {
	for name, c := range map[string]struct {
		opts []experiment.Option
		want publisher.Outcome
	}{
		"with a ledger": {[]experiment.Option{experiment.WithSandbox(ledger.Ordered())}, publisher.Mismatch},
		"without one":   {nil, publisher.Inconclusive},
	} {
		t.Run(name, func(t *testing.T) {
			w := new(world)
			inner, finish := ledgertest.New(t, c.opts...)
			nested := func(ctx context.Context) any {
				w.write(ctx, "Begin", nil)
				_, _ = experiment.Run(ctx, ledgertest.Side(w.script("Put:a")), ledgertest.Side(w.script("Put:a Send")), experiment.Using(inner))
				return w.write(ctx, "Commit", nil)
			}
			ledgertest.Want(t, ordered(t, nested, nested), publisher.Match)
			w.want(t, "Begin <nil>", "Put {a}", "Commit <nil>")
			forgetful := func(ctx context.Context) any { w.write(ctx, "Begin", nil); return w.write(ctx, "Commit", nil) }
			ledgertest.Want(t, ordered(t, nested, forgetful), publisher.Mismatch, "missing (calls).Put")
			for _, r := range finish() {
				ledgertest.Want(t, r, c.want)
				if got := ledgertest.Findings(r); c.want == publisher.Mismatch && got != "extra (calls).Send[*] ×1" {
					t.Error(got)
				}
			}
		})
	}
}

type faultyError struct{}

func (*faultyError) Error() string { panic("faulty") }

func TestWhatCannotBeRecordedLeavesTheControlAlone(t *testing.T) {
	type job struct{ Steps []struct{ Done chan int } }
	type locked struct{ sync.Mutex }
	live := job{Steps: []struct{ Done chan int }{{make(chan int)}}}
	stream := strings.NewReader("unread")
	for name, c := range map[string]struct {
		args, result any
		reason       string
	}{
		"live arguments":     {live, 1, "Steps[*].Done"},
		"guarded arguments":  {&locked{}, 1, "locked"},
		"a panicking method": {&faultyError{}, 1, "panicked"},
		"a live result":      {1, &live, "Steps[*].Done"},
		"a stream":           {1, stream, "strings.Reader"},
		"huge arguments":     {make([]byte, 1<<20), 1, "WithMaxSize"},
		"a huge result":      {1, strings.Repeat("x", 1<<20), "WithMaxSize"},
	} {
		t.Run(name, func(t *testing.T) {
			calls := 0
			side := func(ctx context.Context) any {
				got, err := ledger.Write(ctx, "send", c.args, func(context.Context) (any, error) { calls++; return c.result, nil })
				if !experiment.IsCandidate(ctx) && (got != c.result || err != nil) {
					t.Errorf("the control got %v, %v", got, err)
				}
				return nil
			}
			r := ledgertest.Run(t, side, side, experiment.WithSandbox(ledger.Ordered(ledger.WithMaxSize(1<<19))))
			ledgertest.Want(t, r, publisher.Inconclusive, "call send", c.reason)
			if calls != 1 || stream.Len() != len("unread") {
				t.Errorf("%d calls, %d bytes left in the stream", calls, stream.Len())
			}
		})
	}
}

func TestAPanicOrGoexitInACallReachesTheControl(t *testing.T) {
	for want, end := range map[any]func(){io.EOF: func() { panic(io.EOF) }, nil: runtime.Goexit} {
		r := ordered(t, func(ctx context.Context) any {
			aside(func() {
				defer func() {
					if got := recover(); got != want {
						t.Errorf("recovered %v, want %v", got, want)
					}
				}()
				_, _ = ledger.Write(ctx, "send", nil, func(context.Context) (int, error) { end(); return 0, nil })
			})
			return nil
		}, new(world).script(""))
		ledgertest.Want(t, r, publisher.Inconclusive, "call send", "panicked")
	}
}

func TestAGoroutineThatOutlivesTheControlStillWrites(t *testing.T) {
	w := new(world)
	begun, release := make(chan struct{}), make(chan struct{})
	var late sync.WaitGroup
	r := ordered(t, func(ctx context.Context) any {
		late.Go(func() {
			_, _ = ledger.Write(ctx, "send", nil, func(context.Context) (int, error) { close(begun); <-release; return 0, nil })
			w.write(ctx, "later", 1)
		})
		<-begun
		return nil
	}, w.script(""))
	close(release)
	late.Wait()
	ledgertest.Want(t, r, publisher.Inconclusive, "call send", "still running")
	w.want(t, "later 1")
}

func TestAnAnswerOfAnotherTypeIsInconclusive(t *testing.T) {
	r := ordered(t, new(world).script("Put:a"), func(ctx context.Context) any {
		_, _ = ledger.Write(ctx, "Put", item{"a"}, func(context.Context) (string, error) { return "", nil })
		return nil
	})
	ledgertest.Want(t, r, publisher.Inconclusive, "call Put", "int, not a string")
}

func TestVolatileArgumentsAreLeftOut(t *testing.T) {
	type message struct {
		To    string
		Nonce int    `ledger:"volatile"`
		done  func() `ledger:"volatile"`
	}
	side := func(to string, nonce int) func(context.Context) any {
		return func(ctx context.Context) any {
			m := &message{to, nonce, func() {}}
			new(world).write(ctx, "send", []any{m, map[string]any{"m": *m}, ledger.Volatile(nonce)})
			if m.Nonce != nonce || m.done == nil {
				t.Error("the caller's arguments were changed")
			}
			return nil
		}
	}
	ledgertest.Want(t, ordered(t, side("a", 1), side("a", 2)), publisher.Match)
	r := ordered(t, side("a", 1), side("b", 2))
	if r.Outcome != publisher.Mismatch || r.Total != 2 || strings.Contains(ledgertest.Findings(r), "Nonce") {
		t.Errorf("got %v %s", r.Outcome, ledgertest.Findings(r))
	}
}

func TestArgumentsAreMaskedInResults(t *testing.T) {
	type mail struct{ Email, Password string }
	r := ordered(t, func(context.Context) any { return nil }, func(ctx context.Context) any {
		new(world).write(ctx, "send", mail{"a@example.com", "hunter2"})
		return nil
	})
	if text := fmt.Sprintf("%+v", r); r.Outcome != publisher.Mismatch || strings.Contains(text, "a@example.com") || strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}

func TestBadSetUpsAreRefused(t *testing.T) {
	if _, err := experiment.New("x", experiment.WithSandbox(ledger.Unordered()), experiment.CandidateFirst()); err == nil {
		t.Error("a ledger was accepted with the candidate first")
	}
	w := new(world)
	r := ordered(t, w.script("Put:a"), w.script("Put:a"), experiment.WithSandbox(ledger.Unordered()))
	ledgertest.Want(t, r, publisher.Inconclusive, "two ledgers")
	w.want(t, "Put {a}")
}

func TestBothSidesSeeOneClockAndOneChance(t *testing.T) {
	ids := 0
	side := func(readings, spareIDs int) func(context.Context) any {
		return func(ctx context.Context) any {
			var now time.Time
			for range readings {
				now = ledger.Now(ctx)
			}
			next := func() int { ids++; return ids }
			first := ledger.Generate(ctx, "id", next)
			for range spareIDs {
				if ledger.Generate(ctx, "id", next) == first {
					t.Error("an id was given twice")
				}
			}
			return []any{now, first, ledger.Rand(ctx).Perm(10), ledger.Rand(ctx).Float64()}
		}
	}
	ledgertest.Want(t, ordered(t, side(3, 0), side(3, 0)), publisher.Match)
	ledgertest.Want(t, ordered(t, side(1, 0), side(5, 2)), publisher.Match)
	ledgertest.Want(t, ordered(t, side(1, 2), side(1, 0)), publisher.Match)
}

func TestReadingTheClockLessOftenIsNoPenguin(t *testing.T) {
	side := func(logs bool, total int) func(context.Context) any {
		return func(ctx context.Context) any {
			if logs {
				ledger.Now(ctx)
				time.Sleep(time.Millisecond)
			}
			return []any{ledger.Now(ctx), total}
		}
	}
	ledgertest.Want(t, ordered(t, side(true, 1), side(false, 1)), publisher.Inconclusive, "clock", "ledger.Generate")
	ledgertest.Want(t, ordered(t, side(true, 1), side(false, 2)), publisher.Mismatch)
}

func TestACandidateThatWaitsOnARepeatedAnswerEndsWithItsBudget(t *testing.T) {
	w := new(world)
	r := ordered(t, func(ctx context.Context) any { ledger.Now(ctx); return w.read(ctx, "poll", nil) }, func(ctx context.Context) any {
		for start := ledger.Now(ctx); !ledger.Now(ctx).After(start); {
			time.Sleep(time.Millisecond)
		}
		for {
			if _, err := ledger.Read(ctx, "poll", nil, w.act("poll", nil)); err != nil {
				return nil
			}
		}
	}, experiment.WithBudget(20*time.Millisecond))
	ledgertest.Want(t, r, publisher.OverBudget)
}
