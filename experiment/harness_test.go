package experiment_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/experiment/experimenttest"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type (
	stock    = map[string]int
	function = func(context.Context, int) (stock, error)
)

var errOld = errors.New("old failure")

func legacy(_ context.Context, n int) (stock, error)   { return stock{"SKU-1": n}, nil }
func offByOne(_ context.Context, n int) (stock, error) { return stock{"SKU-1": n + 1}, nil }

func taking(d time.Duration, f function) function {
	return func(ctx context.Context, n int) (stock, error) {
		time.Sleep(d)
		return f(ctx, n)
	}
}

// A form is one way to call the library.
type form struct{ wrap, background bool }

// eachForm runs test in fake time, which also fails it if a goroutine is left.
func eachForm(t *testing.T, test func(*testing.T, form)) {
	for name, f := range map[string]form{
		"Run": {}, "Wrap": {wrap: true}, "Run in background": {background: true}, "Wrap in background": {true, true},
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, f) }) })
	}
}

func inline(t *testing.T, test func(*testing.T, form)) {
	for name, f := range map[string]form{"Run": {}, "Wrap": {wrap: true}} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, f) }) })
	}
}

type rig struct {
	*experiment.Experiment
	form
	t        *testing.T
	recorder *experimenttest.Recorder
	logs     *observer.ObservedLogs
}

func (f form) rig(t *testing.T, opts ...experiment.Option) *rig {
	t.Helper()
	core, logs := observer.New(zap.InfoLevel)
	r := &rig{form: f, t: t, recorder: new(experimenttest.Recorder), logs: logs}
	base := []experiment.Option{
		experiment.WithSampler(sampler.Probability(1)),
		experiment.WithPublisher(r.recorder),
		experiment.WithLogger(zap.New(core)),
	}
	if f.background {
		base = append(base, experiment.InBackground())
	}
	var err error
	if r.Experiment, err = experiment.New("stock", append(base, opts...)...); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.close)
	return r
}

func bind[In, Out any](r *rig, control, candidate func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	if r.wrap {
		return experiment.Wrap(r.Experiment, control, candidate)
	}
	return func(ctx context.Context, in In) (Out, error) {
		return experiment.Run(ctx,
			func(ctx context.Context) (Out, error) { return control(ctx, in) },
			func(ctx context.Context) (Out, error) { return candidate(ctx, in) },
			experiment.Using(r.Experiment), experiment.Input(in))
	}
}

// call checks that the caller gets legacy's answer, and returns how long it took.
func (r *rig) call(ctx context.Context, control, candidate function) time.Duration {
	r.t.Helper()
	start := time.Now()
	got, err := bind(r, control, candidate)(ctx, 7)
	if err != nil || len(got) != 1 || got["SKU-1"] != 7 {
		r.t.Errorf("the caller got %v, %v; want the control's result", got, err)
	}
	return time.Since(start)
}

func (r *rig) close() {
	r.t.Helper()
	if err := r.Close(context.Background()); err != nil {
		r.t.Error(err)
	}
}

// only closes the experiment and returns its one result.
func (r *rig) only(want publisher.Outcome) publisher.Result {
	r.t.Helper()
	r.close()
	results := r.recorder.Results()
	if len(results) != 1 || results[0].Outcome != want {
		r.t.Fatalf("got results %+v, want one %v", results, want)
	}
	if stats := r.Stats(); stats.Outcomes[want] != 1 || stats.Sampled() != 1 || stats.InFlight != 0 {
		r.t.Errorf("got %+v, want one %v and nothing in flight", stats, want)
	}
	return results[0]
}

func (r *rig) wantSkips(reason publisher.SkipReason, n uint64) {
	r.t.Helper()
	if stats := r.Stats(); stats.Skips[reason] != n || stats.Skipped() != n {
		r.t.Errorf("got skips %v, want only %d for %v", stats.Skips, n, reason)
	}
}

func (r *rig) wantFault(kind publisher.Fault) {
	r.t.Helper()
	if faults := r.Stats().Faults; faults[kind] == 0 {
		r.t.Errorf("got faults %v, want one in %v", faults, kind)
	}
}

func (r *rig) logged() string {
	var text strings.Builder
	for _, entry := range r.logs.All() {
		text.WriteString(entry.Message)
		for _, field := range entry.Context {
			text.WriteString(" " + field.String)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func wantContains(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantLacks(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(got, part) {
			t.Errorf("%q must not be in:\n%s", part, got)
		}
	}
}
