package bench

import (
	"context"
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/penguin/penguin/experiment"
	"github.com/penguin/penguin/publisher"
	"github.com/penguin/penguin/sampler"
)

// callExperiment publishes nowhere, and fails the benchmark if anything but
// want came of its calls.
func callExperiment(b *testing.B, probability float64, want publisher.Outcome, opts ...experiment.Option) *experiment.Experiment {
	b.Helper()
	e, err := experiment.New("bench", append(opts,
		experiment.WithSampler(sampler.Probability(probability)),
		experiment.WithBudget(10*time.Second),
		experiment.WithPublisher(publisher.Func(func(context.Context, publisher.Result) error { return nil })))...)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		err := e.Close(context.Background())
		if s := e.Stats(); err != nil || s.Outcomes[want] != s.Sampled() || probability == 1 && s.Skipped() > 0 {
			b.Errorf("got %+v, %v; want only %v", s, err, want)
		}
	})
	return e
}

var (
	byHandMatched bool
	byHandTimes   [2]time.Duration
)

// byHand is the experiment that people write for themselves.
func byHand[In, Out any](control, candidate func(context.Context, In) (Out, error)) func(context.Context, In) (Out, error) {
	type result struct {
		out  Out
		err  error
		took time.Duration
	}
	return func(ctx context.Context, in In) (Out, error) {
		start := time.Now()
		out, err := control(ctx, in)
		took := time.Since(start)

		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		defer cancel()
		done := make(chan result, 1)
		go func() {
			defer func() {
				if p := recover(); p != nil {
					done <- result{err: fmt.Errorf("panic: %v", p)}
				}
			}()
			start := time.Now()
			out, err := candidate(ctx, in)
			done <- result{out, err, time.Since(start)}
		}()
		select {
		case r := <-done:
			byHandMatched = (r.err == nil) == (err == nil) && reflect.DeepEqual(out, r.out)
			byHandTimes = [2]time.Duration{took, r.took}
		case <-ctx.Done():
		}
		return out, err
	}
}

func echo(_ context.Context, n int) (int, error) { return n, nil }

func thousand(context.Context) (int, error) { return 1000, nil }

func constant[T any](v T) func(context.Context, int) (T, error) {
	return func(context.Context, int) (T, error) { return v, nil }
}

//go:noinline
func repeatCall[In, Out any](b *testing.B, call func(context.Context, In) (Out, error), in In) {
	ctx := context.Background()
	b.ReportAllocs()
	for b.Loop() {
		_, _ = call(ctx, in)
	}
}

const almostNever = 1e-12

func BenchmarkNotSampled(b *testing.B) {
	b.Run("wrap/impl=penguin", func(b *testing.B) {
		repeatCall(b, experiment.Wrap(callExperiment(b, almostNever, publisher.Match), echo, echo), 1000)
	})
	b.Run("wrap/impl=bare", func(b *testing.B) { repeatCall(b, echo, 1000) })
	b.Run("wrap/impl=timeNow", func(b *testing.B) {
		for b.Loop() {
			time.Now()
		}
	})
	b.Run("run/impl=penguin", func(b *testing.B) {
		ctx, e := context.Background(), callExperiment(b, almostNever, publisher.Match)
		b.ReportAllocs()
		for b.Loop() {
			_, _ = experiment.Run(ctx, thousand, thousand, experiment.Using(e))
		}
	})
	b.Run("parallel/impl=penguin", func(b *testing.B) {
		call := experiment.Wrap(callExperiment(b, almostNever, publisher.Match), echo, echo)
		b.RunParallel(func(pb *testing.PB) {
			for ctx := context.Background(); pb.Next(); {
				_, _ = call(ctx, 1000)
			}
		})
	})
}

func againstByHand[In, Out any](b *testing.B, name string, want publisher.Outcome, control, candidate func(context.Context, In) (Out, error), in In) {
	b.Run(name+"/impl=penguin", func(b *testing.B) {
		repeatCall(b, experiment.Wrap(callExperiment(b, 1, want), control, candidate), in)
	})
	b.Run(name+"/impl=byHand", func(b *testing.B) {
		repeatCall(b, byHand(control, candidate), in)
		if byHandMatched != (want == publisher.Match) {
			b.Error("wrong verdict")
		}
	})
}

func BenchmarkSampled(b *testing.B) {
	againstByHand(b, "int", publisher.Match, echo, echo, 1000)
	againstByHand(b, "100", publisher.Match, constant(OrderLines(100)), constant(OrderLines(100)), 0)
}

// BenchmarkSampledShapes times the forms of a call that have no target. By
// hand, nothing is copied, described or masked.
func BenchmarkSampledShapes(b *testing.B) {
	identity := func(_ context.Context, lines []OrderLine) ([]OrderLine, error) { return lines, nil }
	changed := OrderLines(100)
	changed[50].Price++
	againstByHand(b, "input100", publisher.Match, identity, identity, OrderLines(100))
	againstByHand(b, "mismatch100", publisher.Mismatch, constant(OrderLines(100)), constant(changed), 0)
	b.Run("run/impl=penguin", func(b *testing.B) {
		ctx, e := b.Context(), callExperiment(b, 1, publisher.Match)
		b.ReportAllocs()
		for b.Loop() {
			_, _ = experiment.Run(ctx, thousand, thousand, experiment.Using(e))
		}
	})
	b.Run("background/impl=penguin", func(b *testing.B) {
		e := callExperiment(b, 1, publisher.Match, experiment.InBackground(), experiment.WithMaxInFlight(1<<30))
		repeatCall(b, experiment.Wrap(e, echo, echo), 1000)
	})
}
