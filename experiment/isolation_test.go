package experiment_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/penguin/penguin/compare"
	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/publisher"
)

func eachWrap(t *testing.T, test func(*testing.T, form)) {
	eachForm(t, func(t *testing.T, f form) {
		f.wrap = true
		test(t, f)
	})
}

type basket struct {
	Lines []int
	notes map[string]int
}

func TestACandidateThatEditsItsInputChangesNothingAndIsCaught(t *testing.T) {
	eachWrap(t, func(t *testing.T, f form) {
		r := f.rig(t)
		in := &basket{[]int{1, 2}, map[string]int{"a": 1}}
		_, _ = bind(r,
			func(_ context.Context, b *basket) (int, error) {
				wantEqual(t, "the control's input", b, in)
				b.Lines[0] = 10
				return 0, nil
			},
			func(_ context.Context, b *basket) (int, error) {
				wantEqual(t, "the candidate's first line", b.Lines[0], 1)
				b.Lines[0], b.Lines[1], b.notes["a"] = 10, 99, 99
				return 0, nil
			})(t.Context(), in)
		result := r.only(publisher.Mismatch)
		wantEqual(t, "the caller's input", fmt.Sprint(*in), "{[10 2] map[a:1]}")
		wantEqual(t, "differences", result.Total, 2)
		wantEqual(t, "path", result.Differences[0].Path, "(input).Lines[1]")
		wantLacks(t, result.Input, "10", "99")
	})
}

type request struct {
	ID    int
	Store struct{ DB *sql.DB }
}

func TestALiveInputSkipsTheCallUnlessItIsShared(t *testing.T) {
	in := request{ID: 1}
	in.Store.DB = new(sql.DB)
	usesTheHandle := func(_ context.Context, r request) (bool, error) { return r.Store.DB == in.Store.DB, nil }
	eachWrap(t, func(t *testing.T, f form) {
		r := f.rig(t)
		got, _ := bind(r, usesTheHandle, usesTheHandle)(t.Context(), in)
		wantEqual(t, "result", got, true)
		r.wantSkips(publisher.SkipUncopyable, 1)
		wantContains(t, r.logged(), "Store.DB", "WithShared[*sql.DB]")

		r = f.rig(t, experiment.WithShared[*sql.DB]())
		_, _ = bind(r, usesTheHandle, usesTheHandle)(t.Context(), in)
		r.only(publisher.Match)
	})
}

type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (c *tally) Clone() *tally {
	c.mu.Lock()
	defer c.mu.Unlock()
	return &tally{counts: maps.Clone(c.counts)}
}

func TestALockedInputIsCopiedAndComparedThroughItsClone(t *testing.T) {
	add := func(n int) func(context.Context, *tally) (int, error) {
		return func(_ context.Context, c *tally) (int, error) { c.counts["a"] += n; return 0, nil }
	}
	eachWrap(t, func(t *testing.T, f form) {
		for n, want := range map[int]publisher.Outcome{1: publisher.Match, 2: publisher.Mismatch} {
			r := f.rig(t)
			in := &tally{counts: map[string]int{}}
			_, _ = bind(r, add(1), add(n))(t.Context(), in)
			r.only(want)
			wantEqual(t, "the caller's count", in.counts["a"], 1)
		}
	})
}

func TestAStreamIsNeverConsumedAndNeverAMatch(t *testing.T) {
	open := func(context.Context, int) (io.Reader, error) { return strings.NewReader("data"), nil }
	eachForm(t, func(t *testing.T, f form) {
		r := f.rig(t)
		got, _ := bind(r, open, open)(t.Context(), 0)
		wantContains(t, r.only(publisher.Inconclusive).Reason, "compare.")
		data, _ := io.ReadAll(got)
		wantEqual(t, "what the caller reads", string(data), "data")
	})
}

func TestValuesPastTheSizeLimitAreNeverAMatch(t *testing.T) {
	large := func(_ context.Context, in []int) ([]int, error) { return make([]int, 1000), nil }
	eachWrap(t, func(t *testing.T, f form) {
		r := f.rig(t, experiment.WithMaxSize(1000))
		_, _ = bind(r, large, large)(t.Context(), make([]int, 1000))
		r.wantSkips(publisher.SkipUncopyable, 1)
		_, _ = bind(r, large, large)(t.Context(), nil)
		r.only(publisher.Inconclusive)
	})
}

type contextKey string

func TestTheCandidateKeepsTheCallersValuesLessTheHiddenOnes(t *testing.T) {
	type unitOfWork struct{ tx *sql.Tx }
	values := map[contextKey]any{
		"trace": "t-1", "tx": new(sql.Tx), "conn": new(sql.Conn), "work": &unitOfWork{new(sql.Tx)}, "listed": 1, "typed": time.Second,
	}
	eachForm(t, func(t *testing.T, f form) {
		r := f.rig(t, experiment.WithHiddenKeys(contextKey("listed")), experiment.WithHiddenType[time.Duration]())
		ctx := t.Context()
		for key, value := range values {
			ctx = context.WithValue(ctx, key, value)
		}
		r.call(ctx, func(got context.Context, n int) (stock, error) {
			wantEqual(t, "the control's context", got, ctx)
			wantEqual(t, "IsCandidate in the control", experiment.IsCandidate(got), false)
			return legacy(got, n)
		}, func(ctx context.Context, n int) (stock, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			wantEqual(t, "IsCandidate", experiment.IsCandidate(ctx), true)
			for key := range values {
				wantEqual(t, "visible: "+string(key), ctx.Value(key) != nil, key == "trace")
			}
			return legacy(ctx, n)
		})
		r.only(publisher.Match)
	})
}

func TestAnExperimentInsideACandidateRunsOnlyItsControl(t *testing.T) {
	eachForm(t, func(t *testing.T, f form) {
		outer, inner := f.rig(t), f.rig(t)
		nested := bind(inner, legacy, offByOne)
		outer.call(t.Context(), nested, nested)
		outer.only(publisher.Match)
		inner.only(publisher.Mismatch)
		inner.wantSkips(publisher.SkipNested, 1)
	})
}

type resource struct{ closed atomic.Bool }

func (r *resource) Close() error { r.closed.Store(true); return nil }

func TestDiscardedResultsAreReleasedButNeverTheControls(t *testing.T) {
	returning := func(r *resource, after time.Duration) func(context.Context, int) (*resource, error) {
		return func(context.Context, int) (*resource, error) { time.Sleep(after); return r, nil }
	}
	eachForm(t, func(t *testing.T, f form) {
		r := f.rig(t, experiment.WithRelease(func(r *resource) { _ = r.Close() }))
		kept, prompt, late := new(resource), new(resource), new(resource)
		for _, candidate := range []func(context.Context, int) (*resource, error){
			returning(prompt, 0), returning(late, time.Second), returning(kept, 0), returning(nil, 0),
		} {
			_, _ = bind(r, returning(kept, 0), candidate)(t.Context(), 0)
		}
		r.close()
		wantEqual(t, "kept, prompt, late closed", [3]bool{kept.closed.Load(), prompt.closed.Load(), late.closed.Load()}, [3]bool{false, true, true})
		wantEqual(t, "faults", r.Stats().Faults[publisher.FaultHook], 0)
	})
}

func TestNoPublisherSeesARawValue(t *testing.T) {
	type customer struct {
		ID          int
		Name, Email string
	}
	in := customer{41, "Quillfeather", "q@example.com"}
	control := func(_ context.Context, c customer) (customer, error) { return c, nil }
	for name, candidate := range map[string]func(context.Context, customer) (customer, error){
		"value":   func(_ context.Context, c customer) (customer, error) { c.Name += "x"; return c, nil },
		"error":   func(_ context.Context, c customer) (customer, error) { return c, fmt.Errorf("no stock for %s", c.Name) },
		"panic":   func(_ context.Context, c customer) (customer, error) { panic("no stock for " + c.Name + " " + c.Email) },
		"overrun": func(_ context.Context, c customer) (customer, error) { time.Sleep(time.Second); return c, nil },
	} {
		t.Run(name, func(t *testing.T) {
			eachForm(t, func(t *testing.T, f form) {
				r := f.rig(t,
					experiment.WithKey(func(_ context.Context, c customer) string { return c.Email }),
					experiment.WithLabels(func(_ context.Context, c customer) map[string]string { return map[string]string{"name": c.Name} }))
				_, _ = bind(r, control, candidate)(t.Context(), in)
				r.close()
				text, err := json.Marshal(r.recorder.Results())
				if err != nil {
					t.Fatal(err)
				}
				wantContains(t, string(text), "ID: 41", `"key"`, `"labels"`)
				wantLacks(t, string(text), in.Name, in.Email)
			})
		})
	}
}

func TestAPhantomSeesTheWholeCallAndHidesNoRealDifference(t *testing.T) {
	type quote struct{ Price, Tax int }
	old := func(_ context.Context, n int) (quote, error) { return quote{n, 1}, errOld }
	phantom := experiment.WithPhantom("rounding", "the old code rounds down", func(c experiment.Call[int, quote], d compare.Difference) bool {
		return d.Path.String() == "Price" && c.Input == 7 && c.Candidate.Price-c.Control.Price == 1 &&
			c.ControlErr == errOld && c.CandidateErr == errOld //nolint:errorlint // identity
	})
	eachForm(t, func(t *testing.T, f form) {
		for candidate, want := range map[quote]publisher.Outcome{{8, 1}: publisher.Phantom, {9, 1}: publisher.Mismatch, {8, 2}: publisher.Mismatch} {
			r := f.rig(t, phantom)
			_, _ = bind(r, old, func(context.Context, int) (quote, error) { return candidate, errOld })(t.Context(), 7)
			wantEqual(t, "led by the phantom", r.only(want).Cause.Name == "rounding", want == publisher.Phantom)
		}
	})
}
